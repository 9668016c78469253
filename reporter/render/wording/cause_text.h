/* The plain-text lines that a report leads with: its causes, and the first commit that has the rise. */
#pragma once

#include "model/report.h"
#include "render/wording/origin_text.h"

/* The first `top` causes. Empty if the report does not lead with any. */
const char *cause_text_list(const struct report *report, size_t top);

/* One cause. */
const char *cause_text_one(const struct report *report, const struct cause *cause);

/* What was seen of the cause's kind, and what to do about it, as whole sentences. Both are NULL for a fall.
 */
const char *cause_text_evidence(const struct report *report, const struct cause *cause);
const char *cause_text_cure(const struct cause *cause);

/* Adds the lines that give a cause's kind and cure, and any other new waste that it has. */
void cause_text_add_kind(struct change_table *changes, const struct report *report,
                         const struct cause *cause);

/* Such as "first rise: 1a2b3c4d5e6f  Copy the name\n". Empty without --bisect. */
const char *cause_text_first_rise(const struct report *report);
