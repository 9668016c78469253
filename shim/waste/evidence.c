/* Compares bytes by their hashes, so that none have to be kept. */
#include "waste/evidence.h"

#include <string.h>

enum {
    LONGEST_TERMINATOR = 8,
    STACK_REACH = 8 << 20,
    SMALLEST_STRING_BLOCK = 32, /* assigning to a std::string never allocates less than about this */
};

bool evidence_of_plain_data(const char *start, size_t written)
{
    const uintptr_t stack = (uintptr_t)__builtin_frame_address(0);
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= written; offset += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, start + offset, sizeof word);
        if (word - stack + STACK_REACH < 2 * STACK_REACH || blocks_are_near(word))
            return false;
    }
    return !contents_are_blank(start, 0, written);
}

unsigned evidence_of_contents(const struct block *block, struct site *site, size_t *written)
{
    *written = contents_written(block->start, block_size(block), block->is_filled);
    return evidence_of_bytes(block->start, block_size(block), block->is_filled, *written, site);
}

static bool has_copied_bytes(const struct block *block, size_t offset, const struct copy *copy)
{
    return !(LOAD_ACQUIRE(block->flags) & BLOCK_IS_GUARDED) && offset + copy->length <= block_size(block) &&
           (uint32_t)contents_hash(block->start + offset, copy->length) == copy->hash;
}

/* A terminator may follow the copied bytes. More zeros than that are padding, which the original lacks. */
static bool is_unchanged_copy(const struct block *block, size_t written)
{
    if (block->is_member)
        return has_copied_bytes(block, block->copy->offset, block->copy);
    return written <= (size_t)block->copy->length + LONGEST_TERMINATOR &&
           contents_are_blank(block->start, block->copy->length, written) &&
           has_copied_bytes(block, 0, block->copy);
}

unsigned evidence_of_copy(const struct block *block, size_t written)
{
    const struct copy *copy = block->copy;
    const unsigned extent = block->is_member ? SEEN_MEMBER : 0;
    if (block->is_movable)
        return extent | SEEN_MOVABLE;
    if (!blocks_pin(copy))
        return extent | SEEN_ORIGINAL_GONE;
    const bool is_same =
        is_unchanged_copy(block, written) && has_copied_bytes(copy->original, copy->offset, copy);
    blocks_unpin(copy);
    return extent | (is_same ? SEEN_DUPLICATE : SEEN_CHANGED);
}

bool evidence_of_growth(const struct block *block, const struct block *newest, const struct copy *copy,
                        bool has_same_stack)
{
    if (newest->is_member || copy->offset > 0 || block_size(newest) <= block_size(block))
        return false;
    /* A copy of a string can be larger than its original by a terminator, or by being rounded up. */
    const bool adds_terminator = block_size(newest) == (size_t)copy->length + 1;
    const bool is_rounded_up =
        block_size(newest) <= SMALLEST_STRING_BLOCK && copy->length + 1 == block_size(block);
    return has_same_stack || newest->is_appended || !(adds_terminator || is_rounded_up);
}

/* What follows a terminator is left over from a longer string, and would move along harmlessly. */
bool evidence_of_move(const struct block *block, const struct block *newest, const struct copy *copy)
{
    if (!has_copied_bytes(block, copy->offset, copy))
        return false;
    if (newest->is_member)
        return true;
    const size_t length = copy->length,
                 written = contents_written(block->start, block_size(block), block->is_filled);
    return copy->offset == 0 && !newest->is_appended &&
           (written <= length || block->start[length] == 0 ||
            (block->start[length - 1] == 0 && strnlen(block->start, length) == length - 1));
}
