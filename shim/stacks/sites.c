/* Finds or makes the context for a thread's open windows, and the site for a stack within it. */
#include "stacks/sites.h"

#include "base/fault.h"
#include "base/memory.h"
#include "runtime/config.h"

struct site_directory site_directory;

static struct window_context *context_with(struct sites *sites, struct window_context *outer,
                                           const struct site_target *target)
{
    if (!outer)
        return NULL;
    struct window_context *context = table_find(&sites->contexts, (uintptr_t)outer, (uintptr_t)target);
    if (!context && (context = arena_alloc(sizeof *context))) {
        *context = (struct window_context){outer, target, .next = sites->none.next, .owner = sites};
        STORE_RELEASE(sites->none.next, context);
        table_put(&sites->contexts, (uintptr_t)outer, (uintptr_t)target, context);
    }
    return context;
}

struct window_context *sites_find_context(struct sites *sites, struct thread *thread)
{
    struct window_context *context = &sites->none;
    context->owner = sites;
    sites->all_thread_windows = LOAD_ACQUIRE(all_threads_open_set);
    if (thread->current == thread->counting) {
        for (const struct window_set *set = sites->all_thread_windows; set; set = set->rest)
            context = context_with(sites, context, set->target);
        const struct window_part *part = thread->innermost;
        while (part && part->outer)
            part = part->outer;
        for (; part; part = part->inner)
            context = context_with(sites, context, part->target);
    }
    return thread->context = context;
}

/* Gives a site its id. Returns false if there is no room for it. */
static bool add_to_directory(struct site *site)
{
    const uint32_t id = __atomic_add_fetch(&site_directory.count, 1, __ATOMIC_RELAXED);
    if (id == 0) {
        fault_set(FAULT_MEMORY, "there are more than 2^32 sites");
        return false;
    }
    struct site ***place = &site_directory.pages[id >> SITE_PAGE_SHIFT], **page = LOAD_ACQUIRE(*place);
    if (!page) {
        const size_t size = SITE_PAGE_SIZE * sizeof(struct site *);
        struct site **fresh = pages_map(size);
        if (!fresh)
            return false;
        if (__atomic_compare_exchange_n(place, &page, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            page = fresh;
        else
            pages_unmap(fresh, size);
    }
    page[id % SITE_PAGE_SIZE] = site;
    site->id = id;
    return true;
}

static struct table_key key_of(const struct table *index, uintptr_t value)
{
    (void)index;
    const struct site *site = (const struct site *)value;
    return (struct table_key){(uintptr_t)site->context, site->stack};
}

static const struct table_layout layout = {.slot_size = sizeof(struct site *), .key_of = key_of};

static COLD struct site *add_site(struct window_context *context, uint32_t stack)
{
    const bool is_live = config.stacks == STACKS_LIVE;
    struct site *site = arena_alloc(sizeof *site + (is_live ? sizeof *site->lifetimes : 0) +
                                    (config.waste ? sizeof(struct site_waste) : 0));
    if (!site || (is_live && !add_to_directory(site)))
        return NULL;
    site->context = context;
    site->stack = stack;
    site->smallest = UINT64_MAX;
    site->next = context->sites;
    STORE_RELEASE(context->sites, site);
    return site;
}

struct site *sites_find(struct sites *sites, struct window_context *context, uint32_t stack)
{
    const struct table_key key = {(uintptr_t)context, stack};
    struct site *site = (struct site *)table_get(&sites->index, &layout, key);
    if (UNLIKELY(!site) && (site = add_site(context, stack)))
        table_set(&sites->index, &layout, key, (uintptr_t)site);
    return site;
}

struct site_details *sites_add_details(struct site *site)
{
    /* If memory has run out, the reporter refuses the run. This only gives the hook somewhere to write. */
    static struct site_details spare;
    struct site_details *fresh = arena_alloc(sizeof *fresh), *present = NULL;
    fresh = fresh ? fresh : &spare;
    return __atomic_compare_exchange_n(&site->lifetimes->details, &present, fresh, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? fresh
               : present;
}

void sites_reset(void)
{
    site_directory.inherited = site_directory.count;
}
