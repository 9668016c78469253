/* Maps the regions of the shadow, and keeps the sizes that need more than one cell. */
#include "count/sizes.h"

#include "base/fault.h"
#include "base/memory.h"

#include <sys/mman.h>

enum { LARGE_CELLS = 3 };

struct sizes_directory sizes_directory;
uintptr_t sizes_place_mask;
bool sizes_are_wide;
static bool exhausted;

static size_t cells_size(void)
{
    return SIZES_REGION_CELLS * (sizes_are_wide ? sizeof(uint32_t) : sizeof(uint16_t));
}

/* A region is its cells, and then its tag. */
static uintptr_t *tag_of(char *cells)
{
    return (uintptr_t *)(cells + cells_size());
}

static size_t region_size(void)
{
    return cells_size() + sizeof(uintptr_t);
}

static COLD char *claim(size_t slot, uintptr_t tag)
{
    char *fresh = exhausted ? NULL : pages_map(region_size()), *other = NULL;
    if (!fresh) {
        exhausted = true;
        return NULL;
    }
    SYS(madvise, fresh, region_size(), MADV_NOHUGEPAGE);
    *tag_of(fresh) = tag;
    if (__atomic_compare_exchange_n(&sizes_directory.cells[slot], &other, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE)) {
        STORE_RELEASE(sizes_directory.tags[slot], tag);
        return fresh;
    }
    pages_unmap(fresh, region_size());
    return other;
}

void *sizes_search(uintptr_t key, bool create)
{
    const uintptr_t tag = sizes_tag(key);
    for (size_t probe = 0; probe < SIZES_REGIONS; probe++) {
        /* A large odd stride avoids primary clustering, since a heap's regions have consecutive slots. */
        const size_t slot = (tag + probe * 4099) % SIZES_REGIONS;
        char *cells = LOAD_ACQUIRE(sizes_directory.cells[slot]);
        if (!cells && create)
            cells = claim(slot, tag);
        if (!cells)
            return NULL;
        if (*tag_of(cells) == tag)
            return sizes_cell_in(cells, key, sizes_are_wide);
    }
    fault_set(FAULT_MEMORY, "the heap spans more than 1 TiB of addresses");
    return NULL;
}

void sizes_put_large(const void *block, size_t size)
{
    sizes_put_cell(block, LAYER_SIZE, 0, sizes_mask(sizes_are_wide));
    for (size_t i = 0; i < LARGE_CELLS; i++)
        sizes_put_cell(block, LAYER_SIZE, 1 + i, (uint16_t)(size >> 16 * i));
}

size_t sizes_take_large(const void *block)
{
    size_t size = 0;
    for (size_t i = 0; i < LARGE_CELLS; i++)
        size |= (size_t)sizes_take_cell(block, LAYER_SIZE, 1 + i) << 16 * i;
    return size;
}

void sizes_put_long_id(const void *block, uint32_t id)
{
    sizes_put_cell(block, LAYER_LONG_ID, 0, id);
}

uint32_t sizes_take_long_id(const void *block)
{
    return sizes_take_cell(block, LAYER_LONG_ID, 0);
}

void sizes_unmap_all(void)
{
    exhausted = true;
    for (size_t slot = 0; slot < SIZES_REGIONS; slot++)
        if (sizes_directory.cells[slot]) {
            pages_unmap(sizes_directory.cells[slot], region_size());
            sizes_directory.tags[slot] = 0;
            sizes_directory.cells[slot] = NULL;
        }
}
