/* A conservative mark phase, as in a garbage collector: any aligned word that points into a block keeps it.
 * The blocks that are left unmarked are those that valgrind calls definitely or indirectly lost. */
#include "waste/leaks.h"

#include "base/memory.h"
#include "runtime/lock.h"
#include "stacks/tracer.h"
#include "waste/contents.h"
#include "waste/evidence.h"
#include "waste/other_threads.h"
#include "waste/roots.h"
#include "waste/slack.h"
#include "waste/waste.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>

enum {
    /* In a range this large, only resident pages are read. Smaller ones are read whole, in case of swap. */
    SPARSE_SIZE = 32 << 20,
    MOST_SYSTEM_FRAMES = 1024,
    MOST_TRIES = 200,
};

static struct {
    struct block **pending; /* marked, but not yet scanned */
    size_t pending_count, pending_capacity;
    uint32_t system_frames[MOST_SYSTEM_FRAMES];
    size_t system_frame_count, tries;
    bool has_given_up, has_own_blocks, has_run, is_complete;
    struct tally tally;
} search;

static void push(struct block *block)
{
    __atomic_or_fetch(&block->flags, BLOCK_IS_REACHED, __ATOMIC_RELAXED);
    if (search.pending_count < search.pending_capacity)
        search.pending[search.pending_count++] = block;
    else
        search.is_complete = false;
}

/* glibc's malloc points at the headers of free chunks, and a header overlaps the last 8 bytes of the block
 * before it. */
static bool is_chunk_header(const struct block *block, uintptr_t address)
{
    const size_t offset = address - (uintptr_t)block->start;
    return offset > 0 && offset % 16 == 0 && offset + 8 >= block_size(block);
}

static void scan_words(const char *start, size_t size, bool is_libc)
{
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= size; offset += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, start + offset, sizeof word);
        struct block *block = blocks_find(word);
        if (block && !(block->flags & BLOCK_IS_REACHED) && !(is_libc && is_chunk_header(block, word)))
            push(block);
    }
}

/* The kernel does the reading, because a range may have holes. */
static bool scan_pages(uintptr_t start, uintptr_t end, void *is_libc)
{
    static char buffer[64 << 10];
    const long tid = SYS(gettid);
    for (start = (start + sizeof start - 1) & -sizeof start; start < end;) {
        const size_t size = end - start < sizeof buffer ? end - start : sizeof buffer;
        const long copied = SYS(process_vm_readv, tid, (&(struct iovec){buffer, size}), 1,
                                (&(struct iovec){(void *)start, size}), 1);
        if (copied < 0 && copied != -EFAULT)
            return search.is_complete = false;
        scan_words(buffer, copied > 0 ? (size_t)copied : 0, *(const bool *)is_libc);
        start = copied > 0 ? start + (size_t)copied : (start | ((1 << PAGE_SHIFT) - 1)) + 1;
    }
    return true;
}

static void scan_range(uintptr_t start, uintptr_t end, bool is_libc)
{
    if (end - start < SPARSE_SIZE)
        scan_pages(start, end, &is_libc);
    else
        contents_each_resident(start, end, scan_pages, &is_libc);
}

static void scan_pending(void)
{
    while (search.pending_count > 0) {
        const struct block *block = search.pending[--search.pending_count];
        const char *start = LOAD_ACQUIRE(block->start);
        const size_t asked = block_size(block), size = slack_known_size(block);
        const bool leaves_page =
            ((uintptr_t)start + asked - 1) >> PAGE_SHIFT != ((uintptr_t)start + size - 1) >> PAGE_SHIFT;
        if (start && (block->flags & BLOCK_IS_GUARDED || size >= SPARSE_SIZE || leaves_page))
            scan_range((uintptr_t)start, (uintptr_t)start + size, false);
        else if (start)
            scan_words(start, size, false);
    }
}

static void find_system_frames(const struct link_map *allocator)
{
    for (const struct frame *frame = frames_first(); frame; frame = frame->next)
        if (frame->module && frame->module->map &&
            (frame->module->map == allocator || tracer_is_loader(frame->module->bias + frame->offset)) &&
            search.system_frame_count < MOST_SYSTEM_FRAMES)
            search.system_frames[search.system_frame_count++] = frame->id;
}

