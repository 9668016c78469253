/* Makes a test of each function of the executable that matches a glob of --tests. Call these under the lock.
 */
#pragma once

#include "elf/symbols.h"

/* Finds the functions, and returns how many there are. `table` is set to the table that was searched, if any.
 * With `skips_main`, the function main does not count: where a framework is known, main is only its runner.
 */
size_t test_functions_find(bool skips_main, enum symbol_table *table);

/* Hooks them. `problem` is what patch_prepare returned. */
void test_functions_hook(const char *problem);
