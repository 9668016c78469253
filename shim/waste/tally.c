/* Keeps the rows in a list, for the dump, and in a hash table. */
#include "waste/tally.h"

#include "base/memory.h"

/* A key is too short for all five fields, so two are multiplied into it. A collision takes 64 equal bits. */
INLINE struct table_key key_for(const struct site *site, struct observation observation)
{
    return (struct table_key){(uintptr_t)site + observation.end * UINT64_C(0xa0761d6478bd642f),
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

struct tally_row *tally_find(struct tally *tally, const struct site *site, struct observation observation)
{
    struct tally_row *row = (struct tally_row *)table_get(&tally->index, &layout, key_for(site, observation));
    return LIKELY(row) ? row : add_row(tally, site, observation);
}
