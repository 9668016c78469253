/* Finds the tests that a change renamed or moved, for when base's version of them cannot be run. */
#pragma once

#include "model/hunks.h"

/* `names` are the windows of the tests that only base has, and of those that only head has. Returns a map
 * from head's name of a test to base's. `test_hunks` is the diff of the test files. */
struct map renames_find(const strings names[SIDES], const struct hunks *test_hunks);
