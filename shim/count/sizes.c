/* Maps the regions of the shadow, and keeps the sizes that need more than one cell. */
#include "count/sizes.h"

#include "base/fault.h"
#include "base/memory.h"

#include <sys/mman.h>

enum { CELLS = 1 << (SIZES_REGION_SHIFT - SIZES_CELL_SHIFT), LARGE_CELLS = 3 };

struct region {
    uint16_t cells[CELLS];
    uintptr_t tag;
};

struct sizes_directory sizes_directory;
uintptr_t sizes_place_mask;
static bool exhausted;

static COLD struct region *claim(size_t slot, uintptr_t tag)
{
    struct region *fresh = exhausted ? NULL : pages_map(sizeof *fresh);
    if (!fresh) {
        exhausted = true;
        return NULL;
    }
    SYS(madvise, fresh, sizeof *fresh, MADV_NOHUGEPAGE);
    fresh->tag = tag;
    uint16_t *other = NULL;
    if (__atomic_compare_exchange_n(&sizes_directory.cells[slot], &other, fresh->cells, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        STORE_RELEASE(sizes_directory.tags[slot], tag);
        return fresh;
    }
    pages_unmap(fresh, sizeof *fresh);
    return (struct region *)other;
}

uint16_t *sizes_search(uintptr_t key, bool create)
{
    const uintptr_t tag = sizes_tag(key);
    for (size_t probe = 0; probe < SIZES_REGIONS; probe++) {
        /* A large odd stride avoids primary clustering, since a heap's regions have consecutive slots. */
        const size_t slot = ((key >> SIZES_REGION_SHIFT) + probe * 4099) % SIZES_REGIONS;
        struct region *region = (struct region *)LOAD_ACQUIRE(sizes_directory.cells[slot]);
        if (!region && create)
            region = claim(slot, tag);
        if (!region)
            return NULL;
        if (region->tag == tag)
            return &region->cells[sizes_cell_index(key)];
    }
    fault_set(FAULT_MEMORY, "the heap spans more than 1 TiB of addresses");
    return NULL;
}

void sizes_put_large(const void *block, size_t size)
{
    sizes_put_cell(block, PLANE_SIZE, 0, SIZES_LARGE);
    for (size_t i = 0; i < LARGE_CELLS; i++)
        sizes_put_cell(block, PLANE_SIZE, 1 + i, size >> 16 * i);
}

size_t sizes_take_large(const void *block)
{
    size_t size = 0;
    for (size_t i = 0; i < LARGE_CELLS; i++)
        size |= sizes_take_cell(block, PLANE_SIZE, 1 + i) << 16 * i;
    return size;
}

void sizes_unmap_all(void)
{
    exhausted = true;
    for (size_t slot = 0; slot < SIZES_REGIONS; slot++)
        if (sizes_directory.cells[slot]) {
            pages_unmap(sizes_directory.cells[slot], sizeof(struct region));
            sizes_directory.tags[slot] = 0;
            sizes_directory.cells[slot] = NULL;
        }
}
