/* Finds the symbol of each callback, since a patch needs the function's size, and runs the test around it. */
#include "suites/callbacks.h"

#include "base/memory.h"
#include "runtime/lock.h"
#include "suites/records.h"

#include <string.h>

struct callback {
    struct hook hook;
    const struct callback_rules *rules;
    enum callback_kind kind;
    uintptr_t function;
    const char *name;
    const void *data;
    const char *failure; /* why it is not hooked, or NULL */
    struct callback *next_waiting;
};

static const char no_symbol[] = "its function has no symbol";
static struct table by_address;
static struct callback *waiting;

/* A callback that a test calls is part of that test. */
static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    const struct callback *callback = (const struct callback *)call->hook;
    if (test_is_entered())
        return false;
    if (callback->kind != CALLBACK_TEARDOWN)
        callback->rules->identify(callback->kind, callback->function, callback->data, arguments[0]);
    if ((call->is_skipped = test_is_skipped())) {
        if (callback->kind == CALLBACK_TEST)
            test_finish(TEST_SKIPPED);
        return false;
    }
    test_enter();
    return true;
}

static void leave(struct hooked_call *call, const uintptr_t *result)
{
    const struct callback *callback = (const struct callback *)call->hook;
    enum test_state state = result ? TEST_RETURNED : TEST_ABANDONED;
    state = callback->rules->outcome ? callback->rules->outcome(state) : state;
    if (callback->kind == CALLBACK_TEST || state != TEST_RETURNED)
        test_finish(state);
    else
        test_leave(1);
}

static void add(void *model)
{
    struct callback *callback = arena_alloc(sizeof *callback);
    if (!callback)
        return;
    *callback = *(const struct callback *)model;
    callback->next_waiting = waiting;
    table_put(&by_address, callback->function, 0, waiting = callback);
}

void callbacks_add(const struct callback_rules *rules, enum callback_kind kind, uintptr_t function,
                   const char *name, const void *data)
{
    if (function && !table_find(&by_address, function, 0))
        lock_run(
            add,
            &(struct callback){
                {.enter = enter, .leave = leave}, rules, kind, function, name, data, .failure = no_symbol});
}

static void hook_if_waiting(const struct symbol *symbol, void *unused)
{
    (void)unused;
    struct callback *callback = table_find(&by_address, symbol->address, 0);
    if (callback && callback->failure == no_symbol)
        callback->failure = calls_hook(symbol, &callback->hook);
}

static void hook_waiting(void *unused)
{
    (void)unused;
    modules_scan();
    /* A function of the system, such as free, may serve as a teardown. Hooking it would catch every call. */
    for (const struct module *module = modules_first(); module; module = module->next)
        if (module->map && !framework_is_system_library(module))
            symbols_each(module, hook_if_waiting, NULL);
    for (; waiting; waiting = waiting->next_waiting)
        if (waiting->failure && waiting->kind == CALLBACK_TEST)
            records_write_unseen(waiting->name, waiting->failure);
}

bool callbacks_hook(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    if (waiting && !test_is_entered())
        lock_run(hook_waiting, NULL);
    return false;
}
