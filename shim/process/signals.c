/* Installs the shim's handlers, and keeps them in step with the actions that the program sets. */
#include "process/signals.h"

#include "base/fault.h"
#include "base/seccomp.h"
#include "dump/image.h"
#include "process/ending.h"
#include "process/fork.h"
#include "process/signal_windows.h"
#include "process/test_role.h"
#include "runtime/config.h"
#include "runtime/lock.h"
#include "runtime/next.h"

#include <errno.h>

static struct watch {
    int number; /* 0 if not watched */
    struct sigaction program;
} watches[10];

static struct watch *watch_for(int number)
{
    for (size_t i = 0; number > 0 && i < LENGTH(watches); i++)
        if (watches[i].number == number)
            return &watches[i];
    return NULL;
}

bool signals_are_watched(int number)
{
    return watch_for(number);
}

static void die_of(int number)
{
    const uint64_t bit = signal_bit(number);
    next.sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    SYS(tgkill, SYS(getpid), SYS(gettid), number);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &bit, NULL, sizeof bit);
}

/* The lock is never released, so that no other thread can be half way through a record when the process dies.
 */
static void checkpoint_and_die(void *number)
{
    process_end((struct ending){.kind = END_SIGNAL, .number = *(const int *)number});
    die_of(*(const int *)number);
}

static void on_default(int number, siginfo_t *info, void *context)
{
    (void)context;
    const int saved_errno = errno;
    const bool own = fork_owns_state();
    if (number == config.signal) {
        if (own)
            signal_windows_toggle(info);
    } else if (own) {
        lock_run(checkpoint_and_die, &number);
    } else {
        die_of(number);
    }
    errno = saved_errno;
}

/* A handler with SA_RESETHAND usually cleans up and raises the signal again. The kernel has just reset the
 * action to the default, so the shim's handler goes back in first. */
static void on_one_shot(int number, siginfo_t *info, void *context)
{
    const struct sigaction program = watch_for(number)->program;
    signals_changed(number);
    if (program.sa_flags & SA_SIGINFO)
        program.sa_sigaction(number, info, context);
    else
        program.sa_handler(number);
}

static bool is_own_action(const struct sigaction *action)
{
    return action->sa_sigaction == on_default || action->sa_sigaction == on_one_shot;
}

void signals_hide_own_action(int number, struct sigaction *action)
{
    const struct watch *watch = watch_for(number);
    if (watch && is_own_action(action))
        *action = watch->program;
}

bool signals_can_be_handled(void)
{
    static const long calls[] = {SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_tgkill};
    for (size_t i = 0; i < LENGTH(calls); i++)
        if (!seccomp_allows(calls[i], (const long[SECCOMP_ARGUMENTS]){0}))
            return false;
    return true;
}

static void install_own_action(struct watch *watch, bool even_if_ignored)
{
    struct sigaction action;
    if (!signals_can_be_handled() || next.sigaction(watch->number, NULL, &action) != 0 ||
        is_own_action(&action))
        return;
    watch->program = action;
    if (action.sa_handler == SIG_DFL || (even_if_ignored && action.sa_handler == SIG_IGN)) {
        action =
            (struct sigaction){.sa_sigaction = on_default, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        sigfillset(&action.sa_mask);
        next.sigaction(watch->number, &action, NULL);
    } else if (watch->number == config.signal) {
        fault_set(FAULT_SIGNAL_TAKEN, action.sa_handler == SIG_IGN ? "ignores" : "handles");
    } else if (action.sa_handler != SIG_IGN && (unsigned)action.sa_flags & SA_RESETHAND) {
        action.sa_sigaction = on_one_shot;
        action.sa_flags |= SA_SIGINFO;
        next.sigaction(watch->number, &action, NULL);
    }
}

static void follow_change(void *watch)
{
    install_own_action(watch, false);
    image_write_faults();
}

void signals_changed(int number)
{
    if (fork_owns_state())
        lock_run(follow_change, watch_for(number));
}

/* Whether this is the toggle signal, and one that has no meaning of its own, so that ignoring it is harmless.
 */
static bool is_spare_toggle(int number)
{
    return number == config.signal && (number == SIGUSR1 || number == SIGUSR2 || number >= SIGRTMIN);
}

void signals_start(void)
{
    /* Under --tests a crash is caught too: the tests before it keep their figures, and a death test's child
     * is counted up to its death. */
    enum { WITHOUT_CRASHES = 4 };
    const int numbers[LENGTH(watches)] = {config.signal, SIGINT, SIGTERM, SIGHUP, SIGABRT,
                                          SIGSEGV,       SIGBUS, SIGFPE,  SIGILL, SIGTRAP};
    const bool catches_crashes = test_role != TEST_ROLE_NONE && test_role != TEST_ROLE_TOOL;
    /* The kernel does not apply default actions to PID 1, so a handler that ends the process would change its
     * behaviour. */
    const size_t count = SYS(getpid) == 1 ? 1 : catches_crashes ? LENGTH(watches) : WITHOUT_CRASHES;
    for (size_t i = 0; i < count; i++)
        if (numbers[i] && !watch_for(numbers[i])) {
            watches[i].number = numbers[i];
            install_own_action(&watches[i], numbers[i] == config.signal);
            /* signals_before_exec left the signal ignored, so the program is shown the default action
             * instead. */
            if (config.run && is_spare_toggle(numbers[i]) && watches[i].program.sa_handler == SIG_IGN)
                watches[i].program.sa_handler = SIG_DFL;
        }
}

/* Replaces the shim's handler, if it is in place, with an action that needs none. */
static void remove_own_action(const struct watch *watch)
{
    static const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction action;
    if (signals_can_be_handled() && next.sigaction(watch->number, NULL, &action) == 0 &&
        is_own_action(&action))
        next.sigaction(watch->number, is_spare_toggle(watch->number) ? &ignore : &watch->program, NULL);
}

void signals_before_exec(void)
{
    if (is_spare_toggle(config.signal))
        remove_own_action(watch_for(config.signal));
}

void signals_remove_handlers(void)
{
    for (size_t i = 0; i < LENGTH(watches); i++)
        if (watches[i].number)
            remove_own_action(&watches[i]);
}

void signals_restore_handlers(void)
{
    for (size_t i = 0; i < LENGTH(watches); i++) {
        const bool is_toggle = watches[i].number == config.signal;
        if (!watches[i].number || (is_toggle && fault_detail(FAULT_SIGNAL_TAKEN)))
            continue;
        const struct sigaction program = watches[i].program;
        install_own_action(&watches[i], is_toggle);
        if (is_toggle)
            watches[i].program = program;
    }
}
