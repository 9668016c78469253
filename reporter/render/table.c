#include "render/table.h"

#include "base/text.h"

#include <string.h>

/* One very long name should not push every other line across the screen. */
enum { WIDEST_COLUMN = 72 };

void table_line(struct table *table, const char *colour)
{
    PUSH(table->lines, (struct table_line){.colour = colour});
}

void table_cell(struct table *table, const char *text)
{
    PUSH(table->lines.at[table->lines.count - 1].cells, text);
}

void table_after(struct table *table, const char *text)
{
    table->lines.at[table->lines.count - 1].after = text;
}

static void write_line(const struct table *table, const struct table_line *line, const size_t *widths,
                       FILE *out)
{
    fprintf(out, "%s%s", table->indent ? table->indent : "", line->colour ? line->colour : "");
    int owed = 0;
    for (size_t i = 0; i < line->cells.count; i++) {
        const size_t width = text_width(line->cells.at[i]);
        const int padding = widths[i] > width ? (int)(widths[i] - width) : 0;
        const bool right = i < strlen(table->alignment) && table->alignment[i] == 'r';
        owed += right ? padding : 0;
        if (width > 0) {
            fprintf(out, "%*s%s", owed, "", line->cells.at[i]);
            owed = 0;
        }
        owed += (right ? 0 : padding) + (widths[i] > 0 ? 2 : 0);
    }
    fprintf(out, "%s\n%s", line->colour ? "\033[0m" : "", line->after ? line->after : "");
}

void table_write(const struct table *table, FILE *out)
{
    size_t widths[TABLE_COLUMNS] = {0};
    EACH(line, table->lines)
        for (size_t i = 0; i < line->cells.count; i++) {
            const size_t width = text_width(line->cells.at[i]),
                         capped = width < WIDEST_COLUMN ? width : WIDEST_COLUMN;
            widths[i] = capped > widths[i] ? capped : widths[i];
        }
    EACH(line, table->lines)
        write_line(table, line, widths, out);
}
