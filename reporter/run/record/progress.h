/* Shows how far a run of tests has got, by following its dump as it grows. A terminal gets a line that is
 * rewritten, and a log gets a new line now and then. */
#pragma once

#include "base/error.h"

struct progress;

/* Says what the next runs are for: a phrase such as "run 2", or NULL. Each of them after the first is
 * expected to have as many tests as the first. */
void progress_expect(const char *purpose);

/* `side` may be NULL. `shares_terminal` says that the command's own output is shown too. */
struct progress *progress_open(const char *dump, const char *side, bool shares_terminal);

/* A tick for struct command. */
void progress_tick(void *progress);

/* Removes the line from a terminal. If the run ended in `error` while tests were running, names them in it.
 */
void progress_close(struct progress *progress, struct error *error);
