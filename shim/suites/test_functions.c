/* Hooks the test functions. A test function that another one calls is part of that test, and not a test. */
#include "suites/test_functions.h"

#include "base/memory.h"
#include "elf/pattern.h"
#include "patch/calls.h"
#include "suites/records.h"
#include "suites/settings.h"
#include "suites/test.h"

#include <string.h>

struct test_function {
    struct hook hook;
    struct test_function *next;
    struct symbol symbol; /* with the name as reports spell it */
    struct test test;
};

struct search {
    struct pattern pattern;
    struct table by_address;
};

static struct test_function *first;

static bool enter(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    struct test_function *function = (struct test_function *)call->hook;
    if (!test_start_function(&function->test, function->symbol.name))
        return false;
    if ((call->is_skipped = test_is_skipped())) {
        test_finish(TEST_SKIPPED);
        return false;
    }
    test_enter();
    return true;
}

static void leave(struct hooked_call *call, const uintptr_t *result)
{
    (void)call;
    test_finish(result ? TEST_RETURNED : TEST_ABANDONED);
}

static void add_if_matching(const struct symbol *symbol, void *arg)
{
    struct search *search = arg;
    const bool is_entry = !symbol->is_indirect && !strstr(symbol->name, ".cold");
    const char *name = is_entry ? pattern_match(&search->pattern, symbol->name) : NULL;
    if (!name || table_find(&search->by_address, symbol->address, 0))
        return;
    struct test_function *function = arena_alloc(sizeof *function);
    const char *copy = arena_copy(name, strlen(name));
    if (!function || !copy)
        return;
    *function = (struct test_function){{.enter = enter, .leave = leave}, first, .symbol = *symbol};
    function->symbol.name = copy;
    table_put(&search->by_address, symbol->address, 0, first = function);
}

size_t test_functions_find(bool skips_main, enum symbol_table *table)
{
    struct search search = {0};
    for (struct setting glob = {0}; settings_next_of(&glob, SETTING_GLOB);)
        if (!(skips_main && strcmp(glob.value, "main") == 0) &&
            pattern_init(&search.pattern, glob.value, strlen(glob.value)))
            *table = symbols_each(modules_first(), add_if_matching, &search);
    return search.by_address.count;
}

void test_functions_hook(const char *problem)
{
    for (struct test_function *function = first; function; function = function->next) {
        const char *failure = problem ? problem : calls_hook(&function->symbol, &function->hook);
        if (failure)
            records_write_unseen(function->symbol.name, failure);
    }
}
