/* Columns of plain text, aligned by their width on a terminal. */
#pragma once

#include "base/text.h"

enum { TABLE_COLUMNS = 12 };

/* It copies the text that it is given. Set the first two fields. */
struct table {
    const char *indent;
    const char *alignment; /* 'l' or 'r' for each column */
    size_t line_count;

    struct writer pieces; /* each a kind, a string and its terminator */
    size_t column, widths[TABLE_COLUMNS];
};

/* Starts a line. `colour` is an escape sequence, or NULL. */
void table_line(struct table *table, const char *colour);

void table_cell(struct table *table, const char *text);

/* Adds whole lines, which are not aligned. */
void table_after(struct table *table, const char *text);

/* Writes the table, and frees it. */
void table_write(struct table *table, FILE *out);
