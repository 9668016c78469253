/* The last step of every judgement. */
#pragma once

#include "model/verdict.h"

/* Settles each row's outcome, the counts and the result, and sorts the rows with the worst first. */
void verdict_conclude(struct verdict *verdict);

/* A judgement that depends on the causes revises a copy of the first verdict, and concludes that again. The
 * copy's rows keep their indexes, so the first verdict's explanation fits it too. */
struct verdict *verdict_copy(const struct verdict *original);
void verdict_conclude_again(struct verdict *verdict);

/* Turns a regression on the axis into a rise that is only worth a look. */
void row_let_pass(struct row *row, enum axis axis);

/* Lets every rise of the row pass under any gate, and leaves the row out of the totals. Reports give `why`.
 */
void row_excuse(struct row *row, const char *why);
