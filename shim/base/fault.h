/* Faults: the reasons why this process cannot be measured, or only in part. The dump carries each fault to
 * the reporter. */
#pragma once

#include "base/common.h"

enum fault {
    FAULT_OWN_MALLOC,
    FAULT_ALLOCATOR_AHEAD,
    FAULT_SANITIZER,
    FAULT_MEMORY,
    FAULT_SETTING,
    FAULT_UNCOUNTED,      /* some allocator is in use whose calls cannot be counted */
    FAULT_FIRST_HARMLESS, /* from here on, the counts are still right */
    FAULT_NO_STACKS = FAULT_FIRST_HARMLESS,
    FAULT_SIGNAL_TAKEN,
    FAULT_OWN_NEW,
    FAULT_SECCOMP,
    FAULT_KINDS
};

/* Records a fault. `detail` must live for ever; the first of each kind is kept. Safe anywhere. */
void fault_set(enum fault fault, const char *detail);

/* The detail of a fault, or NULL if it has not happened. */
const char *fault_detail(enum fault fault);

/* The name of a fault in the dump. */
const char *fault_name(enum fault fault);

/* Whether some fault makes the counts wrong. */
bool fault_invalidates_counts(void);
