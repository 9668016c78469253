/* A diff gives each line's number on the other side. */
#include "load/diff.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char diff[] = "diff --git a/list.c b/list.c\n"
                           "--- a/list.c\n"
                           "+++ b/list.c\n"
                           "@@ -3,3 +3,5 @@\n"
                           "-grow();\n"
                           "-old();\n"
                           "-grow();\n"
                           "+if (full) {\n"
                           "+    grow();\n"
                           "+    grow();\n"
                           "+    grow();\n"
                           "+}\n"
                           "@@ -8 +9,0 @@\n"
                           "-gone();\n";

static void expect_lines(enum side side, const int64_t *expected, size_t count)
{
    struct hunks hunks = {0};
    hunks_add(&hunks, diff, "");
    const struct changed_file *file = hunks_file(&hunks, side, "list.c");
    assert_non_null(file);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(changed_file_map_line(file, (int64_t)i + 1), expected[i]);
}

static void lines_keep_their_identity_through_shifts_and_new_indentation(void **state)
{
    (void)state;
    static const int64_t from_base[] = {1, 2, 4, 0, 5, 8, 9, 0, 10},
                         from_head[] = {1, 2, 0, 3, 5, 0, 0, 6, 7, 9};
    expect_lines(BASE, from_base, LENGTH(from_base));
    expect_lines(HEAD, from_head, LENGTH(from_head));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_keep_their_identity_through_shifts_and_new_indentation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