/* A heap that is destroyed as a whole, without a free that is seen, can take its pages with it. */
static bool is_still_mapped(const struct block *block)
{
    static uintptr_t readable[4096];
    const uintptr_t start = (uintptr_t)LOAD_ACQUIRE(block->start), page = start >> PAGE_SHIFT;
    if (readable[page % LENGTH(readable)] != page && address_is_readable(start))
        readable[page % LENGTH(readable)] = page;
    return readable[page % LENGTH(readable)] == page;
}

/* The dynamic loader's blocks, such as dynamic TLS, hang from memory that it mapped before the shim started,
 * and those of the allocator's library from its data, which is not scanned. A block that is marked already
 * was allocated by another thread after the search began. */
static void prepare_block(struct block *block)
{
    struct site *site = sites_by_id(block->site);
    if (!is_still_mapped(block))
        __atomic_or_fetch(&block->flags, BLOCK_IS_GUARDED, __ATOMIC_RELAXED);
    bool is_root = block->flags & BLOCK_IS_REACHED;
    for (size_t i = 0; site && i < search.system_frame_count; i++)
        is_root |= search.system_frames[i] == sites_waste(site)->frame;
    search.has_own_blocks |= site != NULL;
    if (is_root)
        push(block);
}

static void count_block(struct block *block)
{
    struct site *site = sites_by_id(block->site);
    if (!site)
        return;
    size_t written = block_size(block);
    struct observation observation = {0};
    if (search.is_complete && !(block->flags & BLOCK_IS_REACHED))
        observation.seen = SEEN_LOST;
    else if (!(block->flags & BLOCK_IS_GUARDED))
        observation.seen = evidence_of_contents(block, site, &written) |
                           (block_size(block) <= BULK_SIZE_LIMIT ? SEEN_IN_BULK : 0U);
    if (block->is_movable && observation.seen != SEEN_LOST) {
        observation.seen |= evidence_of_copy(block, written);
        observation.original = block->copy->stack;
    }
    if (observation.seen)
        tally_add(tally_find(&search.tally, site, observation), block_size(block), written, 0);
}

static void each_block(void (*visit)(struct block *))
{
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (LOAD_ACQUIRE(thread->waste))
            blocks_each(&thread->waste->blocks, visit);
}

/* During a realloc, neither the old block nor the new one is on record, so what they point to looks lost. */
static bool is_any_block_moving(void)
{
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->waste && (thread->waste->ending || thread->waste->is_between))
            return true;
    return false;
}

static void search_blocks(void *allocator)
{
    search.has_run = true;
    search.pending_capacity = blocks_upper_bound() + 1;
    search.pending = pages_map(search.pending_capacity * sizeof *search.pending);
    if (!search.pending)
        return;
    search.is_complete = !search.has_given_up;
    find_system_frames(allocator);
    each_block(prepare_block);
    if (search.has_own_blocks && search.is_complete) {
        const bool has_all_roots = roots_each(allocator, scan_range);
        scan_pending();
        search.is_complete &= has_all_roots;
    }
    if (search.has_own_blocks)
        each_block(count_block);
    pages_unmap(search.pending, search.pending_capacity * sizeof *search.pending);
}

static void search_unless_moving(void *allocator)
{
    if (!is_any_block_moving())
        search_blocks(allocator);
}

/* Where nothing can be called lost, what the blocks hold is still counted. */
static void try_search(void *allocator)
{
    roots_capture_caller();
    if (search.has_given_up || ++search.tries > MOST_TRIES ||
        !other_threads_stop_for(search_unless_moving, allocator)) {
        leaks_give_up();
        if (!search.has_run)
            search_blocks(allocator);
    }
}

/* The lock is released between the tries, because a thread may need it to finish its realloc. */
void leaks_find(const struct link_map *allocator)
{
    if (!waste_stop())
        return;
    for (lock_run(try_search, (void *)allocator); !search.has_run; lock_run(try_search, (void *)allocator))
        SYS(nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
}

void leaks_give_up(void)
{
    search.has_given_up = true;
    search.is_complete = false;
}

const struct tally *leaks_tally(void)
{
    return &search.tally;
}

bool leaks_were_checked(void)
{
    return search.is_complete;
}
