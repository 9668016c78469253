/* Unloading a library. dlopen is left alone: a wrapper would lose the caller's RUNPATH. */
#include "base/lock.h"
#include "base/modules.h"
#include "base/next.h"
#include "life/life.h"

#include <dlfcn.h>

static void bracket(void *begins)
{
    modules_closing(*(const bool *)begins);
}

/* A library that comes and goes is still part of the build. */
EXPORT int dlclose(void *library)
{
    life_start();
    lock_run(bracket, &(bool){true});
    const int result = next.dlclose(library);
    lock_run(bracket, &(bool){false});
    return result;
}
