/* Takes a block out of the index, and counts what was seen of it at its site. */
#include "waste/endings.h"

#include "runtime/lock.h"
#include "stacks/tracer.h"
#include "waste/evidence.h"
#include "waste/slack.h"
#include "waste/state.h"

enum {
    BULK_FREES = 4, /* in a row, before this one */
    LONG_RUN = 100  /* of equal blocks, after which a site is taken to repeat itself */
};

static void do_nothing(void *unused)
{
    (void)unused;
}

/* The search for leaks holds the lock. */
INLINE void wait_if_stopped(void)
{
    if (UNLIKELY(LOAD_ACQUIRE(waste_is_stopped)))
        lock_run(do_nothing, NULL);
}

/* The search for leaks may stop the thread at any instruction. */
INLINE void set_between(struct waste_thread *state, bool is_between)
{
    SIGNAL_FENCE();
    if (LIKELY(state))
        state->is_between = is_between;
    SIGNAL_FENCE();
}

void waste_forget(struct thread *thread, const void *key, size_t size)
{
    wait_if_stopped();
    struct waste_thread *state = state_of(thread);
    set_between(state, true);
    struct block *block = blocks_remove(address_of(key), size, is_dense(key));
    /* If another block is still ending, this is a signal handler, or one has jumped out of a free. */
    struct block *dropped = block;
    if (LIKELY(block && state)) {
        dropped = state->ending;
        state->ending = block;
    }
    set_between(state, false);
    if (UNLIKELY(dropped))
        blocks_release(dropped, NULL, NULL);
}

INLINE struct block *take_ending(struct waste_thread *state, const void *key)
{
    struct block *block = state ? state->ending : NULL;
    if (UNLIKELY(!block || block->start != address_of(key)))
        return NULL;
    state->ending = NULL;
    return block;
}

/* The row for one of the calling thread's own sites, which is mostly the one that the site used last. */
INLINE struct tally_row *own_row(struct waste_thread *state, struct site *site,
                                 struct observation observation)
{
    struct tally_row *row = sites_waste(site)->last_row;
    if (LIKELY(row && row->observation.seen == observation.seen && row->observation.end == observation.end &&
               row->observation.original == observation.original &&
               row->observation.successor == observation.successor))
        return row;
    return sites_waste(site)->last_row = tally_find(&state->tally, site, observation);
}

static void count_growth(struct waste_thread *state, const struct tracer *tracer, struct site *site,
                         const struct block *block)
{
    const struct observation observation = {SEEN_GROWN, .successor = stack_of(state->newest)};
    tally_add(site->context->owner == &tracer->sites ? own_row(state, site, observation)
                                                     : tally_find(&state->tally, site, observation),
              block_size(block), block_size(block), block_size(state->newest));
}

/* For a block that has been copied. If the copy is the thread's newest block, it either replaces this one or
 * could have been this one. Returns true in the first case. Another thread may be freeing the newest block,
 * so only its records are read. */
static NOINLINE bool is_replaced_by_copy(struct waste_thread *state, const struct site *site,
                                         const struct block *block)
{
    struct block *newest = state->newest;
    const struct copy *copy = newest ? LOAD_ACQUIRE(newest->copy) : NULL;
    if (!copy || !LOAD_ACQUIRE(newest->start) || copy->original != block ||
        copy->generation + 1 != block->generation)
        return false;
    if (evidence_of_growth(block, newest, copy, site && stack_of(newest) == site->stack))
        return true;
    newest->is_movable = evidence_of_move(block, newest, copy);
    return false;
}

/* A container that moves its elements one by one, or rehashes them, makes no memcpy. What shows is that the
 * same code has allocated a block of 1.25 to 4 times the size, which is returned. */
INLINE const struct block *take_larger_block(struct waste_thread *state, uint32_t frame, size_t size)
{
    struct recent_block *recent = &state->recent[frame % WASTE_RECENT_BLOCKS];
    const struct block *larger = recent->block;
    if (recent->frame != frame || block_size(larger) <= size + size / 4 || block_size(larger) > 4 * size ||
        LOAD_ACQUIRE(larger->generation) != recent->generation)
        return NULL;
    recent->frame = 0;
    return larger;
}

/* The stack of the free is costly, so it is taken only where it can decide the kind. A block may be scratch
 * if it is its site's newest, or if the site has always freed all its blocks before it allocated again. */
INLINE bool needs_end(struct site_waste *at_site, unsigned seen)
{
    at_site->repeats =
        (uint16_t)(seen & SEEN_REPEATED ? at_site->repeats + (at_site->repeats < LONG_RUN) : 0);
    if (seen & SEEN_UNWRITTEN || (seen & SEEN_MOVABLE && !(seen & SEEN_MEMBER)))
        return false;
    if (at_site->repeats == LONG_RUN && !(seen & (SEEN_DUPLICATE | SEEN_MEMBER | SEEN_OUTGROWN)))
        return false;
    return seen & (SEEN_OUTGROWN | SEEN_NEWEST) || !at_site->overlaps;
}

