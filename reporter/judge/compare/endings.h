/* A process that failed early, or was stopped, has done less work, which must not read as fewer allocations.
 */
#pragma once

#include "model/verdict.h"

/* Refuses sides whose processes ended differently. */
FALLIBLE endings_compare(struct verdict *verdict);

/* Notes the judged windows whose processes were stopped by a signal, and refuses those that cannot be
 * trusted. */
FALLIBLE endings_check_stopped(struct verdict *verdict, bool will_update);
