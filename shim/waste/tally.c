/* Keeps the rows in a list, for the dump, and in a hash table. */
#include "waste/tally.h"

#include "base/memory.h"

/* The key has room for all but the flags, which are hashed into it. */
INLINE struct table_key key_for(const struct site *site, struct observation observation)
{
    return (struct table_key){(uint64_t)observation.end << 32 | site->id,
                              ((uint64_t)observation.original << 32 | observation.successor) +
                                  observation.seen * UINT64_C(0xd6e8feb86659fd93)};
}

static struct table_key key_of(const struct table *index, uintptr_t value)
{
    (void)index;
    const struct tally_row *row = (const struct tally_row *)value;
    return key_for(row->site, row->observation);
}

static const struct table_layout layout = {.slot_size = sizeof(struct tally_row *), .key_of = key_of};

static COLD struct tally_row *add_row(struct tally *tally, const struct site *site,
                                      struct observation observation)
{
    struct tally_row *row = arena_alloc(sizeof *row);
    if (!row)
        return NULL;
    *row = (struct tally_row){site, observation, .next = tally->rows};
    STORE_RELEASE(tally->rows, row);
    table_set(&tally->index, &layout, key_for(site, observation), (uintptr_t)row);
    return row;
}

void tally_add(struct tally *tally, const struct site *site, struct observation observation, uint64_t size,
               uint64_t written, uint64_t successor_size)
{
    struct tally_row *row = (struct tally_row *)table_get(&tally->index, &layout, key_for(site, observation));
    if (UNLIKELY(!row) && !(row = add_row(tally, site, observation)))
        return;
    row->most_written = written > row->most_written ? written : row->most_written;
    row->successor_size = successor_size > row->successor_size ? successor_size : row->successor_size;
    row->figures[ROW_BYTES] += size;
    row->figures[ROW_UNWRITTEN_BYTES] += size - written;
    STORE_RELEASE(row->figures[ROW_BLOCKS], row->figures[ROW_BLOCKS] + 1);
}
