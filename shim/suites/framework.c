/* What the hooks of several frameworks share. */
#include "suites/framework.h"

#include "base/memory.h"
#include "process/startup.h"
#include "runtime/config.h"
#include "windows/one_thread.h"

#include <string.h>

bool framework_uses_libcxx;

bool framework_is_system_library(const struct module *module)
{
    static const char *const starts[] = {"libc.", "libstdc++.", "libc++",    "libgcc_s.",     "libm.",
                                         "ld-",   "libglib-",   "libunwind", "libcountalloc", "linux-vdso"};
    bool is_system = text_starts_with(module->path, "/lib") || text_starts_with(module->path, "/usr/lib");
    for (size_t i = 0; i < LENGTH(starts); i++)
        is_system |= text_starts_with(base_name(module->path), starts[i]);
    return is_system && !module->is_program;
}

bool framework_enter_body(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    if (test_is_entered() || !test_is_running() || (call->is_skipped = test_is_skipped()))
        return false;
    test_enter();
    return true;
}

void framework_leave_body(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
    test_leave(1);
}

bool framework_pause(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    struct thread *thread = current_thread();
    if (thread)
        one_thread_pause(thread);
    return thread;
}

void framework_resume(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
    one_thread_resume(current_thread());
}

const char *framework_string(uintptr_t address, size_t *size)
{
    const uintptr_t *words = (const uintptr_t *)address;
    /* In libc++, the lowest bit says that the text is on the heap. A short text follows its length's byte. */
    const char *text = !framework_uses_libcxx ? (const char *)words[0]
                       : words[0] & 1         ? (const char *)words[2]
                                              : (const char *)address + 1;
    /* libstdc++ has the length after the pointer, and its old ABI has only the pointer. */
    if (size)
        *size = (framework_uses_libcxx ? 3 : words[1] == strlen(text) ? 4 : 1) * sizeof *words;
    return text;
}

const char *framework_filter(const char *start, const char *const *tests, char separator, const char *end,
                             const char *special, char wildcard)
{
    size_t size = strlen(start) + strlen(end) + 1;
    for (const char *const *test = tests; *test; test++)
        size += strlen(*test) + 1;
    char *filter = arena_alloc(size), *at = filter ? stpcpy(filter, start) : NULL;
    if (!at)
        return start;
    for (const char *const *test = tests; *test; test++) {
        if (test > tests)
            *at++ = separator;
        for (const char *letter = *test; *letter; letter++)
            *at++ = (char)(strchr(special, *letter) ? wildcard : *letter);
    }
    stpcpy(at, end);
    return filter;
}

char *framework_option(const char *name)
{
    char *value = NULL;
    const size_t length = strlen(name);
    for (char **argument = config.arguments; *argument; argument++) {
        char *rest = strncmp(*argument, name, length) == 0 ? *argument + length : NULL;
        if (rest && *rest == '=')
            value = rest + 1;
        else if (rest && !*rest)
            value = argument[1] ? argument[1] : rest;
    }
    return value;
}
