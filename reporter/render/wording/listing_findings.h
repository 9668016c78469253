/* The wording of findings, which every format of `show` shares. */
#pragma once

#include "explain/profile/listing.h"
#include "render/format.h"
#include "render/wording/waste_text.h"

/* What was seen, as a sentence that names the original of a copy. It is not made plain. */
const char *finding_evidence(const struct listing *listing, const struct finding *finding);

/* Writes the first findings as text, and a line that sums up the rest. */
void findings_write(const struct destination *destination, const struct listing *listing);
