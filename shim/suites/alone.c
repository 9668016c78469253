/* Starts this executable again with raw system calls, so that the dump has no record of the launch and the
 * new process is nobody's descendant. */
#include "suites/alone.h"

#include "base/memory.h"
#include "base/table.h"
#include "dump/checkpoint.h"
#include "dump/image.h"
#include "process/test_role.h"
#include "runtime/config.h"
#include "runtime/modules.h"
#include "suites/settings.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* The windows of the tests that run alone, by the hash of their names. In such a test's process, or a
 * narrowed one, only its own. */
static struct table tests;

/* This process is to leave out the tests that are not in the table. */
static bool is_narrowed;

static uint64_t hash_of(const char *name)
{
    return hash_bytes(0, name, strlen(name));
}

static size_t count_of(char *const *list)
{
    size_t count = 0;
    while (list[count])
        count++;
    return count;
}

/* The environment, less the variables whose assignments start with either text. */
static char **environment_without(const char *first, const char *second)
{
    char **copy = arena_alloc((count_of(environ) + 1) * sizeof *copy), **end = copy;
    for (char **entry = environ; copy && *entry; entry++)
        if (strncmp(*entry, first, strlen(first)) != 0 && strncmp(*entry, second, strlen(second)) != 0)
            *end++ = *entry;
    return copy;
}

static const char **copy_arguments(size_t *count, size_t test_count)
{
    *count = count_of(config.arguments);
    const char **copy = arena_alloc((*count + test_count + ALONE_SPARE_ARGUMENTS + 1) * sizeof *copy);
    return copy ? memcpy(copy, config.arguments, *count * sizeof *copy) : NULL;
}

/* `out` is the descriptor for its output, or -1 for this process's own. */
static void run_again(const char **arguments, char **environment, long out)
{
    /* The path by which it was run may be a link's, and gives the executable its name. */
    const char *executed = (const char *)getauxval(AT_EXECFN);
    const char *path =
        executed && strcmp(base_name(executed), image.name) == 0 ? executed : modules_program_path();
    const long pid = arguments && environment ? SYS(clone, SIGCHLD) : -1;
    if (pid == 0) {
        if (out >= 0)
            SYS(dup3, out, STDOUT_FILENO, 0);
        SYS(execve, path, arguments, environment);
        SYS(exit_group, EXIT_FAILURE);
    }
    while (pid > 0 && SYS(wait4, pid, NULL, 0, NULL) == -EINTR)
        continue;
}

const char *alone_ask(const char *first, const char *second)
{
    size_t count;
    const char **arguments = copy_arguments(&count, 0);
    const size_t added = second ? 2 : 1;
    const long out = arguments && count > 0 ? SYS(memfd_create, "countalloc", MFD_CLOEXEC) : -1;
    if (out < 0)
        return "";
    memmove(arguments + 1 + added, arguments + 1, (count - 1) * sizeof *arguments);
    memcpy(arguments + 1, (const char *[]){first, second}, added * sizeof *arguments);
    run_again(arguments, environment_without("LD_PRELOAD=", "COUNTALLOC_"), out);
    const long size = SYS(lseek, out, 0, SEEK_END);
    char *text = size > 0 ? arena_alloc((size_t)size + 1) : NULL;
    if (text)
        SYS(pread64, out, text, size, 0);
    SYS(close, out);
    return text ? text : "";
}

static const char *name_in(const char *window)
{
    return strchr(window, '/') ? strchr(window, '/') + 1 : window;
}

/* `names` end with NULL. */
static void run_selected(test_selector *select, const char *const *names)
{
    size_t count;
    const char **arguments = copy_arguments(&count, count_of((char *const *)names));
    if (arguments && select)
        arguments[select(arguments, count, names)] = NULL;
    /* A test may belong to another shard than a shorter list would give it. */
    run_again(arguments, environment_without("GTEST_TOTAL_SHARDS=", "GTEST_SHARD_INDEX="), -1);
}

/* Reads the test at `setting`, and those that are to run with it, and leaves `setting` at the last. The names
 * end with NULL. Returns NULL if there is no memory. */
static const char **read_tests(struct setting *setting)
{
    size_t count = 1;
    for (struct setting next = *setting; settings_next(&next) && strcmp(next.key, SETTING_WITH) == 0;)
        count++;
    const char **names = arena_alloc((count + 1) * sizeof *names);
    for (size_t i = 0; names && i < count && (i == 0 || settings_next(setting)); i++) {
        names[i] = name_in(setting->value);
        table_put(&tests, hash_of(setting->value), 0, (void *)setting->value);
    }
    return names;
}

static void run_alone(test_selector *select, const char *const *names, uint64_t number)
{
    char role[ROLE_LENGTH + 1] = "";
    text_append_number(role, sizeof role, number, 10, ROLE_LENGTH);
    test_role_pass_on(role);
    run_selected(select, names);
    test_role_pass_on(ROLE_SEARCH);
}

void alone_run_tests(test_selector *select)
{
    char digest[17] = "";
    text_append_number(digest, sizeof digest, image.command_digest, 16, 16);
    const uint64_t own_number = test_role == TEST_ROLE_ALONE ? strtoull(test_role_variable(), NULL, 10) : 0;
    uint64_t number = 0;
    bool applies = false, skips_the_rest = false;
    for (struct setting setting = {0}; settings_next(&setting);) {
        if (strcmp(setting.key, SETTING_COMMAND) == 0)
            applies = test_role == TEST_ROLE_EXECUTABLE && strcmp(setting.value, digest) == 0;
        skips_the_rest |= applies && strcmp(setting.key, SETTING_SKIP) == 0;
        const bool is_alone = strcmp(setting.key, SETTING_ALONE) == 0,
                   is_only = strcmp(setting.key, SETTING_ONLY) == 0;
        const bool is_own = is_alone && ++number == own_number;
        const char *const *names = is_own || (applies && (is_alone || is_only)) ? read_tests(&setting) : NULL;
        if (!names || !applies)
            continue;
        if (is_alone)
            run_alone(strchr(setting.value, '/') ? select : NULL, names, number);
        else if (select)
            run_selected(select, names);
        is_narrowed |= is_only;
    }
    if (skips_the_rest || (is_narrowed && select)) {
        checkpoint_end((struct ending){.kind = END_EXIT});
        SYS(exit_group, 0);
    }
}

bool alone_is_wanted(const char *window)
{
    const bool is_listed = tests.count > 0 && table_find(&tests, hash_of(window), 0);
    return is_listed == alone_skips_others();
}

bool alone_skips_others(void)
{
    return is_narrowed || test_role == TEST_ROLE_ALONE;
}
