/* The plain-text lines that explain a window, which every format for people includes. */
#pragma once

#include "model/report.h"

/* Ranges, deltas, moves and the functions that vary. Empty if there is nothing to say. */
const char *details_of_row(const struct report *report, const struct row *row, size_t top);

/* The same for a report that leads with the causes. It leaves out the functions if report_folds says so. */
const char *details_beside_causes(const struct report *report, const struct row *row, size_t top);
