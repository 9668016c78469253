/* The wording of findings, which every format of `show` shares. */
#pragma once

#include "explain/profile/findings.h"

/* As JSON spells them. */
extern const char *const finding_kind_names[FINDING_KINDS];

/* What the figures show, as in "1,000 temporary blocks of at most 64 B". */
const char *finding_text(const struct finding *finding);

/* The usual cure, in whole sentences. */
const char *finding_cure(const struct finding *finding);
