/* Hooks the project's functions that a C framework is given as pointers: tests, set-ups and teardowns. */
#pragma once

#include "suites/framework.h"

enum callback_kind { CALLBACK_SET_UP, CALLBACK_TEST, CALLBACK_TEARDOWN };

/* How one framework's callbacks become tests. */
struct callback_rules {
    /* Starts or names the test that a set-up or a test function, with this first argument, belongs to. */
    void (*identify)(enum callback_kind kind, uintptr_t function, const void *data, uintptr_t argument);

    /* Corrects the state, which is TEST_RETURNED or TEST_ABANDONED, after a callback. May be NULL. */
    enum test_state (*outcome)(enum test_state state);
};

/* Notes a function, which may be 0. Its first kind and `data` are kept. `name` is for a message, should the
 * function be a test that cannot be hooked; it must last until callbacks_hook. */
void callbacks_add(const struct callback_rules *rules, enum callback_kind kind, uintptr_t function,
                   const char *name, const void *data);

/* Hooks the functions that have been noted since the last call. It has the type of a hook's `enter`. */
bool callbacks_hook(struct hooked_call *call, const uintptr_t *arguments);

/* The name that a test has until its set-up is over, where the framework does not give it sooner. */
#define CALLBACK_UNNAMED "(set-up)"
