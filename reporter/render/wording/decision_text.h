/* The words for what the gate decided, which every format shares. All that is returned is plain text. */
#pragma once

#include "model/report.h"

/* What follows the result on the first line: the counts, and then the kind of rise, such as "a leak",
 * "waste (duplicate)" or "a trade-off, with no waste". */
const char *decision_text_headline(const struct report *report);

/* The second line, without its newline: the change of all the windows together, and that of the worst. It is
 * empty unless there are several windows, and one rose. */
const char *decision_text_totals(const struct report *report);

/* The sentence that says why a cause does not fail, where a reader would expect it to; or NULL. */
const char *decision_text_outcome(const struct report *report, const struct cause *cause);

/* A line for each value that accepted something, with its commit. */
const char *decision_text_accepted(const struct report *report);

/* The sentence that says where to paste the accept lines. */
const char *decision_text_how(const struct report *report);

/* The accept lines, each with its newline; or "" if nothing fails. Of those that name windows, it gives
 * `top`. */
const char *decision_text_lines(const struct report *report, size_t top);

/* That sentence and those lines together, which end a report; or "" if nothing fails. */
const char *decision_text_ending(const struct report *report, size_t top);
