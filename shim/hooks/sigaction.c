/* The ways to set a signal's action. The real call is always made, and the shim steps back in afterwards. */
#include "base/next.h"
#include "life/life.h"
#include "life/signals.h"

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    life_prepare();
    const int result = next.sigaction(number, action, old);
    if (result == 0 && signals_are_watched(number)) {
        if (old)
            signals_disguise(number, old);
        if (action)
            signals_changed(number);
    }
    return result;
}

static sighandler_t set_handler(sighandler_t (*const *real)(int, sighandler_t), int number,
                                sighandler_t handler)
{
    life_prepare();
    struct sigaction old = {.sa_handler = (*real)(number, handler)};
    if (old.sa_handler != SIG_ERR && signals_are_watched(number)) {
        signals_disguise(number, &old);
        signals_changed(number);
    }
    return old.sa_handler;
}

#define SETTER(name, real)                                      \
    EXPORT sighandler_t name(int number, sighandler_t handler); \
    sighandler_t name(int number, sighandler_t handler)         \
    {                                                           \
        return set_handler(&next.real, number, handler);        \
    }

SETTER(signal, signal)
SETTER(bsd_signal, signal)
SETTER(ssignal, signal)
SETTER(sysv_signal, sysv_signal)
SETTER(__sysv_signal, sysv_signal) /* what `signal` means in strict ISO C */
SETTER(sigset, sigset)
