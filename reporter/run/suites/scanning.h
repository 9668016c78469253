/* Picks names out of the frameworks' listings, and out of the source text of tests. Any text may be given. */
#pragma once

#include "base/memory.h"

/* A place in a source file. */
struct test_source {
    const char *path;    /* within the repository */
    const char *modules; /* the Rust modules of that file which hold it, as in "outer::inner::" */
    const char *text;    /* from there to the end of the file */
};

/* A copy with an underscore for each dash, as cargo names executables and modules. */
const char *scan_underscored(const char *text);

/* The lines of a text, with their spaces. */
strings scan_lines(const char *text);

/* Each piece of XML text that follows `opening` and runs up to `closing`, with its entities replaced. */
strings scan_xml(const char *text, const char *opening, char closing);

/* If `source` starts with a call of a macro whose name contains `word`, returns what follows the parenthesis.
 * Otherwise returns NULL. */
const char *scan_macro(const char *source, const char *word);

/* If `source` starts with this identifier, returns what follows it. Otherwise, or if `source` is NULL,
 * returns NULL. Spaces before and after it are passed over. */
const char *scan_identifier(const char *source, const char *identifier, size_t length);

/* Whether a macro such as TEST_CASE("name") or SCENARIO("name") defines the test at that place. */
bool scan_defines_quoted(const struct test_source *place, const char *executable, const char *test);
