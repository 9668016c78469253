/* Checks that a Rust module's global allocator ends in one that is counted. Its own calls cannot be counted,
 * because the compiler inlines them in the crate that declares it. */
#pragma once

#include "hooks/allocators/survey.h"

/* Sets a fault if the module's allocator can reach none that is counted. Otherwise returns whether it has to
 * be watched as it runs. Under the lock. */
bool rust_needs_watching(const struct survey *survey);

/* Hooks the allocator, if it has to be watched, and sets a fault when a call of it is not counted.
 * `problem` is what patch_prepare returned. Under the lock. */
void rust_watch(const struct survey *survey, const char *problem);

/* After rust_watch, calls the allocator in a copy of the process, and sets a fault if some call is not
 * counted. Call it without the lock. */
void rust_try(const struct survey *survey);
