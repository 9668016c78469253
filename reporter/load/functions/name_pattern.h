/* A glob for the names of functions, which may leave out namespaces. The shim matches by the same rule. */
#pragma once

#include <stdbool.h>

struct name_pattern {
    const char *glob, *qualified, *simplified;
};

struct name_pattern name_pattern_of(const char *glob);
bool name_pattern_matches(const struct name_pattern *pattern, const char *name);

/* What follows the last `::` of a name. */
const char *name_without_scope(const char *name);
