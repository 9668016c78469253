/* Wraps dlclose. dlopen is not wrapped, because a wrapper would lose the caller's RUNPATH. */
#include "hooks/allocators/attach.h"
#include "hooks/allocators/plugin_operators.h"
#include "process/startup.h"
#include "runtime/lock.h"
#include "runtime/modules.h"
#include "runtime/next.h"

#include <dlfcn.h>

static void note_closing(void *begins)
{
    modules_closing(*(const bool *)begins);
}

/* Records the loaded modules first, so that the dump also lists a library that was unloaded. */
EXPORT int dlclose(void *library)
{
    startup_finish();
    allocators_check_unseen();
    plugin_operators_keep_loaded();
    lock_run(note_closing, &(bool){true});
    const int result = next.dlclose(library);
    lock_run(note_closing, &(bool){false});
    return result;
}
