/* Checks that both sides measured the same calls of a hooked function. A compiler may split, merge or inline
 * it on one side only, and its figures for each call would then change although its code did not, or the
 * reverse. */
#pragma once

#include "base/error.h"
#include "model/verdict.h"

/* Returns an error if the row is a function's window that cannot be compared for that reason. */
FALLIBLE functions_check_row(const struct verdict *verdict, const struct row *row);
