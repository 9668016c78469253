/* Which files are taken for tests, and how the tests inside a Rust file are held. */
#include "run/same_tests/rust_tests.h"
#include "run/same_tests/test_names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void the_usual_spellings_name_tests(void **state)
{
    (void)state;
    static const char *const names[] = {
        "tests/a.c",         "api_test/a.c",   "a/testdata/b.json", "parser_test.cc", "ParserTest.cpp",
        "XMLTests.cpp",      "xmltest.cpp",    "benches/a.rs",      "UNITTEST/a.c",   "test2.c",
        "microbenchmarks/a", "src/a.test.cpp", "src/tests.rs",      "latest_test.c",  "Testing/a.cxx"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!name_suggests_tests(names[i]))
            fail_msg("%s is not taken for a test", names[i]);
}

static void other_words_do_not(void **state)
{
    (void)state;
    static const char *const names[] = {"latest.c",      "src/attestation.c", "ShortestPath.cpp",
                                        "contest/a.c",   "ByteStream.cpp",    "bytestring.c",
                                        "workbench/a.c", "getlatest.c",       ".github/workflows/test.yml"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (name_suggests_tests(names[i]))
            fail_msg("%s is taken for a test", names[i]);
}

static void formatting_and_other_code_are_not_held(void **state)
{
    (void)state;
    assert_null(rust_tests_restore("fn a() {}\n#[test] fn t() { a() }",
                                   "fn b() {}\n#[test]\nfn t() {\n a() // x\n}"));
    assert_null(rust_tests_restore("#[cfg(not(test))] fn a() { 1 }", "#[cfg(not(test))] fn a() { 2 }"));
    assert_null(
        rust_tests_restore("#[cfg(any(test, unix))] fn a() { 1 }", "#[cfg(any(test, unix))] fn a() {}"));
    assert_null(rust_tests_restore("const S: &str = \"#[test] fn a() {}\";", "const S: &str = \"\";"));
}

static void a_test_module_at_the_end_is_swapped_in_place(void **state)
{
    (void)state;
    assert_string_equal(rust_tests_restore("fn a() {}\n#[cfg(test)]\nmod t {\n old\n}\n",
                                           "fn b() {}\n#[cfg(test)]\nmod t {\n new\n}\n"),
                        "fn b() {}\n#[cfg(test)]\nmod t {\n old\n}\n");
}

static void other_code_keeps_its_lines(void **state)
{
    (void)state;
    assert_string_equal(rust_tests_restore("#[cfg(all(not(miri), test))] use a::{b};\nfn f() {}",
                                           "/// New.\n#[tokio::test]\nasync fn t() {}\nfn f() {}"),
                        "\n\n\nfn f() {}\n#[cfg(all(not(miri), test))] use a::{b};\n");
    assert_string_equal(rust_tests_restore("impl A {\n#[cfg(test)]\nfn t() -> u8 { 1 }\n}\nfn f() {}\n",
                                           "impl A {\n#[cfg(test)]\nfn t() {}\n}\nfn f() {}\n"),
                        "impl A {\n\n\n#[cfg(test)] fn t() -> u8 { 1 } }\nfn f() {}\n");
}

static void a_module_that_only_tests_use_is_found(void **state)
{
    (void)state;
    static const char text[] = "mod real;\n#[cfg(test)]\npub(crate) mod mock;\n";
    assert_true(rust_tests_declare_module(text, "mock"));
    assert_false(rust_tests_declare_module(text, "real"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_spellings_name_tests),
        cmocka_unit_test(other_words_do_not),
        cmocka_unit_test(formatting_and_other_code_are_not_held),
        cmocka_unit_test(a_test_module_at_the_end_is_swapped_in_place),
        cmocka_unit_test(a_module_that_only_tests_use_is_found),
        cmocka_unit_test(other_code_keeps_its_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
