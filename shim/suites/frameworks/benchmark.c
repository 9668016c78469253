/* Google Benchmark. A benchmark's window covers its loop, whose iterations are the window's ops. The runner
 * tries one iteration first, and then more until enough time has passed. That first round is given a fixed
 * number instead, and is the only one that is measured. */
#include "base/table.h"
#include "process/startup.h"
#include "runtime/lock.h"
#include "suites/bookkeeping.h"
#include "suites/framework.h"
#include "suites/outside.h"

#include <string.h>

enum { FIXED_ITERATIONS = 16 };

/* The start of benchmark::State. */
struct state {
    uint64_t total_iterations, batch_leftover, max_iterations;
};

static struct {
    char name[TEST_NAME_SIZE]; /* the last that the runner has spelled, which it does before each round */
    struct table measured;     /* by the hash of the name */
    bool has_begun, is_measured, is_skipped;
} current;

static bool keep_result_address(struct hooked_call *call, const uintptr_t *arguments)
{
    call->data[1] = arguments[WRAPPER_RESULT_ADDRESS];
    return true;
}

/* The runner also spells a name to report it, so this ends a round as well. */
static void name_spelled(struct hooked_call *call, const uintptr_t *result)
{
    if (!result)
        return;
    if (test_is_running())
        test_finish(current.is_skipped ? TEST_SKIPPED : TEST_PASSED);
    current.name[0] = '\0';
    text_append(current.name, sizeof current.name, framework_string(call->data[1], NULL));
    current.has_begun = current.is_measured = current.is_skipped = false;
}

/* What happens between the rounds depends on how many there are, so the executable's window ends here. */
static void join_round(void *arg)
{
    struct state *state = arg;
    const uint64_t hash = hash_bytes(0, current.name, strlen(current.name));
    if (!current.has_begun) {
        outside_end(tls.thread);
        current.has_begun = true;
        current.is_measured =
            !table_find(&current.measured, hash, 0) && table_put(&current.measured, hash, 0, &current);
        if (current.is_measured)
            test_start(current.name, NULL);
    }
    if (current.is_measured && state->max_iterations == 1 && !strstr(current.name, "/iterations:"))
        state->max_iterations = FIXED_ITERATIONS;
}

static bool keep_state(struct hooked_call *call, const uintptr_t *arguments)
{
    call->data[1] = arguments[0];
    return true;
}

/* Each of the benchmark's threads has a State for each round. */
static void state_constructed(struct hooked_call *call, const uintptr_t *result)
{
    if (result && current_thread())
        lock_run(join_round, (void *)call->data[1]);
    outside_update_thread();
}

static void loop_started(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
    if (current.is_measured)
        test_enter();
}

static bool finishing_loop(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call;
    if (current.is_measured)
        test_leave(((const struct state *)arguments[0])->max_iterations);
    return false;
}

static bool note_skip(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    current.is_skipped = true;
    return false;
}

static bool registering(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    bookkeeping_note_registration();
    return false;
}

static const struct framework_hook hooks[] = {
    {"_ZNK9benchmark13BenchmarkName3str", keep_result_address, .leave = name_spelled},
    {"_ZN9benchmark5StateC", keep_state, .leave = state_constructed},
    {"_ZN9benchmark5State16StartKeepRunningEv", .leave = loop_started},
    {"_ZN9benchmark5State17FinishKeepRunningEv", .enter = finishing_loop},
    {"_ZN9benchmark5State*SkipWith", .enter = note_skip},
    {"_ZN9benchmark8internal25RegisterBenchmarkInternal", .enter = registering},
    FRAMEWORK_NOTE_LIBCXX("_ZN9benchmark22RunSpecifiedBenchmarks"),
    {0},
};

static size_t select_test(const char **arguments, size_t count, const char *const *tests)
{
    arguments[count] = framework_filter("--benchmark_filter=^(", tests, '|', ")$", "\\^$|()[]{}*+?", '.');
    return count + 1;
}

const struct framework framework_benchmark = {
    .name = "Google Benchmark",
    .marker = "benchmark_list_tests",
    .library = "libbenchmark",
    .hooks = hooks,
    .own_functions = (const char *const[]){"_Z*N9benchmark", "_ZNK9benchmark", NULL},
    .select = select_test,
};
