/* What the page leads with: the causes of a verdict, or the findings of a listing. Both become the JSON that
 * script/data.js describes as Advice. */
#pragma once

#include "base/json.h"
#include "explain/profile/listing.h"
#include "model/report.h"
#include "render/page/code.h"

json_t *page_causes(const struct report *report, struct page_code *code);
json_t *page_findings(const struct listing *listing, struct page_code *code);

/* Returns the amounts, as a list of texts, that the causes leave of their windows' change. */
json_t *page_rest(const struct report *report);

/* The weight that shows a change on an axis. */
enum weight page_weight_of(enum axis axis);
