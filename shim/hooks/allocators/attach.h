/* Finds the allocators that the program can reach without passing through the shim's malloc, and hooks them.
 * Call these without the lock. */
#pragma once

/* Examines the modules that were loaded since the last call, before their constructors run. The first call
 * also declares the pools. Call it once libc has started: at start-up or from within dlopen. */
void allocators_attach(void);

/* Sets a fault if a module that `allocators_attach` never saw has bypassed the shim. Call it before a module
 * may be unloaded, and before an exit that runs no destructors. */
void allocators_check_unseen(void);
