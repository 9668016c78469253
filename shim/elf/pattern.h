/* Matches symbols against a user's glob, by the names that reports give them. Call these under the lock. */
#pragma once

#include "base/common.h"

struct pattern {
    const char *glob;
    const char *simplified; /* the glob without parameters and template arguments, taken literally */
    const char *word;       /* a part that every matching symbol has too, which saves most demangling */
    bool is_exact;          /* it has no wildcard */
};

/* Makes a pattern from `length` bytes of text, which it copies. Returns false if memory ran out. */
bool pattern_init(struct pattern *pattern, const char *text, size_t length);

/* If the symbol's name matches, with or without its namespaces, returns that name as reports spell it.
 * Otherwise returns NULL. The name is valid until the next call of either function below. */
const char *pattern_match(const struct pattern *pattern, const char *symbol);

/* A symbol's name as reports spell it. */
const char *pattern_spell(const char *symbol);

/* Whether a name that is already spelt that way matches. */
bool pattern_names(const struct pattern *pattern, const char *name);

/* Whether a compiler has added `suffix` to a symbol, as ".part" in lookup.part.0.cold. */
bool pattern_has_suffix(const char *symbol, const char *suffix);
