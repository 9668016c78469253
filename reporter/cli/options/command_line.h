/* Parses the command line, and writes --help. */
#pragma once

#include "cli/options/options.h"

/* Reads the whole line even after a mistake, so that the mistake can be reported in the formats asked for. */
FALLIBLE command_line_parse(int argc, char **argv, struct options *options);

void command_line_write_help(FILE *out, enum subcommand subcommand);
