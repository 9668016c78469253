/* Any text as a C++ file and as a Rust file, which are outlined to find what a diff edits. */
#include "base/text.h"
#include "explain/source/outline.h"
#include "fuzz.h"

static void check_outline(const struct outline *outline)
{
    const struct token *first = outline->tokens.at, *end = first + outline->tokens.count;
    EACH(definition, outline->definitions) {
        REQUIRE(definition->name && definition->scope);
        REQUIRE(first <= definition->first && definition->first <= definition->last &&
                definition->last < end);
        REQUIRE(outline_find(outline, definition->kind, definition->first->line));
        const struct token_range words = outline_line(outline, definition->first->line);
        REQUIRE(words.first <= definition->first && definition->first < words.end);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    const char *text = text_copy(text_copy_part((const char *)data, size));
    check_outline(outline_read("input.cpp", text));
    check_outline(outline_read("input.rs", text));
    arena_clear(&scratch);
    return 0;
}
