/* Looks up the real functions behind the hooks. */
#include "runtime/next.h"

#include <dlfcn.h>

struct next next;

const char *const operator_names[OPERATORS] = {
#define X(name) #name,
    NEXT_OPERATORS(X)
#undef X
};

void *next_lookup(void *handle, const char *name)
{
    void *found = dlsym(handle, name);
    /* A successful dlsym clears the pending error and frees its message. Calling dlerror would clear it too,
     * but would allocate a formatted copy and keep that. */
    if (!found)
        (void)!dlsym(RTLD_DEFAULT, "dlsym");
    return found;
}

void next_resolve(void)
{
#define X(result, name, parameters) next.name = (__typeof__(next.name))next_lookup(RTLD_NEXT, #name);
    NEXT_FUNCTIONS(X)
#undef X
    for (size_t i = 0; i < OPERATORS; i++) {
        next.operators[i] = next_lookup(RTLD_NEXT, operator_names[i]);
        if (!next.operators[OPERATOR_Znwm])
            break;
    }
}
