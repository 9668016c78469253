/* Implements maps with libiberty's hash table. */
#include "base/map.h"

#include <libiberty/hashtab.h>
#include <string.h>

struct entry {
    union {
        const char *text;
        uint64_t a;
    };
    uint64_t b; /* for text, its hash */
    void *value;
};

/* Entries are allocated in batches, because freeing them one by one would fragment the heap. */
struct entry_block {
    struct entry_block *older;
    uint32_t used, capacity;
    struct entry at[];
};

static struct entry *add_entry(struct map *map, const struct entry *entry)
{
    struct entry_block *block = map->entries;
    if (!block || block->used == block->capacity) {
        const uint32_t capacity = (uint32_t)(htab_elements(map->table) / 4 + 4);
        block = mem_resize(NULL, 1, sizeof *block + capacity * sizeof *entry);
        *block = (struct entry_block){map->entries, 0, capacity};
        map->entries = block;
    }
    block->at[block->used] = *entry;
    return &block->at[block->used++];
}

static hashval_t hash_text(const void *entry)
{
    return (hashval_t)((const struct entry *)entry)->b;
}

static int same_text(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->b == b->b && strcmp(a->text, b->text) == 0;
}

static hashval_t hash_pair(const void *item)
{
    const struct entry *entry = item;
    return (hashval_t)((entry->a * 0x9e3779b97f4a7c15 + entry->b * 0xc2b2ae3d27d4eb4f) >> 32);
}

static int same_pair(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->a == b->a && a->b == b->b;
}

static void **slot_for(struct map *map, const struct entry *key, htab_hash hash, htab_eq same)
{
    if (!map->table)
        map->table = htab_create_alloc(7, hash, same, NULL, mem_alloc, mem_free);
    void **slot = htab_find_slot(map->table, key, INSERT);
    if (!*slot)
        *slot = add_entry(map, key);
    return &((struct entry *)*slot)->value;
}

void *map_get(const struct map *map, const char *key)
{
    const struct entry wanted = {.text = key, .b = htab_hash_string(key)};
    const struct entry *entry = map->table ? htab_find(map->table, &wanted) : NULL;
    return entry ? entry->value : NULL;
}

void **map_slot(struct map *map, const char *key)
{
    return slot_for(map, &(struct entry){.text = key, .b = htab_hash_string(key)}, hash_text, same_text);
}

void *map_pair_get(const struct map *map, uint64_t a, uint64_t b)
{
    const struct entry *entry = map->table ? htab_find(map->table, &(struct entry){.a = a, .b = b}) : NULL;
    return entry ? entry->value : NULL;
}

void **map_pair_slot(struct map *map, uint64_t a, uint64_t b)
{
    return slot_for(map, &(struct entry){.a = a, .b = b}, hash_pair, same_pair);
}

void map_free(struct map *map)
{
    if (map->table)
        htab_delete(map->table);
    for (struct entry_block *block = map->entries, *older; block; block = older) {
        older = block->older;
        mem_free(block);
    }
    *map = (struct map){0};
}
