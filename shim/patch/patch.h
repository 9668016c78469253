/* Redirects a function, by writing a jump over its first instructions and moving those to a page nearby.
 * No other thread may be running the function, so patch at start-up or from a `loader_watch` callback.
 * A function may be patched more than once; the latest patch runs first. */
#pragma once

#include "elf/symbols.h"

#define PATCH_IS_INDIRECT "it is an indirect function, which only picks another; name that one"

/* Loads the instruction decoder, once. Call it before any patch, after libc has started and without the lock.
 * Returns NULL, or a static string that says why nothing can be patched in this process. */
const char *patch_prepare(void);

/* Sends every call of `function` to `replacement`, which has the same type. `*original` is set first, to code
 * that does what the function did. Returns NULL, or a static string that says why the function was left
 * alone, such as "it is too short to hold a jump". Under the lock. */
const char *patch_replace(const struct symbol *function, void *replacement, void **original);

/* The same for a function of at most five integer arguments. `replacement` gets `context` as its sixth. */
const char *patch_replace_with_context(const struct symbol *function, void *replacement, void *context,
                                       void **original);

/* The same for `calls_hook`: the jump leads to `entry`, which is handed `hook` outside the argument
 * registers. */
const char *patch_wrap(const struct symbol *function, void *entry, void *hook, void **original);
