/* Has libunwind work out the rule for an instruction from its module's .eh_frame. Call these under the lock.
 */
#pragma once

#include "runtime/modules.h"
#include "stacks/rule.h"

/* The rule for the instruction at `address`. Stores the start of its function, or 0 if that is not known. */
struct rule unwind_rules_find(const struct mapping *mapping, uintptr_t address, uintptr_t *function);

/* Whether `address` is the byte before the kernel's code for returning from a signal handler, on a processor
 * where that code has no unwind tables. If so, stores its rule. */
bool unwind_rules_find_signal_return(uintptr_t address, struct rule *rule);
