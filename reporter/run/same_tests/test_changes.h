/* Splits a change into what it does to the tests, and the rest. */
#pragma once

#include "run/git/tree.h"

struct test_changes {
    strings edited; /* test files that head edits or deletes, and Rust files whose test items it changes */
    strings added;  /* test files that head adds */
    strings added_data; /* those of them that are not source code */

    /* None of these is written to its path yet. */
    struct tree held;          /* head, with the edited ones as base has them */
    struct tree without_data;  /* the same without the added data */
    struct tree without_tests; /* the same without any added one, so it has no change to any test */
};

/* `pathspecs` say which files are tests, from the folder `prefix` of a tree. If there are none, the files'
 * names decide. `path` is free for the three trees. */
FALLIBLE test_changes_find(const struct tree *base, const struct tree *head, const strings *pathspecs,
                           const char *prefix, const char *path, struct test_changes *changes);
