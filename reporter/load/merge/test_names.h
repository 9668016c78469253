/* Tells apart the tests that have one name: by their executable's crate or folder, by their suite, or by
 * their order. A name that is unique stays as it is. */
#pragma once

#include "model/dump.h"

/* One executable file, which may have been started several times. */
struct executable {
    const struct suite *suite; /* its first start */
    const char *label; /* tells it from the other executables of its name; NULL until that is needed */
};

/* A zeroed one is empty. */
struct test_namer {
    struct map executables; /* by path */
    struct map by_prefix;   /* lists of those */
    struct map variety;     /* by the plain name: in what its tests differ */
};

/* Everything that a test may be told apart by. */
struct test_place {
    const char *plain_name;
    const struct executable *executable;
    const char *group; /* or NULL */
    size_t occurrence; /* from 0, among the tests of one start that are otherwise alike */
};

/* Adds an executable if it is new. Add all of them before any test. */
const struct executable *test_names_add_executable(struct test_namer *namer, const struct suite *suite);

/* A key that differs for any two tests of a run. */
const char *test_names_key(const struct test_place *place);

/* Adds a test. Once all have been added, the second gives its window's name, as in "test:api/smoke@parser".
 */
void test_names_add(struct test_namer *namer, const struct test_place *place);
const char *test_names_window(const struct test_namer *namer, const struct test_place *place);

/* As in struct test. */
const char *test_names_identity(const struct test_place *place);

void test_names_free(struct test_namer *namer);
