/* Reads the records about test executables and their tests. */
#include "base/text.h"
#include "load/dump/records.h"

static unsigned read_state(struct fields *fields, const char *const *names, unsigned count)
{
    const char *name = field_text(fields, "state");
    for (unsigned state = 0; state < count; state++)
        if (text_same(names[state], name))
            return state;
    field_reject(fields, "state");
    return 0;
}

static const char *optional_text(struct fields *fields, const char *key)
{
    return text_copy(field_text_or_null(fields, key));
}

/* An image's first suite record describes the executable, and a later one only changes the state. */
void read_suite(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    if (!image->suite)
        image->suite = NEW(
            struct suite, .prefix = text_copy(field_text(fields, "prefix")),
            .path = text_copy(field_text(fields, "path")), .framework = optional_text(fields, "framework"),
            .package = optional_text(fields, "package"), .detail = optional_text(fields, "detail"),
            .runner = field_count(fields, "runner"), .shard_index = field_count_or(fields, "shardIndex", 0),
            .shard_count = field_count_or(fields, "shardCount", 0),
            .is_stripped = field_flag(fields, "stripped"), .is_alone = field_flag(fields, "alone"));
    if (!text_starts(image->suite->prefix, "test:") || !text_ends(image->suite->prefix, "/"))
        field_reject(fields, "prefix");
    const enum suite_state state = read_state(fields, suite_state_names, SUITE_STATES);
    image->suite->state = state;
    if (state == SUITE_HANDED_OVER || state == SUITE_NOT_HANDED_OVER)
        image->is_handed_over = state == SUITE_HANDED_OVER;
}

void read_outside(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    image->outside_id = field_count(fields, "id");
    image->outside_is_in_test = field_flag(fields, "inTest");
    /* The window counts from the start of the process, and so also has the sites that were written by now. */
    if (image->suite && image->outside_id > 0)
        parser_of(image)->early_groups = image->parts.at[0]->groups.count;
}

void read_group(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    if (image->suite)
        PUSH(image->suite->groups,
             (struct test_group){text_copy(field_text(fields, "name")), field_count(fields, "allocs"),
                                 field_count(fields, "bytes"), field_signed(fields, "netBytes")});
}

/* An older dump has no ids, and its second record of a test follows the first. */
static struct test_result *find_result(const struct suite *suite, const struct image *image, int64_t id,
                                       const char *window)
{
    if (id > 0) {
        const uintptr_t number = (uintptr_t)map_pair_get(&parser_of(image)->test_numbers, (uint64_t)id, 0);
        return number > 0 && number <= suite->tests.count ? &suite->tests.at[number - 1] : NULL;
    }
    struct test_result *last = suite->tests.count > 0 ? &suite->tests.at[suite->tests.count - 1] : NULL;
    return last && last->id == 0 && last->state == TEST_RUNNING && text_same(last->window, window) ? last
                                                                                                   : NULL;
}

/* A framework such as Check runs each test in a forked child. */
void read_test(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    const struct image *owner = image;
    while (owner && !owner->suite)
        owner = owner->parent;
    const char *window = field_text_or_null(fields, "window");
    const int64_t id = field_count_or(fields, "id", 0);
    struct suite *suite = owner ? owner->suite : NULL;
    struct test_result *result = suite ? find_result(suite, image, id, window) : NULL;
    if (!suite || (window ? !text_starts(window, suite->prefix) : !result)) {
        field_reject(fields, "window");
        return;
    }
    if (!result) {
        PUSH(suite->tests, (struct test_result){.image = image, .id = id});
        result = &suite->tests.at[suite->tests.count - 1];
        if (id > 0)
            *map_pair_slot(&parser_of(image)->test_numbers, (uint64_t)id, 0) =
                (void *)(uintptr_t)suite->tests.count;
    }
    if (window) {
        result->window = text_copy(window);
        result->group = optional_text(fields, "group");
        result->after = (uint64_t)field_count_or(fields, "after", 0);
    }
    result->state = read_state(fields, test_state_names, TEST_STATES);
    result->ending = read_ending(fields);
    result->detail = optional_text(fields, "detail");
}
