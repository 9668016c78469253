/* The calls by which a program can exit, exec, map memory or install a seccomp filter without the usual
 * functions. */
#include "base/seccomp.h"
#include "base/system_call.h"
#include "hooks/mapping.h"
#include "process/ending.h"
#include "process/new_program.h"
#include "process/sandbox.h"
#include "process/startup.h"
#include "runtime/next.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The headers of Linux 4 lack it. */
#ifndef SECCOMP_FILTER_FLAG_NEW_LISTENER
#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1UL << 3)
#endif

/* An allocator may make system calls while the shim is starting, so this does not wait for the start. */
INLINE long pass_on(long number, const long at[static SECCOMP_ARGUMENTS])
{
    if (UNLIKELY(!next.syscall))
        return system_call_for_program(number, at[0], at[1], at[2], at[3], at[4], at[5]);
    return next.syscall(number, at[0], at[1], at[2], at[3], at[4], at[5]);
}

static long install_filter(long number, const long at[static SECCOMP_ARGUMENTS],
                           const struct sock_fprog *filter)
{
    startup_finish();
    const bool added = sandbox_before_filter(filter);
    const long result = pass_on(number, at);
    /* With SECCOMP_FILTER_FLAG_TSYNC, a failure returns the positive id of the thread that could not be
     * synchronised. */
    const bool is_listener = number == SYS_seccomp && (unsigned)at[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER;
    if (added && (is_listener ? result < 0 : result != 0))
        sandbox_after_failure();
    return result;
}

static long run_prctl(const long at[static SECCOMP_ARGUMENTS])
{
    if ((int)at[0] == PR_SET_SECCOMP && (int)at[1] == SECCOMP_MODE_FILTER)
        return install_filter(SYS_prctl, at, (const struct sock_fprog *)at[2]);
    if ((int)at[0] == PR_SET_SECCOMP && (int)at[1] == SECCOMP_MODE_STRICT)
        return install_filter(SYS_prctl, at, &sandbox_strict_mode);
    return pass_on(SYS_prctl, at);
}

static long run_seccomp(const long at[static SECCOMP_ARGUMENTS])
{
    if ((int)at[0] == SECCOMP_SET_MODE_FILTER)
        return install_filter(SYS_seccomp, at, (const struct sock_fprog *)at[2]);
    if ((int)at[0] == SECCOMP_SET_MODE_STRICT && (int)at[1] == 0)
        return install_filter(SYS_seccomp, at, &sandbox_strict_mode);
    return pass_on(SYS_seccomp, at);
}

static long run_execve(const char *path, char *const arguments[], char *const environment[])
{
    COMPLETE_ENVIRONMENT(environment);
    const struct launch launch = new_program_before_exec(path, false, environment);
    const long result =
        pass_on(SYS_execve, (const long[SECCOMP_ARGUMENTS]){(long)path, (long)arguments, (long)environment});
    new_program_after_exec(launch);
    return result;
}

/* SYS_exit ends one thread, and so the process if that was its only one. */
static long run_exit(long number, const long at[static SECCOMP_ARGUMENTS])
{
    if (startup_owns_state() &&
        (number == SYS_exit_group || (threads_only_one() && SYS(gettid) == SYS(getpid))))
        process_end((struct ending){.kind = END_EXIT, .number = (int)at[0]});
    return pass_on(number, at);
}

static long run_mapping(long number, const long at[static SECCOMP_ARGUMENTS], uintptr_t caller)
{
    const long result = pass_on(number, at);
    mapping_count_system_call(number, at, result, caller);
    return result;
}

/* Like libc, these read every argument that there could be, whatever the caller passed. */
#define READ_ARGUMENTS(at, first, last_named)   \
    va_list rest;                               \
    va_start(rest, last_named);                 \
    for (size_t i = first; i < LENGTH(at); i++) \
        (at)[i] = va_arg(rest, long);           \
    va_end(rest)

EXPORT long syscall(long number, ...)
{
    long at[SECCOMP_ARGUMENTS];
    READ_ARGUMENTS(at, 0, number);
    switch (number) {
    case SYS_exit:
    case SYS_exit_group:
        return run_exit(number, at);
    case SYS_execve:
        return run_execve((const char *)at[0], (char *const *)at[1], (char *const *)at[2]);
    case SYS_execveat:
        return new_program_exec_at((int)at[0], (const char *)at[1], (char *const *)at[2],
                                   (char *const *)at[3], (int)at[4]);
    case SYS_mmap:
    case SYS_mremap:
        return run_mapping(number, at, (uintptr_t)__builtin_return_address(0));
    case SYS_prctl:
        return run_prctl(at);
    case SYS_seccomp:
        return run_seccomp(at);
    default:
        return pass_on(number, at);
    }
}

EXPORT int prctl(int option, ...)
{
    long at[SECCOMP_ARGUMENTS] = {option};
    READ_ARGUMENTS(at, 1, option);
    if (option == PR_SET_SECCOMP || !next.prctl)
        return (int)run_prctl(at);
    return next.prctl(option, at[1], at[2], at[3], at[4]);
}
