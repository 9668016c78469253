/* Numbers lines by their function and their line within it. */
#include "explain/profile/lines.h"

size_t lines_number_at(struct lines *lines, struct cursor cursor)
{
    const struct source_frame *source = cursor_source(cursor);
    void **slot = map_pair_slot(&lines->numbers, source->function->index,
                                lines->by_function ? 0 : (uint64_t)source->line);
    if (!*slot) {
        PUSH(lines->cursors, cursor);
        *slot = (void *)(uintptr_t)lines->cursors.count;
    }
    return (uintptr_t)*slot - 1;
}

size_t lines_number(struct lines *lines, uint32_t stack)
{
    return lines_number_at(lines, cursor_blamed(lines->stack_table, stack));
}

void lines_free(struct lines *lines)
{
    mem_free(lines->cursors.at);
    map_free(&lines->numbers);
}
