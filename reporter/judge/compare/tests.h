/* The rules for the windows of tests. */
#pragma once

#include "model/verdict.h"

/* An error that names the tests which failed or could not be measured, unless the rules leave them out. */
FALLIBLE tests_check_run(const struct run *run, const struct rules *rules);

/* Where each side has one test executable and their names differ, the key under which a window of base is
 * paired: its own, with head's executable. Otherwise the window's own key. */
struct test_renaming {
    const char *head_prefix; /* or NULL */
};
struct test_renaming tests_find_renaming(const runs sides[SIDES]);
const char *tests_paired_key(struct test_renaming renaming, const struct window *window);

/* An error if head has no test at all of an executable that base has, and its loss is not accepted. */
FALLIBLE tests_check_executables(const struct verdict *verdict);

/* Lets a judged row of a test whose own body was edited pass, as worth a look. */
void tests_excuse_edited(struct row *row);
