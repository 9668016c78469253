/* The size once requested for each live block, kept in a shadow map of the address space.
 *
 * A cell stands for 32 bytes of addresses, the least distance between two of glibc's blocks. It holds the
 * size plus one, or 0 for a block never seen; a larger size goes on in the block's next cells. A cell is
 * narrow, of 16 bits, unless stacks are live. It is then wide, of 32 bits, and also holds the id of the
 * block's site. Cells are mapped a region at a time. All of this is lock-free: only a block's owner touches
 * its cells. */
#pragma once

#include "base/common.h"

enum {
    SIZES_CELL_SHIFT = 5,
    SIZES_REGION_SHIFT = 24,
    SIZES_REGION_CELLS = 1 << (SIZES_REGION_SHIFT - SIZES_CELL_SHIFT),
    SIZES_REGIONS = 1 << 16,
    SIZES_ID_SHIFT = 13,                          /* in a wide cell, whose lower bits are for the size */
    SIZES_LONG_ID = UINT32_MAX >> SIZES_ID_SHIFT, /* stands for an id of this or more, in LAYER_LONG_ID */
};

/* A layer is a separate shadow map of the same addresses. Sizes, long ids and slack have four each, one for
 * each 8-byte offset within a cell's 32 bytes, for allocators whose blocks are closer together than glibc's.
 * A layer in which no block starts is never mapped. */
enum layer { LAYER_SIZE = 0, LAYER_LONG_ID = 4, LAYER_BLOCK_INDEX = 8, LAYER_SLACK = 12 };

_Static_assert(1 << SIZES_CELL_SHIFT <= 4 * sizeof(size_t),
               "two of glibc's smallest blocks would share a cell: lower SIZES_CELL_SHIFT");
_Static_assert(1 << SIZES_ID_SHIFT > 4 << SIZES_CELL_SHIFT,
               "a block too large for one cell must own three more: raise SIZES_ID_SHIFT");

struct sizes_directory {
    uintptr_t tags[SIZES_REGIONS]; /* nonzero once the region's cells are there */
    char *cells[SIZES_REGIONS];
};

extern INTERNAL struct sizes_directory sizes_directory;

/* Set these before the first block. The mask is 3 if malloc's blocks can be 8 bytes apart, and 0 for glibc's.
 */
extern INTERNAL uintptr_t sizes_place_mask;
extern INTERNAL bool sizes_are_wide;

/* What was known of a block. */
struct block_info {
    const void *block;
    size_t size;
    uint32_t site; /* with live stacks, the id of the site that allocated it */
};

/* The bits of a cell that are for the size. If all are set, the size is in the next cells. */
INLINE uint32_t sizes_mask(bool is_wide)
{
    return is_wide ? (1 << SIZES_ID_SHIFT) - 1 : UINT16_MAX;
}

/* Sizes below this fit one cell. */
INLINE size_t sizes_limit(bool is_wide)
{
    return sizes_mask(is_wide) - 1;
}

INLINE uint32_t sizes_load(const void *cell, bool is_wide)
{
    return is_wide ? *(const uint32_t *)cell : *(const uint16_t *)cell;
}

INLINE void sizes_store(void *cell, bool is_wide, size_t value)
{
    if (is_wide)
        *(uint32_t *)cell = (uint32_t)value;
    else
        *(uint16_t *)cell = (uint16_t)value;
}

INLINE uintptr_t sizes_tag(uintptr_t key)
{
    return (key + ((uintptr_t)1 << SIZES_REGION_SHIFT)) >> SIZES_REGION_SHIFT;
}

INLINE void *sizes_cell_in(char *cells, uintptr_t key, bool is_wide)
{
    return cells +
           (key >> SIZES_CELL_SHIFT) % SIZES_REGION_CELLS * (is_wide ? sizeof(uint32_t) : sizeof(uint16_t));
}

/* Finds the cell of one of glibc's blocks, if its region is in the first slot that the directory probes. */
INLINE bool sizes_fast_cell(const void *block, bool is_wide, void **cell)
{
    const uintptr_t tag = sizes_tag((uintptr_t)block);
    if (UNLIKELY(LOAD_ACQUIRE(sizes_directory.tags[tag % SIZES_REGIONS]) != tag))
        return false;
    *cell = sizes_cell_in(sizes_directory.cells[tag % SIZES_REGIONS], (uintptr_t)block, is_wide);
    return true;
}

