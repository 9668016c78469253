/* Detects identical code folding (ICF), by which a compiler or a linker gives two functions one address. A
 * hook there would count the calls of both. */
#pragma once

#include "elf/symbols.h"

/* A function to check. */
struct merged_query {
    struct symbol symbol;
    const char *name;  /* as reports spell it */
    const char *other; /* the result: the name of a function that it was merged with, or NULL */
    struct merged_query *next, *next_at_address;
};

/* Answers a list of queries about the functions of one module. Under the lock. */
void merged_find(const struct module *module, struct merged_query *first);
