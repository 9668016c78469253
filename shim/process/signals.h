/* The shim's signal handlers. They replace only default actions, and the program still sees its own. */
#pragma once

#include "base/common.h"

#include <signal.h>

/* Takes over SIGINT, SIGTERM, SIGHUP and the toggle signal, and under --tests the signals of a crash. Under
 * the lock. */
void signals_start(void);

/* Whether the shim may have a handler for this signal. */
bool signals_are_watched(int number);

/* If `action` is one of the shim's own, replaces it with the one that the program set. */
void signals_hide_own_action(int number, struct sigaction *action);

/* Call it once the program has changed a watched signal's action. Takes the lock. */
void signals_changed(int number);

/* Whether the program's seccomp filters, if it has any, allow the calls that the handlers make. */
bool signals_can_be_handled(void);

/* Ignores the toggle signal, which would otherwise kill the next program if it came before that program's
 * shim had started. This and the next two need the lock. */
void signals_before_exec(void);

/* Takes all of the shim's handlers away, ahead of a filter under which they could not finish. */
void signals_remove_handlers(void);

/* Undoes either of those, after the exec or the filter has failed. */
void signals_restore_handlers(void);
