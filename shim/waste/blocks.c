/* The index is a shadow map with several levels. Level N has a cell for each 32^N bytes of addresses, and
 * holds the blocks that are at least that large, but less than 32 times as large. So no two blocks of a level
 * start in one cell, and a block starts at most 32 cells before any address in it. Level 0 has a cell for
 * each 8 bytes, and is used only for allocators whose blocks can be that close. */
#include "waste/blocks.h"

#include "base/memory.h"
#include "count/sizes.h"

#include <string.h>

enum {
    LEVEL_BITS = 5,
    CELL_SHIFT = SIZES_CELL_SHIFT + 1, /* a pointer takes two wide cells of count/sizes.h */
    REGION_CELLS = 1 << (SIZES_REGION_SHIFT - CELL_SHIFT),
    PAGE_SIZE = 1 << PAGE_SHIFT,
    PAGES_IN_A_CHUNK = 32,
    PIN_COUNTERS = 61,
    MOST_YIELDS = 1 << 20, /* the thread that holds a pin may have jumped out of a signal handler */
};

union record {
    struct block block;
    struct copy copy;
    struct {
        char rest[offsetof(struct block, copy)];
        union record *next; /* while it is free */
    };
};

/* The header of a page of records, in place of the first. */
struct record_page {
    struct record_pool *pool;
    struct record_page *next;
};

_Static_assert(sizeof(union record) == 32, "a record for each block is most of this mode's memory");

static unsigned levels_used;
static uintptr_t lowest = UINTPTR_MAX, highest; /* bounds of the addresses of all blocks so far */
static size_t page_count;
static uint32_t pins[PIN_COUNTERS];

static COLD union record *take_from_new_page(struct record_pool *pool)
{
    if (pool->next == pool->end) {
        union record *chunk = pages_map(PAGES_IN_A_CHUNK * PAGE_SIZE);
        if (!chunk)
            return NULL;
        pool->next = chunk;
        pool->end = chunk + PAGES_IN_A_CHUNK * PAGE_SIZE / sizeof *chunk;
    }
    struct record_page *page = (struct record_page *)pool->next;
    *page = (struct record_page){pool, pool->pages};
    STORE_RELEASE(pool->pages, page);
    __atomic_add_fetch(&page_count, 1, __ATOMIC_RELAXED);
    pool->next += 2;
    return pool->next - 1;
}

INLINE union record *take(struct record_pool *pool)
{
    if (UNLIKELY(!pool->free) && LOAD_ACQUIRE(pool->returned))
        pool->free = __atomic_exchange_n(&pool->returned, NULL, __ATOMIC_ACQUIRE);
    union record *record = pool->free;
    if (UNLIKELY(!record))
        return (uintptr_t)pool->next % PAGE_SIZE ? pool->next++ : take_from_new_page(pool);
    pool->free = record->next;
    __builtin_prefetch(pool->free, 1);
    return record;
}

INLINE void give_back(union record *record, const struct record_pool *own)
{
    struct record_pool *pool = ((struct record_page *)((uintptr_t)record & -(uintptr_t)PAGE_SIZE))->pool;
    if (LIKELY(pool == own)) {
        record->next = pool->free;
        pool->free = record;
        return;
    }
    union record *first = LOAD_ACQUIRE(pool->returned);
    do
        record->next = first;
    while (!__atomic_compare_exchange_n(&pool->returned, &first, record, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED));
}

INLINE unsigned level_for(size_t size, bool is_dense)
{
    return (63 - (unsigned)__builtin_clzl(size | (is_dense ? 1 : 1 << LEVEL_BITS))) / LEVEL_BITS;
}

INLINE uintptr_t cell_number(unsigned level, uintptr_t address)
{
    return address >> (level ? level * LEVEL_BITS : 3);
}

INLINE uintptr_t key_of(unsigned level, uintptr_t number)
{
    return sizes_in_layer(number << CELL_SHIFT ^ (uintptr_t)level << 56, LAYER_BLOCK_INDEX);
}

/* NULL if the cell is not mapped, and is not to be. */
INLINE struct block **cell_at(unsigned level, uintptr_t number, bool create)
{
    const uintptr_t key = key_of(level, number);
    void *cell;
    return (struct block **)(sizes_fast_cell((const void *)key, true, &cell) ? cell
                                                                             : sizes_search(key, create));
}

