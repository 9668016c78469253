/* The words for a change and for the place that it comes from, which rows and causes share. */
#pragma once

#include "model/report.h"
#include "render/table.h"

/* A function's name, shortened and safe to print. */
const char *origin_text_name(const struct function *function);

/* A count that is already text, with its unit: "+3 allocs", "24 B", "24 B held" or "24 B at the peak". */
const char *origin_text_amount(const char *count, enum axis axis);

/* A table of changes has a column for each axis, and then one for the place. */
struct change_table {
    struct table table;
    const char *root;
    bool shows[SITE_AXES];
    bool is_whole; /* the figures are totals, and so have no sign */
};

struct change_table change_table_open(const char *root);

/* Starts a line with the figures, and ends it with `place`. */
void change_table_add(struct change_table *changes, const struct cause_amounts *amounts, const char *place);

/* Adds a line under the place. */
void change_table_below(struct change_table *changes, const char *text);

/* These add lines under the place: its callers; its lines, if several moved; and what the diff did to it. */
void change_table_callers(struct change_table *changes, const call_chain *chain);
void change_table_lines(struct change_table *changes, const struct blame *blame, const line_deltas *lines);
void change_table_edits(struct change_table *changes, const struct origin *origin);

/* "function  file:line". */
const char *origin_text_place(const char *root, const struct source_frame *source, enum side side);

/* "  (changed here)", "  (function changed)" or "". */
const char *origin_text_mark(const struct origin *origin);

/* Such as "  [std::string copy]", or "" for NULL. */
const char *origin_text_operation(const char *operation);
