/* Columns of plain text, aligned by their width on a terminal. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

enum { TABLE_COLUMNS = 12 };

struct table {
    const char *indent;
    const char *alignment; /* 'l' or 'r' for each column */
    VECTOR(struct table_line {
        const char *colour; /* an escape sequence, or NULL */
        strings cells;
        const char *after; /* whole lines to follow this one, or NULL */
    })
    lines;
};

/* Starts a line, and adds a cell to it. */
void table_line(struct table *table, const char *colour);
void table_cell(struct table *table, const char *text);
void table_after(struct table *table, const char *text);

void table_write(const struct table *table, FILE *out);
