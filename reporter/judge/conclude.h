/* The last step of every judgement. */
#pragma once

#include "model/verdict.h"

/* Settles each row's outcome, the counts and the result, and sorts the rows with the worst first. */
void verdict_conclude(struct verdict *verdict);