/* The upper bound is rounded up, so that a growing heap seldom moves it. */
static COLD void widen_search(unsigned level, uintptr_t start, uintptr_t end)
{
    __atomic_or_fetch(&levels_used, 1U << level, __ATOMIC_RELEASE);
    for (uintptr_t old = LOAD_ACQUIRE(lowest); start < old;)
        if (__atomic_compare_exchange_n(&lowest, &old, start, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            break;
    for (uintptr_t old = LOAD_ACQUIRE(highest); end > old;)
        if (__atomic_compare_exchange_n(&highest, &old, end | 0xffff, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            break;
}

/* Whether blocks_find already looks at this level and these addresses. */
INLINE bool is_searched(unsigned level, uintptr_t start, size_t size)
{
    return LOAD_ACQUIRE(levels_used) >> level & 1 && start >= LOAD_ACQUIRE(lowest) &&
           start + size <= LOAD_ACQUIRE(highest);
}

INLINE void put_in_index(struct block *block, uintptr_t start, size_t size, bool is_dense)
{
    const unsigned level = level_for(size, is_dense);
    if (UNLIKELY(!is_searched(level, start, size)))
        widen_search(level, start, start + size);
    struct block **cell = cell_at(level, cell_number(level, start), true);
    if (LIKELY(cell))
        STORE_RELEASE(*cell, block);
}

INLINE struct block *start_record(union record *record, const char *start, size_t size)
{
    struct block *block = &record->block;
    block->start = start;
    block->size_low = (uint32_t)size;
    block->size_high = (uint16_t)(size >> 32);
    block->flags = 0;
    block->is_filled = block->is_member = block->is_appended = block->is_movable = false;
    block->site = 0;
    block->copy = NULL;
    return block;
}

static NOINLINE struct block *add_slowly(struct record_pool *pool, const char *start, size_t size,
                                         bool is_dense)
{
    union record *record = take(pool);
    if (UNLIKELY(!record))
        return NULL;
    put_in_index(start_record(record, start, size), (uintptr_t)start, size, is_dense);
    return &record->block;
}

/* Finds the cell of the usual block, which is of level 1, without a call. */
INLINE bool find_usual_cell(const char *start, size_t size, bool is_dense, struct block ***cell)
{
    void *found;
    if (UNLIKELY(is_dense || size >= 1 << 2 * LEVEL_BITS ||
                 !sizes_fast_cell((const void *)key_of(1, cell_number(1, (uintptr_t)start)), true, &found)))
        return false;
    *cell = found;
    return true;
}

struct block *blocks_add(struct record_pool *pool, const char *start, size_t size, bool is_dense)
{
    struct block **cell;
    if (UNLIKELY(!pool->free || !is_searched(1, (uintptr_t)start, size) ||
                 !find_usual_cell(start, size, is_dense, &cell)))
        return add_slowly(pool, start, size, is_dense);
    struct block *block = start_record(take(pool), start, size);
    STORE_RELEASE(*cell, block);
    return block;
}

static uint32_t *pins_of(const struct block *block)
{
    return &pins[(uintptr_t)block / sizeof *block % PIN_COUNTERS];
}

/* Returns the block. */
static NOINLINE struct block *wait_for_pins(struct block *block)
{
    /* Pairs with blocks_pin: either that sees the new generation, or this sees its pin. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (size_t i = 0; LOAD_ACQUIRE(*pins_of(block)) > 0 && i < MOST_YIELDS; i++)
        SYS(sched_yield);
    return block;
}

INLINE struct block *remove_from(struct block **cell, const char *start)
{
    struct block *block = *cell;
    if (UNLIKELY(!block || block->start != start))
        return NULL;
    STORE_RELEASE(*cell, NULL);
    STORE_RELEASE(block->generation, block->generation + 1);
    return UNLIKELY(block->flags & BLOCK_IS_ORIGINAL) ? wait_for_pins(block) : block;
}

static NOINLINE struct block *remove_slowly(const char *start, size_t size, bool is_dense)
{
    const unsigned level = level_for(size, is_dense);
    struct block **cell = cell_at(level, cell_number(level, (uintptr_t)start), false);
    return cell ? remove_from(cell, start) : NULL;
}

struct block *blocks_remove(const char *start, size_t size, bool is_dense)
{
    struct block **cell;
    return find_usual_cell(start, size, is_dense, &cell) ? remove_from(cell, start)
                                                         : remove_slowly(start, size, is_dense);
}

void blocks_restore(struct block *block, bool is_dense)
{
    STORE_RELEASE(block->generation, block->generation - 1);
    put_in_index(block, (uintptr_t)block->start, block_size(block), is_dense);
}

void blocks_release(struct block *block, struct record_pool *blocks, struct record_pool *copies)
{
    STORE_RELEASE(block->start, NULL);
    if (block->copy)
        give_back((union record *)block->copy, copies);
    give_back((union record *)block, blocks);
}

struct copy *blocks_new_copy(struct record_pool *pool)
{
    return (struct copy *)take(pool);
}

/* The last block that starts at or before `address`, in the `count` cells that end with cell `last`. Those
 * must be in one region. */
INLINE struct block *last_started(unsigned level, uintptr_t last, size_t count, uintptr_t address)
{
    struct block **cell = cell_at(level, last, false);
    for (struct block **first = cell ? cell - count : NULL; cell != first; cell--) {
        struct block *block = LOAD_ACQUIRE(*cell);
        if (block && (uintptr_t)LOAD_ACQUIRE(block->start) - 1 < address)
            return block;
    }
    return NULL;
}

INLINE struct block *find_in_level(unsigned level, uintptr_t address)
{
    const uintptr_t last = cell_number(level, address);
    const size_t count = 1 + (level ? 1 << LEVEL_BITS : 4), in_region = last % REGION_CELLS + 1;
    struct block *block = last_started(level, last, count < in_region ? count : in_region, address);
    if (UNLIKELY(count > in_region) && !block && last >= in_region)
        block = last_started(level, last - in_region, count - in_region, address);
    const size_t offset = block ? address - (uintptr_t)LOAD_ACQUIRE(block->start) : 0;
    return block && (offset < block_size(block) || offset == 0) ? block : NULL;
}

INLINE bool can_be_address(uintptr_t word)
{
    return word >= LOAD_ACQUIRE(lowest) && word <= LOAD_ACQUIRE(highest);
}

struct block *blocks_find(uintptr_t address)
{
    struct block *block = NULL;
    for (unsigned levels = can_be_address(address) ? LOAD_ACQUIRE(levels_used) : 0; levels && !block;
         levels &= levels - 1)
        block = find_in_level((unsigned)__builtin_ctz(levels), address);
    return block;
}

/* A region of the three lowest levels stands for at most 128 MB of addresses. */
bool blocks_are_near(uintptr_t word)
{
    for (unsigned level = 0; level < 3 && can_be_address(word); level++)
        if (cell_at(level, cell_number(level, word), false))
            return true;
    return false;
}

bool blocks_pin(const struct copy *copy)
{
    __atomic_add_fetch(pins_of(copy->original), 1, __ATOMIC_SEQ_CST);
    const bool is_live = __atomic_load_n(&copy->original->generation, __ATOMIC_SEQ_CST) == copy->generation;
    if (!is_live)
        blocks_unpin(copy);
    return is_live;
}

void blocks_unpin(const struct copy *copy)
{
    __atomic_sub_fetch(pins_of(copy->original), 1, __ATOMIC_RELEASE);
}

/* A record that is being freed is out of the index, and so is that of a block whose heap was destroyed as a
 * whole, once another block has its address. */
void blocks_each(const struct record_pool *pool, void (*visit)(struct block *))
{
    for (const struct record_page *page = LOAD_ACQUIRE(pool->pages); page; page = page->next)
        for (size_t i = 1; i < PAGE_SIZE / sizeof(union record); i++) {
            struct block *block = &((union record *)page)[i].block;
            if (blocks_find((uintptr_t)LOAD_ACQUIRE(block->start)) == block)
                visit(block);
        }
}

size_t blocks_upper_bound(void)
{
    return LOAD_ACQUIRE(page_count) * (PAGE_SIZE / sizeof(union record));
}

void blocks_reset(void)
{
    memset(pins, 0, sizeof pins);
}
