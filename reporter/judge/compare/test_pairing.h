/* Decides which windows of a test are compared with which. */
#pragma once

#include "model/verdict.h"

/* Where each side has one test executable and their names differ, the key under which a window of base is
 * paired: its own, with head's executable. Otherwise the window's own key. */
struct test_renaming {
    const char *base_prefix, *head_prefix; /* or NULLs */
};
struct test_renaming tests_find_renaming(const runs sides[SIDES]);
const char *tests_paired_key(struct test_renaming renaming, const struct window *window);

/* Pairs the rows of a test whose name is qualified on one side only, because only that side has a namesake.
 */
void tests_match_identities(struct verdict *verdict);

/* Once each row has a window for every run, replaces those that do not show the test's steady cost. */
void tests_choose_windows(const struct verdict *verdict);

/* Whether a test did not follow the same tests on both sides. */
bool test_row_ran_after_others(const struct row *row);

/* Whether a test has run twice, and its second runs differ between the sides. A third may show that they are
 * steady. */
bool test_row_may_steady(const struct verdict *verdict, const struct row *row);

bool windows_allocate_alike(const struct window *a, const struct window *b);
