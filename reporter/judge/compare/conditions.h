/* The conditions under which the two sides ran, and how those differ. */
#pragma once

#include "model/verdict.h"

/* Notes how the settings and the libraries of the sides differ. */
void conditions_note_differences(struct verdict *verdict);

/* Returns the advice that is most likely to make a program's counts repeat, given how it was run. */
const char *conditions_cure(const struct run *run);

/* Returns whether both runs loaded the same modules, and all of those have build IDs. */
bool conditions_same_build(const struct run *base, const struct run *head);
