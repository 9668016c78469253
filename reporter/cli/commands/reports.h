/* Writes an outcome, or an error, to each output in its format. */
#pragma once

#include "base/message.h"
#include "cli/commands/commands.h"

/* Returns an error if a report would overwrite one of the inputs. Call it before any work is done. */
FALLIBLE reports_check_paths(const struct options *options);

/* Does nothing if the outcome has nothing to report. */
FALLIBLE reports_write(const struct options *options, const struct outcome *outcome);

/* Writes the error to stderr and to every output. Each file is rewritten, so that it cannot still show an
 * earlier pass. */
void reports_write_error(const struct options *options, const struct error *error);
