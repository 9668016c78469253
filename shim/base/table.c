/* Adds entries to a hash table, and rehashes it into twice as many slots when it is crowded. */
#include "base/table.h"

#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_CAPACITY = 16, OWN_PAGES_FROM = 16 << 10 /* bytes */, SPARSE_UP_TO = 1 << 12 /* slots */ };

static size_t slots_size(const struct table_layout *layout, size_t capacity)
{
    return sizeof(struct table_slots) + capacity * layout->slot_size;
}

INLINE void store(const struct table_layout *layout, void *slot, struct table_key key, uintptr_t value)
{
    if (!layout->key_of)
        ((struct table_slot *)slot)->key = key;
    if (layout->slot_size == sizeof(uint32_t))
        STORE_RELEASE(*(uint32_t *)slot, (uint32_t)value);
    else
        STORE_RELEASE(*(uintptr_t *)slot, value);
}

static void rehash(const struct table *table, const struct table_layout *layout, struct table_slots *slots)
{
    for (size_t from = 0; from <= table->slots->mask; from++) {
        const void *old = table->slots->at + from * layout->slot_size;
        const uintptr_t value = table_slot_value(layout, old);
        if (!value)
            continue;
        const struct table_key key = table_slot_key(table, layout, old, value);
        size_t to = table_home(slots, key);
        while (table_slot_value(layout, slots->at + to * layout->slot_size))
            to = (to + 1) & slots->mask;
        store(layout, slots->at + to * layout->slot_size, key, value);
    }
}

static NOINLINE bool grow(struct table *table, const struct table_layout *layout)
{
    struct table_slots *old = table->slots;
    const size_t capacity = old ? 2 * (old->mask + 1) : FIRST_CAPACITY;
    const size_t size = slots_size(layout, capacity), old_size = slots_size(layout, capacity / 2);
    struct table_slots *slots = layout->allocate        ? layout->allocate(size)
                                : size > OWN_PAGES_FROM ? pages_map(size)
                                                        : arena_alloc(size);
    if (!slots)
        return false;
    slots->mask = capacity - 1;
    slots->shift = (size_t)__builtin_clzl(slots->mask);
    if (old)
        rehash(table, layout, slots);
    STORE_RELEASE(table->slots, slots);
    if (old && layout->release)
        layout->release(old, old_size);
    else if (old && old_size > OWN_PAGES_FROM)
        SYS(madvise, old, old_size, MADV_DONTNEED); /* A reader that is still there finds them empty. */
    return true;
}

/* A second probe is a mispredicted branch, so a small table is kept at most a quarter full. A larger one is
 * kept at most half full, because its size matters more. */
static bool is_crowded(const struct table *table)
{
    return (table->slots->mask < SPARSE_UP_TO ? 4 : 2) * table->count > table->slots->mask;
}

INLINE bool set(struct table *table, const struct table_layout *layout, struct table_key key, uintptr_t value)
{
    if ((!table->slots || is_crowded(table)) && !grow(table, layout))
        return false;
    for (size_t i = table_home(table->slots, key);; i++) {
        void *slot = table->slots->at + (i & table->slots->mask) * layout->slot_size;
        const uintptr_t old = table_slot_value(layout, slot);
        const struct table_key found = old ? table_slot_key(table, layout, slot, old) : key;
        if (found.a == key.a && found.b == key.b) {
            store(layout, slot, key, value);
            table->count += !old;
            return true;
        }
    }
}

bool table_set(struct table *table, const struct table_layout *layout, struct table_key key, uintptr_t value)
{
    return set(table, layout, key, value);
}

bool table_put(struct table *table, uintptr_t a, uintptr_t b, void *value)
{
    return set(table, &table_with_keys, (struct table_key){a, b}, (uintptr_t)value);
}

void table_release(struct table *table, const struct table_layout *layout)
{
    if (table->slots)
        layout->release(table->slots, slots_size(layout, table->slots->mask + 1));
    *table = (struct table){0};
}

void table_clear(struct table *table, const struct table_layout *layout)
{
    if (table->slots)
        memset(table->slots->at, 0, (table->slots->mask + 1) * layout->slot_size);
    table->count = 0;
}
