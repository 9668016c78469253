/* All that a command which judges hands to the output formats. */
#pragma once

#include "model/decision.h"
#include "model/hunks.h"

struct report {
    const struct verdict *verdict;
    struct explanation explanation;
    const char *stacks_problem;      /* why the runs that were to explain the verdict failed, or NULL */
    const struct decision *decision; /* NULL until the gate has decided; it has revised the verdict */
    strings notes;                   /* the command's own; see report_notes */

    const char *reproduce;   /* the command line, or NULL */
    const char *source_root; /* the folder that source paths are given relative to */

    /* Only `allocdiff git` fills these in. */
    const char *commits[SIDES];
    strings held_files; /* the test files that the third tree has as base has them */
    const struct hunks
        *trees; /* the diff of the two trees, which gives their sources once they are removed */
    const struct hunks *annotation_hunks; /* from the built tree to the pull request's head, or NULL */
    struct {
        const char *commit, *subject;
    } first_rise; /* what --bisect found, or NULLs */
};

/* Returns NULL if the row's window has no stacks. */
const struct blame *report_blame(const struct report *report, const struct row *row);

/* Whether the causes stand for the row's own list of functions, so that a report leaves that list out. */
bool report_folds(const struct report *report, const struct row *row);

/* The notes of the verdict, the explanation, the command and the gate, each once. */
strings report_notes(const struct report *report);
