/* Window names, function names, and which functions are wrappers. */
#include "base/text.h"
#include "load/frames/wrappers.h"
#include "load/symbols/demangle.h"
#include "model/name.h"

#include <setjmp.h>

#include <cmocka.h>

static bool is_wrapper_name(const char *name, bool is_rust)
{
    return is_library_name(name, is_rust) || is_allocator_name(name);
}

static void name_splits_into_path_parameters_and_tags(void **state)
{
    (void)state;
    const struct name name = name_parse("json/parse(size: 4, in: a/b) [io][hot]");
    const strings tags = name_tags(&name);
    assert_string_equal(name.key, "json/parse(size: 4, in: a/b)");
    assert_string_equal(name_path(&name), "json/parse");
    assert_string_equal(name_parameters(&name), "size: 4, in: a/b");
    assert_string_equal(name_method(&name), "parse(size: 4, in: a/b)");
    assert_string_equal(text_join(&tags, "|"), "io|hot");
}

static void brackets_are_tags_only_after_a_space_at_the_end(void **state)
{
    (void)state;
    assert_string_equal(name_parse("at[3]").key, "at[3]");
    assert_string_equal(name_parse("at[3] [a] [b]").key, "at[3]");
    assert_string_equal(name_parse("f(x: [1]) end").key, "f(x: [1]) end");
    assert_string_equal(name_parse("[only]").key, "[only]");
}

static void demangling_drops_what_a_rebuild_may_change(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"parse.constprop.0", "parse"},
        {"parse.part.0.cold", "parse"},
        {"fopen@@GLIBC_2.2.5", "fopen"},
        {"_ZN4YAML7Scanner15ScanPlainScalarEv.cold", "YAML::Scanner::ScanPlainScalar"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
        {"_Z4nameB5cxx11v", "name"},
        {"_ZN12_GLOBAL__N_14loadEv", "load"},
        {"_ZZ4mainENKUlvE0_clEv", "main::{lambda}::operator()"},
        {"_ZZNK1A1fEiENKUlvE_clEv", "A::f::{lambda}::operator()"},
        {"_ZN1AlsIiEERS_T_", "A::operator<<"},
        {"_ZN1AptEv", "A::operator->"},
        {"_Znwm", "operator new"},
        {"ns::make<std::pair<int, int> >", "ns::make"},
        {"_ZN3app5parse17h0123456789abcdefE.llvm.42", "app::parse"},
        {"_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "app::main::{closure}"},
        {"_ZN47_$LT$app..Doc$u20$as$u20$core..clone..Clone$GT$5clone17h0123456789abcdefE",
         "<app::Doc as core::clone::Clone>::clone"},
        {"_RINvCs1234_3app5parsemEB2_", "app::parse"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(demangle(cases[i][0]), cases[i][1]);
}

static void standard_libraries_and_malloc_wrappers_are_skipped(void **state)
{
    (void)state;
    static const char *const wrappers[] = {"xmalloc",
                                           "g_malloc0",
                                           "my_strdup",
                                           "zmalloc_usable",
                                           "std::vector::push_back",
                                           "operator new[]",
                                           "alloc::raw_vec::finish_grow",
                                           "<alloc::string::String as core::clone::Clone>::clone",
                                           "<T as alloc::string::ToString>::to_string",
                                           "<[T]>::to_vec"};
    static const char *const own[] = {"parse",
                                      "allocate",
                                      "dedup",
                                      "malloc_stats_print",
                                      "stdio_open",
                                      "app::alloc::node",
                                      "<app::Doc as core::clone::Clone>::clone",
                                      "<app::Doc>::new"};
    for (size_t i = 0; i < LENGTH(wrappers); i++)
        if (!is_wrapper_name(wrappers[i], true))
            fail_msg("%s should be a wrapper", wrappers[i]);
    for (size_t i = 0; i < LENGTH(own); i++)
        if (is_wrapper_name(own[i], true))
            fail_msg("%s should not be a wrapper", own[i]);
}

static bool is_wrapper_symbol(const char *symbol)
{
    return is_wrapper_name(demangle(symbol), spelling_is_rust(symbol));
}

static void namespaces_named_like_rust_crates_are_the_programs_own(void **state)
{
    (void)state;
    assert_false(is_wrapper_symbol("_ZN4core5parseEv"));
    assert_false(is_wrapper_symbol("alloc::Pool::grow"));
    assert_true(is_wrapper_symbol("_ZN4core5parse17h0123456789abcdefE"));
    assert_true(is_wrapper_symbol("_RINvCs1234_5alloc4growmEB2_"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(name_splits_into_path_parameters_and_tags),
        cmocka_unit_test(brackets_are_tags_only_after_a_space_at_the_end),
        cmocka_unit_test(demangling_drops_what_a_rebuild_may_change),
        cmocka_unit_test(standard_libraries_and_malloc_wrappers_are_skipped),
        cmocka_unit_test(namespaces_named_like_rust_crates_are_the_programs_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
