/* The wording that the formats share. Everything returned here is plain text: see text_plain. */
#pragma once

#include "explain/profile/listing.h"
#include "model/report.h"

/* These return the two halves of a report's first line, such as "REGRESSED" and "1 of 6 windows". */
const char *phrase_result(const struct report *report);
const char *phrase_counts(const struct report *report);

/* "test" if all the verdict's windows are tests, or else "window". */
const char *phrase_noun(const struct report *report);

/* Returns a change, such as "12 -> 14.3  (+2.3)". */
const char *phrase_axis_result(const struct axis_result *axis_result, enum axis axis);

const char *phrase_ops(const struct row *row);

/* Returns a row's status, such as "regressed" or "worth a look: net". It is empty for a row that is not
 * notable. */
const char *phrase_status(const struct report *report, const struct row *row);

/* Which columns a table of the verdict's notable rows needs, and their headings. */
void phrase_columns(const struct report *report, bool shown[AXES]);
const char *phrase_heading(enum axis axis);

/* Returns a path relative to `root` if it lies beneath it. The caller must still pass it through text_plain.
 */
const char *phrase_path(const char *root, const char *path);

/* "file:line", or the module and offset. */
const char *phrase_place(const char *root, const struct source_frame *source);

/* The row's axes that rose, as in "allocs/op 12 -> 14.3 (+2.3)". */
const char *phrase_rises(const struct row *row);

/* Returns the verdict's notes, and adds those about time and about rebuilt libraries. The caller must still
 * pass them through text_plain. */
strings phrase_notes(const struct report *report);
