/* Demangles names as the shim does, and recognises copy constructors. */
#include "load/symbols/demangle.h"

#include "base/text.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

const char *demangle(const char *symbol)
{
    static struct spelling room;
    return text_copy(spelling_of(symbol, &room));
}

/* Whether a name such as `ns::T::T(ns::T const&)` has its own class as its last parameter. */
static bool takes_own_class(const char *name)
{
    const char *end = NULL;
    for (const char *at = name; (at = strstr(at, " const&)")); at++)
        end = at;
    for (const char *open = name; end && (open = strchr(open + 1, '(')) && open < end;) {
        const size_t length = (size_t)(end - open) - 1;
        if (strncmp(name, open + 1, length) == 0 && text_starts(name + length, "::") &&
            name + length < open && !memmem(name + length + 2, (size_t)(open - name) - length - 1, "::", 2))
            return true;
    }
    return false;
}

bool symbol_is_copy(const char *symbol)
{
    /* In the Itanium ABI, C1 to C5 are constructors, aS is operator=, and RK is a reference to const. */
    if (!symbol || !strstr(symbol, "ERK") || fnmatch("_Z*@(C[1-5]|aS)?(B*)ERK*", symbol, FNM_EXTMATCH) != 0)
        return false;
    char *name = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE);
    const bool is_copy = name && takes_own_class(name);
    free(name);
    return is_copy;
}
