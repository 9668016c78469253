/* The test frameworks that --tests knows. A new one is a file in frameworks/, and a row in detection.c. */
#pragma once

#include "patch/calls.h"
#include "suites/alone.h"
#include "suites/test.h"

/* A pattern for symbols is how a mangled name starts, and after a star, a part that follows somewhere. A
 * dollar sign in place of the star matches the end of the name. */

/* A function of a framework, and what to do around its calls. Either callback may be NULL. */
struct framework_hook {
    const char *pattern;
    bool (*enter)(struct hooked_call *call, const uintptr_t *arguments);
    void (*leave)(struct hooked_call *call, const uintptr_t *result);
    bool *is_present;   /* if this is not NULL, it is set when a symbol matches */
    uintptr_t *address; /* likewise, to the function's address */
};

struct framework {
    const char *name;
    const char *marker; /* a text among the constants of the framework's code, which stripping leaves there */
    bool marker_is_weak;         /* other programs may have that text too */
    const char *library;         /* a part of the names of its shared libraries, or NULL */
    bool library_has_other_uses; /* so the marker must be in the executable */

    /* Ended by one without a pattern. The framework cannot be followed without one that has the first
     * one's `enter`. */
    const struct framework_hook *hooks;

    /* Patterns, ended by NULL, for the functions whose allocations are the framework's, and for those that
     * work for their caller. Either list may be NULL. */
    const char *const *own_functions, *const *helpers;

    void (*prepare)(void); /* is called once the hooks are in place, without the lock; or NULL */
    test_selector *select; /* NULL if the hooks can skip a test */

    /* The options that give the shard's index and the number of shards, and the variables that do. */
    const char *shard_options[2], *shard_variables[2];
};

extern INTERNAL const struct framework framework_googletest, framework_catch2_v2, framework_catch2_v3,
    framework_doctest, framework_libtest, framework_unity, framework_cmocka, framework_check, framework_glib,
    framework_boost, framework_benchmark, framework_criterion, framework_cpputest;

/* Whether a module is one of the system's libraries, or a C or C++ runtime from elsewhere. */
bool framework_is_system_library(const struct module *module);

/* Callbacks that several frameworks use. */

/* For a function beneath which the project's code for the test runs. */
bool framework_enter_body(struct hooked_call *call, const uintptr_t *arguments);
void framework_leave_body(struct hooked_call *call, const uintptr_t *result);

/* For a function that a test calls, but whose allocations are the framework's. */
bool framework_pause(struct hooked_call *call, const uintptr_t *arguments);
void framework_resume(struct hooked_call *call, const uintptr_t *result);

/* Whether the framework was built with LLVM's C++ library, whose std::string has another layout. */
extern INTERNAL bool framework_uses_libcxx;
#define FRAMEWORK_NOTE_LIBCXX(start)                          \
    {                                                         \
        start "*St3__1", .is_present = &framework_uses_libcxx \
    }

/* The text of the std::string at `address`. If `size` is not NULL, it is set to sizeof(std::string). */
const char *framework_string(uintptr_t address, size_t *size);

/* A filter option for the `tests`, which end with NULL. In their names, each of the characters `special` is
 * replaced by `wildcard`. */
const char *framework_filter(const char *start, const char *const *tests, char separator, const char *end,
                             const char *special, char wildcard);

/* The value of an option of this process, given as NAME=VALUE or NAME VALUE; "" if it has none; or NULL if it
 * is absent. Valid until main runs. */
char *framework_option(const char *name);
