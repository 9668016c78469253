/* The shim's hash table, with open addressing and linear probing. A key is a pair of words. There is one
 * writer at a time, and readers need no lock: one that races with the writer may miss an entry, but never
 * sees a wrong one. A zeroed table is empty. */
#pragma once

#include "base/common.h"

struct table_key {
    uintptr_t a, b;
};

struct table_slots {
    size_t mask;
    size_t shift; /* of a hash, to leave as many bits as the mask has */
    char at[];
};

struct table {
    struct table_slots *slots;
    size_t count;
};

/* How a table stores its entries. A slot starts with its value, which is 0 while the slot is empty. */
struct table_layout {
    size_t slot_size;
    /* For a compact table, whose slots hold only a 32-bit or 64-bit value: finds the key in the object that
     * the value stands for. NULL if the slots are struct table_slot. */
    struct table_key (*key_of)(const struct table *table, uintptr_t value);
    /* Where slots come from, and go when they are outgrown. NULL for memory that stays mapped, as readers
     * without the lock need. */
    void *(*allocate)(size_t size);
    void (*release)(void *slots, size_t size);
};

struct table_slot {
    uintptr_t value;
    struct table_key key;
};

static const struct table_layout table_with_keys = {.slot_size = sizeof(struct table_slot)};

INLINE uintptr_t table_slot_value(const struct table_layout *layout, const void *slot)
{
    return layout->slot_size == sizeof(uint32_t) ? LOAD_ACQUIRE(*(const uint32_t *)slot)
                                                 : LOAD_ACQUIRE(*(const uintptr_t *)slot);
}

INLINE struct table_key table_slot_key(const struct table *table, const struct table_layout *layout,
                                       const void *slot, uintptr_t value)
{
    return layout->key_of ? layout->key_of(table, value) : ((const struct table_slot *)slot)->key;
}

INLINE uint64_t table_hash(struct table_key key)
{
    return key.a * 0x9e3779b97f4a7c15 + key.b * 0xc2b2ae3d27d4eb4f;
}

INLINE size_t table_home(const struct table_slots *slots, struct table_key key)
{
    return table_hash(key) >> slots->shift;
}

/* The value of a key, or 0. With a constant layout, this compiles to a loop made for that layout. */
INLINE uintptr_t table_get(const struct table *table, const struct table_layout *layout, struct table_key key)
{
    const struct table_slots *slots = LOAD_ACQUIRE(table->slots);
    if (UNLIKELY(!slots))
        return 0;
    const size_t mask = slots->mask;
    for (size_t i = table_home(slots, key);; i++) {
        const void *slot = slots->at + (i & mask) * layout->slot_size;
        const uintptr_t value = table_slot_value(layout, slot);
        if (layout->key_of && UNLIKELY(!value))
            return 0;
        const struct table_key found = table_slot_key(table, layout, slot, value);
        if (LIKELY(found.a == key.a && found.b == key.b) || !value)
            return value;
    }
}

/* Sets the value of a key. The value must not be 0. Returns false if memory ran out. */
bool table_set(struct table *table, const struct table_layout *layout, struct table_key key, uintptr_t value);

/* Empties a table that no other thread reads, keeping its memory. */
void table_clear(struct table *table, const struct table_layout *layout);

/* Gives back the slots of a table whose layout has `release`. */
void table_release(struct table *table, const struct table_layout *layout);

/* The rest are for the usual table, which holds its keys and whose values are pointers. */

INLINE void *table_find(const struct table *table, uintptr_t a, uintptr_t b)
{
    return (void *)table_get(table, &table_with_keys, (struct table_key){a, b});
}

bool table_put(struct table *table, uintptr_t a, uintptr_t b, void *value);
