/* Matches a name as it is, under any namespace, and without the glob's parameters. */
#include "load/functions/name_pattern.h"

#include "base/text.h"
#include "load/symbols/demangle.h"

#include <string.h>

struct name_pattern name_pattern_of(const char *glob)
{
    return (struct name_pattern){glob, text_format("*::%s", glob), demangle(glob)};
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *name)
{
    /* A glob such as operator[] is also taken literally. */
    return glob_matches(pattern->glob, name) || text_same(pattern->simplified, name) ||
           glob_matches(pattern->qualified, name) || text_ends(name, pattern->qualified + strlen("*"));
}

const char *name_without_scope(const char *name)
{
    for (const char *colons; (colons = strstr(name, "::"));)
        name = colons + strlen("::");
    return name;
}
