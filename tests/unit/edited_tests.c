/* Which tests a diff is taken to have edited, in the source of each framework. */
#include "base/text.h"
#include "load/diff.h"
#include "load/merge/tests.h"
#include "run/suites/edited.h"
#include "run/suites/scanning.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* The lines of a source with a sign before each, and with another text in place of each @. */
static const char *side_of(const char *source, char sign, const char *replacement, size_t *count)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    const strings lines = scan_lines(source);
    EACH(line, lines) {
        const char *mark = strchrnul(*line, '@');
        fprintf(out, "%c%.*s%s%s\n", sign, (int)(mark - *line), *line, *mark ? replacement : "",
                *mark ? mark + 1 : "");
    }
    *count = lines.count;
    return writer_close(&writer);
}

/* `names` are windows without "test:", with a bar between each two. Returns those whose tests are edited when
 * a statement is added at each @ of the source. */
static const char *edited(const char *framework, const char *path, const char *source, const char *names)
{
    size_t count;
    const char *base = side_of(source, '-', "", &count), *head = side_of(source, '+', "more();", &count);
    struct hunks hunks = {.root = "/tree"};
    hunks_add(&hunks,
              text_format("diff --git a/%s b/%s\n--- a/%s\n+++ b/%s\n@@ -1,%zu +1,%zu @@\n%s%s", path, path,
                          path, path, count, count, base, head),
              "");
    struct run run = {0};
    const strings tests = text_split(names, "|");
    EACH(test, tests) {
        const char *name = text_format("test:%s", *test);
        const struct suite *suite = NEW(
            struct suite, .prefix = text_copy_part(name, test_prefix_length(name)), .framework = framework);
        PUSH(run.windows, NEW(struct window, .test = NEW(struct test, name, .suite = suite)));
    }
    edited_mark_tests(&run, &hunks);
    strings found = {0};
    EACH(window, run.windows)
        if ((*window)->test->is_edited)
            PUSH(found, (*window)->test->window + strlen("test:"));
    return text_join(&found, "|");
}

static void googletest_finds_every_instance_of_an_edited_test(void **state)
{
    (void)state;
    assert_string_equal(
        edited("GoogleTest", "a.cc",
               "TEST(A, One) { @ }\nTEST(A, OneMore) { }\nTEST(B, One) { /* @ */ }\n"
               "TEST_P(P,\n  Each) { if (x) { } @ }\nTYPED_TEST(T, Each) { @ }\nvoid helper() { @ }",
               "x/A.One|x/A.OneMore|x/B.One|x/Some/P.Each/0|x/T/int.Each|x/A.helper"),
        "x/A.One|x/Some/P.Each/0|x/T/int.Each");
}

static void quoted_names_are_found_in_suites_scenarios_and_templates(void **state)
{
    (void)state;
    assert_string_equal(
        edited("doctest", "a.cpp",
               "TEST_SUITE(\"s\") {\nTEST_CASE(\"say \\\"a\\\"\" \" b\") { @ }\nTEST_CASE(\"say\") { }\n}\n"
               "SCENARIO(\"buy\", \"[tag]\") { @ }\nTEST_CASE_TEMPLATE(\"sum\", T, int) { @ }",
               "x/say \"a\" b|x/say|x/s|x/Scenario: buy|x/sum<int>|x/summary"),
        "x/say \"a\" b|x/Scenario: buy|x/sum<int>");
}

static void a_rust_test_is_told_from_its_namesakes(void **state)
{
    (void)state;
    assert_string_equal(
        edited("libtest", "src/json/mod.rs",
               "fn parse() { @ }\n#[cfg(test)]\nmod tests {\n#[test]\nfn parse() { }\n"
               "#[test]\n#[should_panic]\nfn write() { @ }\nmod inner { #[test] fn write() { } }\n}",
               "x/json::tests::parse|x/json::tests::write|x/json::tests::inner::write|x/tests::write"),
        "x/json::tests::write");
    assert_string_equal(
        edited("libtest", "tests/read-all.rs", "#[test] fn one() { @ }", "read_all/one|other/one"),
        "read_all/one");
}

static void test_functions_are_found_behind_their_macros(void **state)
{
    (void)state;
    assert_string_equal(
        edited(NULL, "a.cpp",
               "START_TEST(test_a) { @ } END_TEST\nSTART_TEST(test_b) { } END_TEST\n"
               "BOOST_AUTO_TEST_SUITE(s)\nBOOST_AUTO_TEST_CASE(c) { @ }\nstatic void test_d(void) { @ }",
               "x/test_a_fn|x/test_b_fn|x/s::c::test_method|x/s::e::test_method|x/test_d"),
        "x/test_a_fn|x/s::c::test_method|x/test_d");
}

static void the_code_under_test_is_not_taken_for_a_test_of_its_name(void **state)
{
    (void)state;
    const char *names = "x/tests::parse|x/tests::print";
    assert_string_equal(
        edited(NULL, "a.cpp", "void parse() { @ }\nnamespace lib { void print() { @ } }", names), "");
    assert_string_equal(
        edited(NULL, "a.cpp", "namespace tests { void parse() { @ } }\nvoid tests::print() { @ }", names),
        names);
}

static void a_main_function_excuses_only_its_own_program(void **state)
{
    (void)state;
    const char *source = "int main(void) { @ }";
    assert_string_equal(edited(NULL, "tests/copy.c", source, "test_copy/main|test_load/main"),
                        "test_copy/main");
    assert_string_equal(edited(NULL, "src/tool.c", source, "test_load/main"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(googletest_finds_every_instance_of_an_edited_test),
        cmocka_unit_test(quoted_names_are_found_in_suites_scenarios_and_templates),
        cmocka_unit_test(a_rust_test_is_told_from_its_namesakes),
        cmocka_unit_test(test_functions_are_found_behind_their_macros),
        cmocka_unit_test(the_code_under_test_is_not_taken_for_a_test_of_its_name),
        cmocka_unit_test(a_main_function_excuses_only_its_own_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
