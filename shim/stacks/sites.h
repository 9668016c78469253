/* What one thread has allocated under each stack, for each set of open windows. The thread only ever adds to
 * these, so a checkpoint reads them without stopping it. */
#pragma once

#include "count/threads.h"
#include "windows/all_threads.h"

/* What became of a site's blocks, in the order of the dump's rows. */
enum lifetime {
    LIFETIME_UNFREED,       /* blocks that nobody has freed, in any window */
    LIFETIME_UNFREED_BYTES, /* their bytes */
    LIFETIME_TEMPORARY,     /* blocks that were freed before their thread allocated again */
    LIFETIME_PASSED_ON,     /* temporaries that were ended by a realloc, or by another thread */
    LIFETIME_REALLOCS,      /* allocations that replaced a block */
    LIFETIMES
};

/* The figures that stay zero at most sites. */
struct site_details {
    uint64_t counts[LIFETIMES - LIFETIME_TEMPORARY]; /* from that one on */
    uint64_t foreign_frees, foreign_freed_bytes,
        foreign_temporary; /* other threads add to these atomically */
};

/* The part of a site that only COUNTALLOC_STACKS=live keeps. */
struct site_lifetimes {
    uint64_t unfreed, unfreed_bytes; /* without what other threads have freed */
    struct site_details *details;    /* NULL while they are all zero */
};

/* What follows that part with COUNTALLOC_STACKS=waste. It is kept by waste/. */
struct site_waste {
    uint64_t last_hash;         /* of the contents of the block that ended last */
    const void *newest;         /* the record of the block that was allocated last */
    struct tally_row *last_row; /* the row of its own thread's tally that was added to last */
    uint32_t frame;             /* the id of the stack's innermost frame */
    uint16_t repeats;           /* how many blocks in a row have been the same, up to a limit */
    bool has_freed;             /* some of its blocks have been freed since it last had none */
    bool overlaps;              /* it has allocated at such a time */
};

struct site {
    volatile calls_and_bytes allocated;
    uint64_t smallest, largest;
    uint64_t usual, lead; /* a Boyer-Moore majority vote: at least `lead` allocations had the size `usual` */
    uint64_t freed_bytes; /* with live stacks: of this stack's blocks, by this thread, in these windows */
    const struct window_context *context;
    struct site *next; /* in the context */
    uint8_t *written;  /* how much the dump has been told, as dump/stacks.c packs it; or NULL */
    uint32_t stack;
    uint32_t id;                       /* with live stacks, what the site's blocks are marked with */
    struct site_lifetimes lifetimes[]; /* one with live stacks, and otherwise none */
};

INLINE struct site_waste *sites_waste(struct site *site)
{
    return (struct site_waste *)(site->lifetimes + 1);
}

/* A set of open windows: that of `outer`, and one more. */
struct window_context {
    const struct window_context *outer;
    const struct site_target *target;
    struct site *sites;
    struct window_context *next; /* in the thread */
    const struct sites *owner;
};

struct sites {
    const struct window_set *all_thread_windows; /* the all-thread windows in the thread's context */

    /* The thread's latest allocation, with live stacks. Other threads read `last_block`. */
    const void *last_block;
    struct site *last_site;
    struct site *last_temporary; /* the site of the last block freed, if that was a temporary */

    struct table contexts;
    struct table index;         /* of the sites, by context and stack */
    struct window_context none; /* no named window is open; heads the list of contexts */
};

/* Works out `thread->context` afresh. NULL if memory ran out. */
struct window_context *sites_find_context(struct sites *sites, struct thread *thread);

/* Whether a context is the thread's present one, as far as is known without sites_find_context. */
INLINE bool sites_is_current(const struct sites *sites, const struct thread *thread,
                             const struct window_context *context)
{
    return LIKELY(context) && LIKELY(context == thread->context) &&
           LIKELY(sites->all_thread_windows == LOAD_ACQUIRE(all_threads_open_set));
}

INLINE struct window_context *sites_context(struct sites *sites, struct thread *thread)
{
    return LIKELY(sites_is_current(sites, thread, thread->context)) ? thread->context
                                                                    : sites_find_context(sites, thread);
}

/* NULL if memory ran out. */
struct site *sites_find(struct sites *sites, struct window_context *context, uint32_t stack);

/* Gives a site its details, unless another thread just has, and returns them. Any thread may call it. */
struct site_details *sites_add_details(struct site *site);

/* Every site by its id, with live stacks. A forked child goes on from its parent's last id. */
enum { SITE_PAGE_SHIFT = 16, SITE_PAGE_SIZE = 1 << SITE_PAGE_SHIFT };
struct site_directory {
    uint32_t inherited, count;
    struct site **pages[1 << (32 - SITE_PAGE_SHIFT)];
};
extern INTERNAL struct site_directory site_directory;

/* NULL for 0, and for a site from before this process was forked. */
INLINE struct site *sites_by_id(uint32_t id)
{
    return id > site_directory.inherited ? site_directory.pages[id >> SITE_PAGE_SHIFT][id % SITE_PAGE_SIZE]
                                         : NULL;
}

/* In a forked child. */
void sites_reset(void);

INLINE void site_add_allocation(struct site *site, uint64_t size)
{
    if (UNLIKELY(size < site->smallest))
        STORE_RELEASE(site->smallest, size);
    if (UNLIKELY(size > site->largest))
        STORE_RELEASE(site->largest, size);
    /* This is arithmetic, because a branch on sizes would often be mispredicted. */
    const uint64_t usual = site->usual ^ ((site->usual ^ size) & -(uint64_t)(site->lead == 0));
    site->usual = usual;
    site->lead += 2 * (uint64_t)(usual == size) - 1;
    site->allocated += one_call(size);
}
