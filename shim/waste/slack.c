/* A block's record has no room for the length of its slack, so that is in a layer of the shadow map. */
#include "waste/slack.h"

#include "count/sizes.h"

void slack_note(const void *start, size_t usable)
{
    struct block *block = blocks_find((uintptr_t)start);
    if (!block || block->start != start || usable <= block_size(block))
        return;
    sizes_put_cell(start, LAYER_SLACK, 0, usable - block_size(block));
    __atomic_or_fetch(&block->flags, BLOCK_USES_SLACK, __ATOMIC_RELAXED);
}

size_t slack_known_size(const struct block *block)
{
    const void *cell =
        block->flags & BLOCK_USES_SLACK ? sizes_cell(block->start, LAYER_SLACK, 0, false) : NULL;
    return block_size(block) + (cell ? sizes_load(cell, true) : 0);
}

/* A block that grows within its slack stays where it is, and keeps the rest. */
void slack_carry_over(const struct block *old, const struct block *fresh)
{
    if (fresh->start == old->start && block_size(fresh) >= block_size(old))
        slack_note(fresh->start, slack_known_size(old));
}