/* The cell for a key that `sizes_fast_cell` missed. Returns NULL if it is not mapped, and is not to be. */
void *sizes_search(uintptr_t key, bool create);

/* The key of an address in a layer. It lies in a part of the address space that no program uses. */
INLINE uintptr_t sizes_in_layer(uintptr_t address, uintptr_t layer)
{
    return address ^ layer << 60 ^ layer << 36;
}

/* The cell `index` cells past a block's first, or NULL if it is not mapped. */
INLINE void *sizes_cell(const void *block, enum layer layer, size_t index, bool create)
{
    const uintptr_t address = (uintptr_t)block + (index << SIZES_CELL_SHIFT);
    const uintptr_t key = sizes_in_layer(address, layer + (address >> 3 & sizes_place_mask));
    void *cell;
    return sizes_fast_cell((const void *)key, sizes_are_wide, &cell) ? cell : sizes_search(key, create);
}

INLINE void sizes_put_cell(const void *block, enum layer layer, size_t index, size_t value)
{
    void *cell = sizes_cell(block, layer, index, true);
    if (LIKELY(cell))
        sizes_store(cell, sizes_are_wide, value);
}

INLINE uint32_t sizes_take_cell(const void *block, enum layer layer, size_t index)
{
    void *cell = sizes_cell(block, layer, index, false);
    if (UNLIKELY(!cell))
        return 0;
    const uint32_t value = sizes_load(cell, sizes_are_wide);
    sizes_store(cell, sizes_are_wide, 0);
    return value;
}

INLINE bool sizes_has(const void *block)
{
    const void *cell = sizes_cell(block, LAYER_SIZE, 0, false);
    return cell && sizes_load(cell, sizes_are_wide);
}

/* What to pass here in place of a block from a second allocator, whose blocks can be 8 bytes apart even where
 * malloc is glibc's. NULL stays NULL. */
INLINE const void *sizes_dense_key(const void *block)
{
    const uintptr_t address = (uintptr_t)block;
    return (const void *)sizes_in_layer(address, address >> 3 & (3 ^ sizes_place_mask));
}

/* For the functions below. */
void sizes_put_large(const void *block, size_t size);
size_t sizes_take_large(const void *block);
void sizes_put_long_id(const void *block, uint32_t id);
uint32_t sizes_take_long_id(const void *block);

INLINE void sizes_put(const void *block, size_t size)
{
    if (LIKELY(size < sizes_limit(sizes_are_wide)))
        sizes_put_cell(block, LAYER_SIZE, 0, size + 1);
    else
        sizes_put_large(block, size);
}

/* Adds a site's id to a block's wide cell, which holds the size. */
INLINE void sizes_put_site(void *cell, const void *block, uint32_t id)
{
    if (UNLIKELY(id >= SIZES_LONG_ID)) {
        sizes_put_long_id(block, id);
        id = SIZES_LONG_ID;
    }
    *(uint32_t *)cell |= id << SIZES_ID_SHIFT;
}

/* Does the same where the cell has yet to be found. */
INLINE void sizes_add_site(const void *block, uint32_t id)
{
    void *cell = sizes_cell(block, LAYER_SIZE, 0, false);
    if (LIKELY(cell))
        sizes_put_site(cell, block, id);
}

/* The site's id, given what a block's wide cell held. */
INLINE uint32_t sizes_take_site(const void *block, uint32_t value)
{
    const uint32_t id = value >> SIZES_ID_SHIFT;
    return LIKELY(id != SIZES_LONG_ID) ? id : sizes_take_long_id(block);
}

/* Forgets `block`. Its size is 0 if it was never seen. Call it before the real free: after that, another
 * thread may own the address. */
INLINE struct block_info sizes_take(const void *block)
{
    const uint32_t value = sizes_take_cell(block, LAYER_SIZE, 0), mask = sizes_mask(sizes_are_wide);
    const size_t size =
        UNLIKELY((value & mask) == mask) ? sizes_take_large(block) : (value & mask) - (value != 0);
    return (struct block_info){block, size, sizes_are_wide ? sizes_take_site(block, value) : 0};
}

/* Gives the shadow's address space back to the program, for good. No other thread may be counting. */
void sizes_unmap_all(void);
