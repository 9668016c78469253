/* The matcher of function names that the shim and the reporter share, against fnmatch. */
#include "name_glob.h"

#include <fnmatch.h>
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define PICK(seed, pieces) (pieces)[(size_t)rand_r(seed) % (sizeof(pieces) / sizeof *(pieces))]

enum { TEXT_SIZE = 256 };

static void append(char text[static TEXT_SIZE], const char *piece)
{
    strncat(text, piece, TEXT_SIZE - 1 - strlen(text));
}

/* POSIX leaves a malformed set undefined, so each set here is well formed. */
static void append_set(char glob[static TEXT_SIZE], unsigned *seed)
{
    static const char *const starts[] = {"[", "[", "[!", "[^", "[]", "[!]"}, *const ends[] = {"]", "]", "-]"};
    static const char *const members[] = {"a",     "b",       "1",         "*",         "\\]",      "\\\\",
                                          "é",     "a-z",     "0-9",       "b-a",       "\\!-\\/",  "[.-.]",
                                          "[=a=]", "[.a.]-b", "[:digit:]", "[:alpha:]", "[:punct:]"};
    append(glob, PICK(seed, starts));
    for (int count = 1 + rand_r(seed) % 3; count > 0; count--)
        append(glob, PICK(seed, members));
    /* glibc misreads a hyphen between a collating symbol and the end of the set. */
    append(glob, glob[strlen(glob) - 1] == ']' ? "]" : PICK(seed, ends));
}

static void random_globs_match_as_with_fnmatch(void **state)
{
    (void)state;
    static const char *const elements[] = {"a", "b", "1", "é", "]", "-", "*", "*", "?", "\\*", "\\a", "\\["};
    static const char *const characters[] = {"a", "a", "b", "1", "]", "[", "-", "*", "\\", "!", "Z"};
    enum { ROUNDS = 200000 };
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    unsigned seed = 1;
    int matched = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char glob[TEXT_SIZE] = "", text[TEXT_SIZE] = "";
        for (int count = rand_r(&seed) % 5; count > 0; count--)
            if (rand_r(&seed) % 3 == 0)
                append_set(glob, &seed);
            else
                append(glob, PICK(&seed, elements));
        for (int count = rand_r(&seed) % 5; count > 0; count--)
            append(text, PICK(&seed, characters));
        const bool expected = fnmatch(glob, text, 0) == 0;
        if (name_glob_matches(glob, text) != expected)
            fail_msg("fnmatch says that '%s' %s '%s'", glob, expected ? "matches" : "does not match", text);
        matched += expected;
    }
    assert_in_range(matched, ROUNDS / 20, ROUNDS / 2);
}

static void each_class_has_the_characters_that_fnmatch_gives_it(void **state)
{
    (void)state;
    static const char *const globs[] = {"[[:alnum:]]", "[[:alpha:]]", "[[:blank:]]", "[[:cntrl:]]",
                                        "[[:digit:]]", "[[:graph:]]", "[[:lower:]]", "[[:print:]]",
                                        "[[:punct:]]", "[[:space:]]", "[[:upper:]]", "[[:xdigit:]]"};
    for (size_t i = 0; i < sizeof globs / sizeof *globs; i++)
        for (int character = 1; character < 0x80; character++) {
            const char text[] = {(char)character, '\0'};
            assert_int_equal(name_glob_matches(globs[i], text), fnmatch(globs[i], text, 0) == 0);
        }
}

static void a_wildcard_takes_a_character_or_a_byte(void **state)
{
    (void)state;
    assert_true(name_glob_matches("gr??e", "größe"));
    assert_true(name_glob_matches("gr????e", "größe"));
    assert_true(name_glob_matches("gr[ä-ü][[:alpha:]]e", "größe"));
    assert_false(name_glob_matches("gr[äü]?e", "größe"));
    assert_false(name_glob_matches("gr?e", "größe"));
}

static void an_open_bracket_is_literal_and_a_last_backslash_matches_nothing(void **state)
{
    (void)state;
    assert_true(name_glob_matches("*[a", "x[a"));
    assert_true(name_glob_matches("*[]", "operator[]"));
    assert_false(name_glob_matches("a\\", "a\\"));
}

static void a_pattern_may_leave_out_namespaces_or_be_a_signature(void **state)
{
    (void)state;
    assert_true(name_glob_matches_function(&(struct name_glob){"Cart::a*", "Cart::a*"}, "shop::Cart::add"));
    assert_false(name_glob_matches_function(&(struct name_glob){"art::add", "art::add"}, "shop::Cart::add"));
    assert_true(name_glob_matches_function(&(struct name_glob){"<[T]>::to_vec", ""}, "x::<[T]>::to_vec"));
    assert_true(name_glob_matches_function(&(struct name_glob){"shop::add(int)", "shop::add"}, "shop::add"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_globs_match_as_with_fnmatch),
        cmocka_unit_test(each_class_has_the_characters_that_fnmatch_gives_it),
        cmocka_unit_test(a_wildcard_takes_a_character_or_a_byte),
        cmocka_unit_test(an_open_bracket_is_literal_and_a_last_backslash_matches_nothing),
        cmocka_unit_test(a_pattern_may_leave_out_namespaces_or_be_a_signature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
