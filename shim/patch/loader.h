/* Calls back for each module that the dynamic loader loads, before its constructors run. */
#pragma once

#include "runtime/modules.h"

struct loader_watcher {
    /* Runs under the lock, and often under the loader's: it must not call dlopen or dlsym. The module may not
     * be relocated yet. One that is unloaded and loaded again is announced again. */
    void (*loaded)(struct module *module);
    struct loader_watcher *next;
};

/* Announces the modules that are loaded now, in any namespace, and from then on each new one. It leaves out
 * the shim, the loader and the vDSO. `watcher` must never be freed. Needs `patch_prepare`. Returns NULL, or a
 * static string that says why later modules cannot be seen. Under the lock. */
const char *loader_watch(struct loader_watcher *watcher);
