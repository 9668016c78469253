/* Checks the shards that the frameworks name, and the numbers of dumps. */
#include "judge/compare/shards.h"

#include "base/text.h"

#include <string.h>

/* The shards of one executable in one run. */
struct shards {
    const struct suite *first;
    struct map indexes;
    int64_t present;
};

typedef VECTOR(struct shards *) shard_list;

static shard_list find_shards(const struct run *run)
{
    shard_list list = {0};
    struct map by_prefix = {0};
    EACH(image, run->images) {
        const struct suite *suite = (*image)->suite;
        if (!suite || suite->shard_count <= 1 || suite->is_alone)
            continue;
        void **slot = map_slot(&by_prefix, suite->prefix);
        if (!*slot) {
            *slot = NEW(struct shards, .first = suite);
            PUSH(list, *slot);
        }
        struct shards *shards = *slot;
        void **index = map_pair_slot(&shards->indexes, (uint64_t)suite->shard_index, 0);
        shards->present += !*index;
        *index = shards;
    }
    map_free(&by_prefix);
    return list;
}

/* A CI job may compare one shard of head with the same shard of base. */
static bool has_same_single_shard(const shard_list *other, const struct shards *shards)
{
    EACH(each, *other)
        if (shards->present == 1 && (*each)->present == 1 &&
            (*each)->first->shard_index == shards->first->shard_index &&
            (*each)->first->shard_count == shards->first->shard_count)
            return true;
    return false;
}

static struct error *check_side(const struct run *run, const struct run *other)
{
    const shard_list own = find_shards(run), others = other ? find_shards(other) : (shard_list){0};
    EACH(each, own) {
        const struct shards *shards = *each;
        int64_t missing = 0;
        while (map_pair_get(&shards->indexes, (uint64_t)missing, 0))
            missing++;
        if (missing < shards->first->shard_count && !has_same_single_shard(&others, shards))
            return error_new("%s: shard %jd of %s's %jd is missing, counting from 0; put the dumps of all "
                             "shards in one folder",
                             run->path, (intmax_t)missing, basename(shards->first->path),
                             (intmax_t)shards->first->shard_count);
    }
    return NULL;
}

/* A runner may divide the tests itself, and then only the number of dumps shows that a part is missing. */
static struct error *check_dump_counts(const struct run *fewer, const struct run *more)
{
    struct map present = {0};
    EACH(window, fewer->windows)
        *map_slot(&present, (*window)->name.key) = *window;
    const struct window *missing = NULL;
    EACH(window, more->windows)
        missing = !missing && (*window)->test && !map_get(&present, (*window)->name.key) ? *window : missing;
    map_free(&present);
    return missing
               ? error_new(
                     "%s has %u dump%s where %s has %u, and lacks %s, so a shard may be missing; record both "
                     "sides in as many shards",
                     fewer->path, fewer->dumps.count, plural(fewer->dumps.count), more->path,
                     more->dumps.count, missing->name.key)
               : NULL;
}

struct error *shards_check(const struct verdict *verdict)
{
    const struct run *head = verdict->runs[HEAD].at[0],
                     *base = verdict->runs[BASE].count > 0 ? verdict->runs[BASE].at[0] : NULL;
    TRY(check_side(head, base));
    if (!base || !base->has_tests)
        return NULL;
    TRY(check_side(base, head));
    if (base->dumps.count == head->dumps.count || find_shards(base).count + find_shards(head).count > 0)
        return NULL;
    return base->dumps.count < head->dumps.count ? check_dump_counts(base, head)
                                                 : check_dump_counts(head, base);
}
