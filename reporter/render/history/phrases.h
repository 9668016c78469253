/* The wording that the formats of a history share. Everything returned here is plain text: see text_plain. */
#pragma once

#include "model/history.h"

/* Returns "REGRESSED", "accepted", "passed" or "not judged". */
const char *history_phrase_result(const struct history_commit *commit);

/* Returns a change of the totals, such as "+1,200", or "" if there is none. */
const char *history_phrase_change(const long double totals[SIDES]);

/* Returns why the commit was not judged, or else a line for each of the first causes of its regression. */
strings history_phrase_details(const struct history_commit *commit);

/* Returns a sentence such as "2 of 30 commits (6.7%) would have failed". */
const char *history_phrase_share(const struct history *history);
