/* The wording of waste, which findings and causes share. */
#pragma once

#include "model/waste.h"

/* What was seen, as a sentence. `original` says where a copy's original was allocated, as in
 * "parse_list (src/parse.cpp:41)", and may be NULL. */
const char *waste_evidence(const struct waste *waste, const char *original);

/* What to do about it, as a sentence. */
const char *waste_cure(const struct waste *waste);

/* The sentence that says how far the evidence goes. */
extern const char waste_caveat[];
