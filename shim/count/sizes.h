/* The size once requested for each live block, kept in a shadow map of the address space.
 *
 * A 16-bit cell stands for 32 bytes of addresses, the least distance between two of glibc's blocks. It holds
 * the size plus one, or 0 for a block never seen; a larger size goes on in the block's next cells. Cells are
 * mapped a region at a time. All of this is lock-free: only a block's owner touches its cells. */
#pragma once

#include "base/common.h"

enum {
    SIZES_CELL_SHIFT = 5,
    SIZES_REGION_SHIFT = 24,
    SIZES_REGIONS = 1 << 16,
    SIZES_FAST_LIMIT = UINT16_MAX - 1, /* sizes below this fit one cell */
    SIZES_LARGE = UINT16_MAX,          /* the first cell of a block whose size is in the next cells */
    SIZES_LONG_ID = 1 << 15,           /* set in the low cell of an id that also has a high cell */
};

/* A layer is a separate shadow map of the same addresses. A plane is what is stored: the size, or half of the
 * site's id. Each plane has four layers, one for each 8-byte offset within a cell's 32 bytes, for allocators
 * whose blocks are closer together than glibc's. A layer in which no block starts is never mapped. */
enum plane { PLANE_SIZE = 0, PLANE_ID_LOW = 4, PLANE_ID_HIGH = 8 };

_Static_assert(1 << SIZES_CELL_SHIFT <= 4 * sizeof(size_t),
               "two of glibc's smallest blocks would share a cell: lower SIZES_CELL_SHIFT");
_Static_assert(SIZES_FAST_LIMIT >= 4 << SIZES_CELL_SHIFT,
               "a block too large for one cell must own three more: raise SIZES_FAST_LIMIT");

struct sizes_directory {
    uintptr_t tags[SIZES_REGIONS]; /* the region's last address, once its cells are there */
    uint16_t *cells[SIZES_REGIONS];
};

extern INTERNAL struct sizes_directory sizes_directory;

/* 3 if malloc's blocks can be 8 bytes apart, and 0 for glibc's. */
extern INTERNAL uintptr_t sizes_place_mask;

INLINE uintptr_t sizes_tag(uintptr_t address)
{
    return address | (((uintptr_t)1 << SIZES_REGION_SHIFT) - 1);
}

INLINE size_t sizes_cell_index(uintptr_t address)
{
    return (address & (((uintptr_t)1 << SIZES_REGION_SHIFT) - 1)) >> SIZES_CELL_SHIFT;
}

/* Finds the cell of one of glibc's blocks, if its region is in the first slot that the directory probes. */
INLINE bool sizes_fast_cell(const void *block, uint16_t **cell)
{
    const uintptr_t address = (uintptr_t)block;
    const size_t slot = (address >> SIZES_REGION_SHIFT) % SIZES_REGIONS;
    if (UNLIKELY(LOAD_ACQUIRE(sizes_directory.tags[slot]) != sizes_tag(address)))
        return false;
    *cell = sizes_directory.cells[slot] + sizes_cell_index(address);
    return true;
}

/* The cell for a key that `sizes_fast_cell` missed. Returns NULL if it is not mapped, and is not to be. */
uint16_t *sizes_search(uintptr_t key, bool create);

/* The key of an address in a layer. It lies in a part of the address space that no program uses. */
INLINE uintptr_t sizes_in_layer(uintptr_t address, uintptr_t layer)
{
    return address ^ layer << 60 ^ layer << 36;
}

/* The cell `index` cells past a block's first, or NULL if it is not mapped. */
INLINE uint16_t *sizes_cell(const void *block, enum plane plane, size_t index, bool create)
{
    const uintptr_t address = (uintptr_t)block + (index << SIZES_CELL_SHIFT);
    const uintptr_t key = sizes_in_layer(address, plane + (address >> 3 & sizes_place_mask));
    uint16_t *cell;
    return sizes_fast_cell((const void *)key, &cell) ? cell : sizes_search(key, create);
}

INLINE void sizes_put_cell(const void *block, enum plane plane, size_t index, size_t value)
{
    uint16_t *cell = sizes_cell(block, plane, index, true);
    if (LIKELY(cell))
        *cell = (uint16_t)value;
}

INLINE size_t sizes_take_cell(const void *block, enum plane plane, size_t index)
{
    uint16_t *cell = sizes_cell(block, plane, index, false);
    if (UNLIKELY(!cell))
        return 0;
    const size_t value = *cell;
    *cell = 0;
    return value;
}

/* Says that malloc's blocks can be 8 bytes apart. Call it before the first block. */
INLINE void sizes_use_dense_blocks(void)
{
    sizes_place_mask = 3;
}

/* What to pass here in place of a block from a second allocator, whose blocks can be 8 bytes apart even where
 * malloc is glibc's. NULL stays NULL. */
INLINE const void *sizes_dense_key(const void *block)
{
    const uintptr_t address = (uintptr_t)block;
    return (const void *)sizes_in_layer(address, address >> 3 & (3 ^ sizes_place_mask));
}

void sizes_put_large(const void *block, size_t size);
size_t sizes_take_large(const void *block);

INLINE void sizes_put(const void *block, size_t size)
{
    if (LIKELY(size < SIZES_FAST_LIMIT))
        sizes_put_cell(block, PLANE_SIZE, 0, size + 1);
    else
        sizes_put_large(block, size);
}

/* Forgets `block` and returns the size once requested for it, or 0 if it was never seen.
 * Call it before the real free: after that, another thread may own the address. */
INLINE size_t sizes_take(const void *block)
{
    const size_t first = sizes_take_cell(block, PLANE_SIZE, 0);
    if (UNLIKELY(first == SIZES_LARGE))
        return sizes_take_large(block);
    return first ? first - 1 : 0;
}

/* These two do the same for an id below 2^31, which tells where a block was allocated. */
INLINE void sizes_put_stack(const void *block, uint32_t id)
{
    const bool is_long = id >= SIZES_LONG_ID;
    sizes_put_cell(block, PLANE_ID_LOW, 0, is_long ? id | SIZES_LONG_ID : id);
    if (UNLIKELY(is_long))
        sizes_put_cell(block, PLANE_ID_HIGH, 0, id / SIZES_LONG_ID);
}

INLINE uint32_t sizes_take_stack(const void *block)
{
    const size_t low = sizes_take_cell(block, PLANE_ID_LOW, 0);
    if (LIKELY(low < SIZES_LONG_ID))
        return (uint32_t)low;
    return (uint32_t)(low - SIZES_LONG_ID + sizes_take_cell(block, PLANE_ID_HIGH, 0) * SIZES_LONG_ID);
}

/* Gives the shadow's address space back to the program, for good. No other thread may be counting. */
void sizes_unmap_all(void);
