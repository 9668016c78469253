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

/* An image's first suite record describes the executable, and a later one only changes the state. */
void read_suite(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    if (!image->suite)
        image->suite = NEW(struct suite, .prefix = text_copy(field_text(fields, "prefix")),
                           .path = text_copy(field_text(fields, "path")),
                           .framework = text_copy(field_text_or_null(fields, "framework")),
                           .runner = field_count(fields, "runner"));
    if (!text_starts(image->suite->prefix, "test:") || !text_ends(image->suite->prefix, "/"))
        field_reject(fields, "prefix");
    const enum suite_state state = read_state(fields, suite_state_names, SUITE_STATES);
    image->suite->state = state;
    if (state == SUITE_HANDED_OVER || state == SUITE_NOT_HANDED_OVER)
        image->is_handed_over = state == SUITE_HANDED_OVER;
}

/* A framework such as Check runs each test in a forked child. */
void read_test(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)dump;
    const struct image *owner = image;
    while (owner && !owner->suite)
        owner = owner->parent;
    const char *window = field_text(fields, "window");
    if (!owner || !text_starts(window, owner->suite->prefix)) {
        field_reject(fields, "window");
        return;
    }
    struct suite *suite = owner->suite;
    struct test_result *last = suite->tests.count > 0 ? &suite->tests.at[suite->tests.count - 1] : NULL;
    if (!last || last->state != TEST_RUNNING || !text_same(last->window, window)) {
        PUSH(suite->tests, (struct test_result){.window = text_copy(window)});
        last = &suite->tests.at[suite->tests.count - 1];
    }
    last->state = read_state(fields, test_state_names, TEST_STATES);
    last->ending = read_ending(fields);
    last->detail = text_copy(field_text_or_null(fields, "detail"));
}
