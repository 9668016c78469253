/* Shortens names and source lines, so that one long template cannot fill the screen. */
#include "render/wording/listing_places.h"

#include "base/text.h"
#include "load/frames/operation.h"
#include "load/frames/source_text.h"
#include "render/wording/phrases.h"

enum { NAME_SHOWN = 300, SOURCE_SHOWN = 160 };

const char *place_function(const struct function *function)
{
    return text_plain(text_cut(function->name, NAME_SHOWN));
}

const char *place_text(const char *source_root, struct cursor cursor, uint32_t stack)
{
    const struct source_frame *source = cursor_source(cursor);
    const char *place = phrase_place(source_root, source);
    const char *operation = operation_beneath(cursor.stack_table, stack);
    return text_format("%s%s%s%s%s", place_function(source->function), *place ? "  " : "", place,
                       operation ? "  in " : "",
                       operation ? text_plain(text_cut(operation, NAME_SHOWN)) : "");
}

const char *place_source(const char *source_root, struct cursor cursor)
{
    const struct source_frame *source = cursor_source(cursor);
    const char *text = source_line(source_root, source);
    return text ? text_format("%jd | %s", (intmax_t)source->line, text_plain(text_cut(text, SOURCE_SHOWN)))
                : NULL;
}

void listing_heading(const struct destination *destination, const char *heading)
{
    fprintf(destination->out, destination->colour ? "\n\033[1m%s\033[0m\n" : "\n%s\n", heading);
}
