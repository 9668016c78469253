/* Loads a shared library for the shim's own use, without the dynamic loader's knowledge.
 *
 * dlopen would change what the program allocates. glibc allocates its tables for _dl_find_object during the
 * first two dlopen calls of a process, and sizes each thread's TLS vector by the number of loaded modules. */
#pragma once

#include "elf/loaded.h"

/* Maps and relocates the library with this soname, from LD_LIBRARY_PATH, ldconfig's cache or the C library's
 * folder. Its own definitions bind first, and every other symbol is what import(name) returns, which may be
 * NULL. Its dependencies are not loaded, its constructors do not run, and it cannot use thread-local
 * variables or be unwound through. Returns a module for `loaded_find_symbol`, which is in no list of modules,
 * or NULL. It needs only `config_load` to have run, and may be called under the lock. */
const struct module *private_library_load(const char *soname, void *(*import)(const char *name));

/* The `import` for a library that needs only the C library. It calls dlsym, so use it in MODE_PRIVATE and
 * without the lock. */
void *private_library_from_libc(const char *name);
