/* Records each new block, and what happens to it while it lives. */
#include "waste/waste.h"

#include "stacks/stack_ids.h"
#include "stacks/tracer.h"
#include "waste/contents.h"

bool waste_is_stopped;

INLINE void note_at_site(struct waste_thread *state, struct block *block, struct site *site)
{
    struct site_waste *at_site = sites_waste(site);
    if (UNLIKELY(!at_site->frame))
        at_site->frame = stack_ids_stack(site->stack).frame;
    at_site->newest = block;
    at_site->has_freed &= site->lifetimes->unfreed > 1;
    at_site->overlaps |= at_site->has_freed;
    block->site = site->id;
    state->recent[at_site->frame % WASTE_RECENT_BLOCKS] =
        (struct recent_block){block, block->generation, at_site->frame};
}

/* NULL if the block cannot be recorded. */
INLINE struct block *add_block(struct thread *thread, const void *key, const char *start, size_t size,
                               bool dense)
{
    struct tracer *tracer = tracer_enter(thread);
    if (UNLIKELY(!tracer))
        return NULL;
    struct waste_thread *state = state_of(thread);
    struct block *block = state ? blocks_add(&state->blocks, start, size, dense) : NULL;
    if (LIKELY(block)) {
        state->newest = block;
        state->frees_in_a_row = 0;
        if (UNLIKELY(LOAD_ACQUIRE(waste_is_stopped)))
            __atomic_or_fetch(&block->flags, BLOCK_IS_REACHED, __ATOMIC_RELAXED);
        else if (LIKELY(tracer->sites.last_block == key && tracer->sites.last_site))
            note_at_site(state, block, tracer->sites.last_site);
    }
    tracer_leave(tracer);
    return block;
}

INLINE void fill_block(struct block *block, char *start, size_t from, size_t size)
{
    if (UNLIKELY(from > size))
        return;
    block->is_filled = true;
    contents_fill(start, from, size);
}

void waste_allocated(struct thread *thread, const void *key, size_t size)
{
    add_block(thread, key, address_of(key), size, is_dense(key));
}

void waste_uninitialised(struct thread *thread, void *block, size_t from)
{
    struct block *newest = thread->waste ? thread->waste->newest : NULL;
    if (LIKELY(block && newest && newest->start == block))
        fill_block(newest, block, from, block_size(newest));
}

void waste_allocated_by_glibc(struct thread *thread, void *start, size_t size, size_t from)
{
    struct block *block = add_block(thread, start, start, size, false);
    if (LIKELY(block))
        fill_block(block, start, from, size);
}

static void note_copy(struct waste_thread *state, size_t into, const char *source, size_t length)
{
    struct block *newest = state->newest, *original = blocks_find((uintptr_t)source);
    if (!original || original == newest)
        return;
    const size_t offset = (size_t)(source - original->start);
    if ((into > 0 && into != offset) || offset + length > block_size(original) ||
        offset + length > UINT32_MAX)
        return;
    struct copy *copy = blocks_new_copy(&state->copies);
    if (!copy)
        return;
    if (!(original->flags & BLOCK_IS_ORIGINAL))
        __atomic_or_fetch(&original->flags, BLOCK_IS_ORIGINAL, __ATOMIC_RELAXED);
    *copy = (struct copy){original,
                          original->generation,
                          stack_of(original),
                          (uint32_t)offset,
                          (uint32_t)length,
                          (uint32_t)contents_hash(source, length),
                          (uint32_t)sites_by_id(newest->site)->allocated[CALLS]};
    newest->is_member = into > 0;
    newest->copy = copy;
}

void waste_copied(const void *destination, const void *source, size_t length)
{
    struct tracer *tracer = length > 0 ? tracer_enter(tls.thread) : NULL;
    if (!tracer)
        return;
    struct waste_thread *state = tls.thread->waste;
    if (waste_is_in_newest(destination) && state->newest->start && sites_by_id(state->newest->site)) {
        if (state->newest->copy)
            state->newest->is_appended = true;
        else
            note_copy(state, (size_t)((const char *)destination - state->newest->start), source, length);
    }
    tracer_leave(tracer);
}

/* A range that was rounded down to a page may start between blocks. A page without any ends the search. */
void waste_protected(const void *start, size_t length)
{
    for (size_t offset = 0, gap = 0; offset < length && gap < 1 << PAGE_SHIFT;) {
        struct block *block = blocks_find((uintptr_t)start + offset);
        const char *first = block ? LOAD_ACQUIRE(block->start) : NULL;
        if (first) {
            __atomic_or_fetch(&block->flags, BLOCK_IS_GUARDED, __ATOMIC_SEQ_CST);
            const size_t end = (size_t)(first - (const char *)start) + block_size(block);
            offset = end > offset ? (end - 1) & -sizeof end : offset;
        }
        gap = first ? 0 : gap + sizeof gap;
        offset += sizeof offset;
    }
}

bool waste_stop(void)
{
    return !__atomic_exchange_n(&waste_is_stopped, true, __ATOMIC_SEQ_CST);
}

void waste_reset(void)
{
    blocks_reset();
}
