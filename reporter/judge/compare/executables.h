/* The rules that look at a test executable as a whole. */
#pragma once

#include "model/verdict.h"

/* An error if head has lost an executable or ended it differently, and that is not accepted. */
FALLIBLE executables_check(const struct verdict *verdict);

/* Once the rows are judged, lets those rises pass that only follow from the other tests. */
void executables_excuse(struct verdict *verdict);
