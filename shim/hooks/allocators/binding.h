/* Modules whose calls the dynamic loader binds straight to the C library, past the shim: those loaded with
 * RTLD_DEEPBIND, and those that call __libc_malloc and its like. Call these under the lock, for a module that
 * has been relocated. */
#pragma once

#include "runtime/modules.h"

/* Whether the module was loaded with RTLD_DEEPBIND. */
bool binding_is_deep(const struct module *module);

/* Points the GOT of such a module at the shim, wherever the shim forwards to the same function. `opened` is
 * the library that dlopen was called for. This calls dlsym, so the thread must be inside that dlopen, and
 * thus hold the loader's lock already. Sets a fault if the module uses an allocator that cannot be counted.
 */
void binding_redirect_deep(const struct module *module, const struct module *opened);

/* Points a module that imports __libc_malloc or its like at the shim. */
void binding_redirect_internal_names(const struct module *module);

/* Sets a fault if one of the module's allocating calls is still bound to the C library. */
void binding_check(const struct module *module);
