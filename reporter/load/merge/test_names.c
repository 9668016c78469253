/* Appends to a test's name only those of its crate or folder, suite and order that its namesakes differ in.
 */
#include "load/merge/test_names.h"

#include "base/text.h"

#include <string.h>

/* Beyond this many folders, executables are told apart by their order. */
enum { FOLDERS_IN_A_LABEL = 8 };

typedef VECTOR(struct executable *) executables;

struct variety {
    struct test_place first;
    bool in_executable, in_group;
};

/* The last `count` folders of a path, joined by dots, since a slash would end the executable's name. */
static const char *last_folders(const char *path, size_t count)
{
    strings parts = text_split(path, "/");
    parts.count -= parts.count > 0;
    const size_t skipped = parts.count > count ? parts.count - count : 0;
    return text_join(&(strings){parts.at + skipped, (uint32_t)(parts.count - skipped), 0}, ".");
}

/* Labels them by their packages if `folders` is 0. Returns how many different labels that gives. */
static size_t label_by(const executables *namesakes, size_t folders)
{
    struct map seen = {0};
    size_t distinct = 0;
    EACH(each, *namesakes) {
        const struct suite *suite = (*each)->suite;
        const char *label = folders > 0      ? last_folders(suite->path, folders)
                            : suite->package ? suite->package
                                             : "";
        void **count = map_slot(&seen, label);
        distinct += !*count && *label;
        *count = (void *)((uintptr_t)*count + 1);
        /* A crate's library and its program share a name and a folder, and cargo runs them in a fixed order.
         */
        (*each)->label =
            (uintptr_t)*count == 1 ? label : text_format("%s#%ju", label, (uintmax_t)(uintptr_t)*count);
    }
    map_free(&seen);
    return distinct;
}

static void label_namesakes(const executables *namesakes)
{
    size_t best = 0, most = 0;
    for (size_t folders = 0; folders <= FOLDERS_IN_A_LABEL && most < namesakes->count; folders++) {
        const size_t distinct = label_by(namesakes, folders);
        best = distinct > most ? folders : best;
        most = distinct > most ? distinct : most;
    }
    label_by(namesakes, best);
}

const struct executable *test_names_add_executable(struct test_namer *namer, const struct suite *suite)
{
    /* The shards of one executable may have run on machines that keep it in different folders. */
    void **slot = map_slot(&namer->executables, suite->shard_count > 1 ? suite->prefix : suite->path);
    if (*slot && !text_same(((struct executable *)*slot)->suite->prefix, suite->prefix))
        slot = map_slot(&namer->executables, text_format("%s%s", suite->prefix, suite->path));
    if (!*slot) {
        *slot = NEW(struct executable, .suite = suite);
        void **list = map_slot(&namer->by_prefix, suite->prefix);
        *list = *list ? *list : NEW(executables, 0);
        PUSH(*(executables *)*list, *slot);
    }
    return *slot;
}

const char *test_names_key(const struct test_place *place)
{
    return text_format("%p %zu %zu %s%s", (const void *)place->executable, place->occurrence,
                       place->group ? strlen(place->group) : 0, place->group ? place->group : "",
                       place->plain_name);
}

void test_names_add(struct test_namer *namer, const struct test_place *place)
{
    void **slot = map_slot(&namer->variety, place->plain_name);
    struct variety *variety = *slot = *slot ? *slot : NEW(struct variety, .first = *place);
    variety->in_group |= !text_same(variety->first.group, place->group);
    variety->in_executable |= variety->first.executable != place->executable;
    if (variety->in_executable && !place->executable->label)
        label_namesakes(map_get(&namer->by_prefix, place->executable->suite->prefix));
}

const char *test_names_window(const struct test_namer *namer, const struct test_place *place)
{
    const struct variety *variety = map_get(&namer->variety, place->plain_name);
    const char *name = place->plain_name;
    if (variety->in_executable && place->executable->label)
        name = text_format("%s@%s", name, place->executable->label);
    if (variety->in_group && place->group)
        name = text_format("%s@%s", name, place->group);
    return place->occurrence > 0 ? text_format("%s#%zu", name, place->occurrence + 1) : name;
}

const char *test_names_identity(const struct test_place *place)
{
    const struct suite *suite = place->executable->suite;
    const char *end = strrchr(suite->path, '/'),
               *start = end ? memrchr(suite->path, '/', (size_t)(end - suite->path)) : NULL;
    const char *home = suite->package ? suite->package : start ? start + 1 : "";
    return text_format("%s@%.*s@%s#%zu", place->plain_name, (int)strcspn(home, "/"), home,
                       place->group ? place->group : "", place->occurrence);
}

void test_names_free(struct test_namer *namer)
{
    map_free(&namer->executables);
    map_free(&namer->by_prefix);
    map_free(&namer->variety);
}
