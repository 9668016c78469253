/* The definitions that the shim's hooks hide. They are found once, early: a late dlsym would erase the
 * program's pending dlerror. */
#pragma once

#include "base/common.h"

#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <wordexp.h>

/* X(result, name, parameters) */
#define NEXT_FUNCTIONS(X)                                                  \
    X(void *, malloc, (size_t))                                            \
    X(void, free, (void *))                                                \
    X(void *, calloc, (size_t, size_t))                                    \
    X(void *, realloc, (void *, size_t))                                   \
    X(void *, aligned_alloc, (size_t, size_t))                             \
    X(void *, memalign, (size_t, size_t))                                  \
    X(int, posix_memalign, (void **, size_t, size_t))                      \
    X(void *, valloc, (size_t))                                            \
    X(void *, pvalloc, (size_t))                                           \
    X(char *, strdup, (const char *))                                      \
    X(char *, strndup, (const char *, size_t))                             \
    X(void *, mmap, (void *, size_t, int, int, int, off_t))                \
    X(void *, mremap, (void *, size_t, size_t, int, ...))                  \
    X(void *, sbrk, (intptr_t))                                            \
    X(int, brk, (void *))                                                  \
    X(void, _exit, (int))                                                  \
    X(void, quick_exit, (int))                                             \
    X(int, daemon, (int, int))                                             \
    X(int, execve, (const char *, char *const *, char *const *))           \
    X(int, execvpe, (const char *, char *const *, char *const *))          \
    X(int, fexecve, (int, char *const *, char *const *))                   \
    X(int, posix_spawn, SPAWN_PARAMETERS)                                  \
    X(int, posix_spawnp, SPAWN_PARAMETERS)                                 \
    X(int, pidfd_spawn, SPAWN_PARAMETERS)                                  \
    X(int, pidfd_spawnp, SPAWN_PARAMETERS)                                 \
    X(int, wordexp, (const char *, wordexp_t *, int))                      \
    X(pid_t, _Fork, (void))                                                \
    X(pid_t, waitpid, (pid_t, int *, int))                                 \
    X(pid_t, wait4, (pid_t, int *, int, struct rusage *))                  \
    X(int, waitid, (idtype_t, id_t, siginfo_t *, int))                     \
    X(long, syscall, (long, ...))                                          \
    X(int, prctl, (int, ...))                                              \
    X(int, clone, (int (*)(void *), void *, int, void *, ...))             \
    X(char *, getenv, (const char *))                                      \
    X(char *, secure_getenv, (const char *))                               \
    X(int, system, (const char *))                                         \
    X(FILE *, popen, (const char *, const char *))                         \
    X(int, sigaction, (int, const struct sigaction *, struct sigaction *)) \
    X(sighandler_t, signal, (int, sighandler_t))                           \
    X(sighandler_t, sysv_signal, (int, sighandler_t))                      \
    X(sighandler_t, sigset, (int, sighandler_t))                           \
    X(int, close, (int))                                                   \
    X(void, closefrom, (int))                                              \
    X(int, dlclose, (void *))                                              \
    X(void, __cxa_finalize, (void *))                                      \
    X(void, longjmp, (jmp_buf, int))                                       \
    X(void, _longjmp, (jmp_buf, int))                                      \
    X(void, siglongjmp, (jmp_buf, int))                                    \
    X(void, __longjmp_chk, (jmp_buf, int))                                 \
    X(time_t, time, (time_t *))                                            \
    X(ssize_t, getrandom, (void *, size_t, unsigned))                      \
    X(int, getentropy, (void *, size_t))

#define SPAWN_PARAMETERS                                                                                  \
    (pid_t *, const char *, const posix_spawn_file_actions_t *, const posix_spawnattr_t *, char *const *, \
     char *const *)

/* The C++ operators: X(mangled name). */
#define NEXT_OPERATORS(X)                  \
    X(_Znwm)                               \
    X(_Znam)                               \
    X(_ZnwmRKSt9nothrow_t)                 \
    X(_ZnamRKSt9nothrow_t)                 \
    X(_ZnwmSt11align_val_t)                \
    X(_ZnamSt11align_val_t)                \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t)  \
    X(_ZnamSt11align_val_tRKSt9nothrow_t)  \
    X(_ZdlPv)                              \
    X(_ZdaPv)                              \
    X(_ZdlPvm)                             \
    X(_ZdaPvm)                             \
    X(_ZdlPvRKSt9nothrow_t)                \
    X(_ZdaPvRKSt9nothrow_t)                \
    X(_ZdlPvSt11align_val_t)               \
    X(_ZdaPvSt11align_val_t)               \
    X(_ZdlPvmSt11align_val_t)              \
    X(_ZdaPvmSt11align_val_t)              \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

enum operator_id {
#define X(name) OPERATOR##name,
    NEXT_OPERATORS(X)
#undef X
        OPERATORS
};

struct next {
#define X(result, name, parameters) result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    NEXT_FUNCTIONS(X)
#undef X
    void *operators[OPERATORS]; /* all NULL in a program that starts without a C++ runtime */
};

extern INTERNAL struct next next;
extern INTERNAL const char *const operator_names[OPERATORS];

/* Fills `next`. Call it in MODE_PRIVATE. */
void next_resolve(void);

/* dlsym that leaves no error pending. */
void *next_lookup(void *handle, const char *name);
