/* The command line. */
#pragma once

#include "record/steady.h"
#include "render/format.h"

enum verb { VERB_DIFF, VERB_RUN, VERB_SHOW, VERB_CHECK, VERB_AB, VERB_GIT, VERB_WINDOW, VERBS };

struct output {
    const struct format *format;
    const char *path; /* NULL for stdout */
};

struct options {
    enum verb verb;
    bool help, version;
    strings operands;
    strings sides[SIDES]; /* dumps, or for `ab` a command each */
    strings command;      /* what follows --, and then a NULL that is not counted */
    strings line;         /* the whole command line, less what says where to write */

    struct rules rules;
    bool advisory;
    strings skips;
    const char *changed;

    VECTOR(struct output) outputs;
    bool wants_flames; /* for any of them */
    int64_t top;
    enum axis weight;

    struct settings settings;
    const char *dump;
    int64_t repeat, rounds, warmups;
    const char *keep, *repository, *build;
    bool update;
    int64_t pid, ops;
    double timeout;
};

/* Reads the whole line even after a mistake, so that the mistake can be reported in the formats asked for. */
FALLIBLE options_parse(int argc, char **argv, struct options *options);

void options_write_help(FILE *out, enum verb verb);
