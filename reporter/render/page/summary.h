/* What the page shows before any stacks: the result, the notes, the causes or findings, and the figures of
 * each window. The functions write the JSON that script/data.js describes as Summary. */
#pragma once

#include "render/format.h"
#include "render/page/code.h"

void page_summary_of_verdict(const struct destination *destination, const struct report *report,
                             struct page_code *code);
void page_summary_of_listing(const struct destination *destination, const struct listing *listing,
                             struct page_code *code);
void page_summary_of_history(const struct destination *destination, const struct history *history);
void page_summary_of_error(const struct destination *destination, const struct error *error);
