/* Redirects a module's calls of other modules' functions, by rewriting its global offset table (GOT). */
#pragma once

#include "runtime/modules.h"

/* Calls choose(name, arg) for each GOT slot or initialised pointer that holds a symbol's address, bound yet
 * or not, and stores the result there unless it is NULL. The module must have been relocated. Returns false
 * if some slot could not be made writable. */
bool got_redirect(const struct module *module, void *(*choose)(const char *name, void *arg), void *arg);
