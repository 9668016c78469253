/* Plugins that have their own operator new, in a program that started with none. Only the shim's would hide
 * it, so from the first such plugin on, modules are bound as they would be without the shim. */
#pragma once

#include "runtime/modules.h"

/* Sets a fault if this is such a plugin. Call it for each module that a dlopen has loaded, from inside that
 * dlopen and under the lock. */
void plugin_operators_find(const struct module *module);

/* Then call this for each, in the same way. `opened` is the library that dlopen was called for. */
void plugin_operators_bind(const struct module *module, const struct module *opened);

/* Keeps loaded each library whose operators another has been bound to. Call it before a dlclose, without the
 * lock. */
void plugin_operators_keep_loaded(void);
