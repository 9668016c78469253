/* The table of commands and flags, from which both the parser and --help are made. */
#pragma once

#include "cli/options/options.h"

struct subcommand_info {
    const char *name; /* "" for the plain comparison */
    const char *usage, *summary;
    int operands; /* how many; -1 if the command decides */
    bool takes_command;
};

extern const struct subcommand_info subcommand_table[SUBCOMMANDS];

struct flag;

/* Stores a flag's value. Returns what it should have been, or NULL. */
typedef const char *flag_setter(struct options *options, const struct flag *flag, const char *value);

struct flag {
    const char *name;
    const char *value;    /* its name in the help: NULL if there is none, and in brackets if it is optional */
    unsigned subcommands; /* a bit for each that takes the flag */
    flag_setter *set;
    size_t field; /* the offset in struct options that it is stored at, for the setters that need one */
    const char *help;
};

extern const struct flag flags[];
extern const size_t flag_count;