/* A container frees the copies that it holds in the order in which it made them, or in the opposite order,
 * unless it has been sorted since. */
INLINE unsigned follow_order(struct waste_thread *state, const struct block *block)
{
    const uint32_t distance = block->copy->serial - state->last_serial;
    const bool follows = state->frees_in_a_row > 0 && state->last_site == block->site;
    state->last_serial = block->copy->serial;
    return follows && distance != 1 && distance != UINT32_MAX ? SEEN_REORDERED : 0;
}

INLINE void count_free(struct tracer *tracer, struct waste_thread *state, struct site *site,
                       const struct block *block, const char *start, size_t size, const uintptr_t *frame)
{
    struct site_waste *at_site = sites_waste(site);
    __builtin_prefetch(at_site->last_row, 1);
    const size_t written = contents_written(start, size, block->is_filled);
    struct observation observation = {.seen =
                                          evidence_of_bytes(start, size, block->is_filled, written, site)};
    if (block->copy) {
        observation.seen |= evidence_of_copy(block, written) | follow_order(state, block);
        observation.original = observation.seen & (SEEN_DUPLICATE | SEEN_MOVABLE) ? block->copy->stack : 0;
    }
    state->last_site = block->copy ? block->site : 0;
    if (state->frees_in_a_row++ >= BULK_FREES && size <= BULK_SIZE_LIMIT)
        observation.seen |= SEEN_IN_BULK;
    if (UNLIKELY(site->context->owner != &tracer->sites)) {
        if (observation.seen)
            tally_add(tally_find(&state->tally, site, observation), size, written, 0);
        return;
    }
    const struct block *larger = take_larger_block(state, at_site->frame, size);
    observation.seen |= (at_site->newest == block ? SEEN_NEWEST : 0U) | (larger ? SEEN_OUTGROWN : 0U);
    observation.successor = larger ? stack_of(larger) : 0;
    observation.end = needs_end(at_site, observation.seen) ? tracer_find_stack(tracer, frame) : 0;
    at_site->has_freed = true;
    if (observation.seen || observation.end)
        tally_add(own_row(state, site, observation), size, written, larger ? block_size(larger) : 0);
}

/* The record is seldom in the cache. Its start, size and site are passed beside it, so that reading the block
 * need not wait for it. */
INLINE void end_block(struct thread *thread, struct waste_thread *state, struct block *block,
                      const char *start, size_t size, struct site *site, const uintptr_t *frame)
{
    struct tracer *tracer = state ? tracer_enter(thread) : NULL;
    if (UNLIKELY(!tracer)) {
        blocks_release(block, NULL, NULL);
        return;
    }
    if (LIKELY(!(block->flags & BLOCK_IS_GUARDED) && !LOAD_ACQUIRE(waste_is_stopped))) {
        const bool has_grown = block->flags & BLOCK_IS_ORIGINAL && is_replaced_by_copy(state, site, block);
        if (site && has_grown)
            count_growth(state, tracer, site, block);
        else if (LIKELY(site))
            count_free(tracer, state, site, block, start, size, frame);
    }
    if (state->newest == block)
        state->newest = NULL;
    blocks_release(block, &state->blocks, &state->copies);
    tracer_leave(tracer);
}

NOINLINE void waste_freed(struct thread *thread, const void *key)
{
    struct block *block = take_ending(thread->waste, key);
    if (block)
        end_block(thread, thread->waste, block, block->start, block_size(block), sites_by_id(block->site),
                  __builtin_frame_address(0));
}

void waste_freed_by_glibc(struct thread *thread, const void *start, size_t size, uint32_t site,
                          const uintptr_t *frame)
{
    wait_if_stopped();
    struct block *block = blocks_remove(start, size, false);
    if (LIKELY(block))
        end_block(thread, state_of(thread), block, start, size, sites_by_id(site), frame);
}

void waste_reallocated(struct thread *thread, const void *old_key, const void *block)
{
    struct waste_thread *state = thread->waste;
    struct block *old = take_ending(state, old_key);
    struct tracer *tracer = old ? tracer_enter(thread) : NULL;
    if (!tracer) {
        if (old)
            blocks_release(old, NULL, NULL);
        return;
    }
    struct site *site = sites_by_id(old->site);
    if (state->newest == old)
        state->newest = NULL;
    struct block *fresh = block ? state->newest : NULL;
    if (fresh && UNLIKELY(old->flags & BLOCK_USES_SLACK))
        slack_carry_over(old, fresh);
    if (fresh && site && fresh->site && block_size(fresh) > block_size(old))
        count_growth(state, tracer, site, old);
    blocks_release(old, &state->blocks, &state->copies);
    tracer_leave(tracer);
}

void waste_restore(struct thread *thread, const void *key)
{
    set_between(thread->waste, true);
    struct block *block = take_ending(thread->waste, key);
    if (block)
        blocks_restore(block, is_dense(key));
    set_between(thread->waste, false);
}
