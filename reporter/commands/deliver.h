/* Writes an outcome, or an error, to each output in its format. */
#pragma once

#include "commands/commands.h"

/* An error, before any work is done, if a report would overwrite one of the inputs. */
FALLIBLE deliver_check(const struct options *options);

FALLIBLE deliver_outcome(const struct options *options, const struct outcome *outcome);

/* Also says it on stderr. A file is rewritten, so that an earlier run's pass is not left in it. */
void deliver_error(const struct options *options, const struct error *error);

/* A line on stderr. */
PRINTF_LIKE(1) void tell(const char *format, ...);
