/* Any text as a diff and as a Rust file with tests, and each of its lines as a source path, a symbol and a
 * window's name. */
#include "load/diff.h"
#include "base/text.h"
#include "fuzz.h"
#include "load/frames/wrappers.h"
#include "load/symbols/demangle.h"
#include "model/hunks.h"
#include "model/name.h"
#include "run/same_tests/rust_tests.h"

#include <stdlib.h>
#include <string.h>

static void look_up(const struct hunks *hunks, const char *path, int64_t number)
{
    for (enum side side = 0; side < SIDES; side++) {
        const struct changed_line *line = hunks_find(hunks, side, path, number);
        REQUIRE(!line ||
                (line->number == number && text_ends(path, line->path) && !strchr(line->text, '\n')));
    }
}

static void read_as_name(const char *text)
{
    const struct name name = name_parse(text);
    REQUIRE(text_starts(name.full, name.key) && text_starts(name.key, name_path(&name)));
    REQUIRE(text_ends(name.key, name_method(&name)) && strstr(name.key, name_parameters(&name)));
    REQUIRE(name_tags(&name).count == 0 || name.key != name.full);
    REQUIRE(name_matches(&name, name.key));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    char *text = text_copy_part((const char *)data, size);
    struct hunks hunks = {.root = "/tree"};
    hunks_add(&hunks, text, "");
    REQUIRE(!rust_tests_restore(text, text));
    rust_tests_restore(text, "");
    rust_tests_restore("mod a { #[test] fn b() {} }", text);
    const char *path = "";
    for (const char *line; (line = strsep(&text, "\n"));) {
        if (text_starts(line, "--- "))
            path = line + strlen("--- ");
        if (text_starts(line, "@@ -"))
            look_up(&hunks, path, strtol(line + strlen("@@ -"), NULL, 10));
        /* A copy of its own, so that reading past its end is caught. */
        line = text_copy(line);
        read_as_name(line);
        is_library_name(demangle(line), spelling_is_rust(line));
        is_allocator_name(demangle(line));
    }
    arena_clear(&scratch);
    return 0;
}
