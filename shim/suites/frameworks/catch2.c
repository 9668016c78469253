/* Catch2, versions 2 and 3. A test's window covers every pass through its sections and generators. */
#include "suites/framework.h"

/* RunContext::runTest returns a Totals, which has one Counts for the assertions and then one for the test
 * case. Version 2 has an int before them, and version 3.3 added `skipped`. */
enum { COUNT_PASSED, COUNT_FAILED, COUNT_FAILED_BUT_OK, COUNT_SKIPPED };

static bool counts_skips;

static uintptr_t test_case_of(struct hooked_call *call, const uintptr_t *arguments)
{
    call->data[1] = arguments[WRAPPER_RESULT_ADDRESS];
    return arguments[WRAPPER_FIRST_AFTER_RESULT + 1];
}

/* A TestCaseInfo starts with the name. Version 2's TestCase is one, and version 3's handle points to one. */
static bool start_v2(struct hooked_call *call, const uintptr_t *arguments)
{
    test_start(framework_string(test_case_of(call, arguments), NULL), NULL);
    return true;
}

static bool start_v3(struct hooked_call *call, const uintptr_t *arguments)
{
    test_start(framework_string(*(const uintptr_t *)test_case_of(call, arguments), NULL), NULL);
    return true;
}

static void finish(const uint64_t *counts)
{
    test_finish(!counts || counts[COUNT_FAILED]         ? TEST_FAILED
                : counts_skips && counts[COUNT_SKIPPED] ? TEST_SKIPPED
                                                        : TEST_PASSED);
}

static void finish_v2(struct hooked_call *call, const uintptr_t *result)
{
    finish(result ? (const uint64_t *)call->data[1] + 1 + COUNT_SKIPPED : NULL);
}

static void finish_v3(struct hooked_call *call, const uintptr_t *result)
{
    finish(result ? (const uint64_t *)call->data[1] + COUNT_SKIPPED + counts_skips : NULL);
}

/* Unless it is given a seed, version 3 draws one for its generators and for the order of the tests. */
static bool give_fixed_seed(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)arguments;
    call->is_skipped = true;
    return false;
}

#define BODY(pattern)                                                \
    {                                                                \
        pattern, framework_enter_body, .leave = framework_leave_body \
    }

/* The first may be inlined. The others are virtual, but are missing from a library with few symbols. */
#define BODIES                                                            \
    BODY("_ZN5Catch10RunContext20invokeActiveTestCaseEv"),                \
        BODY("_ZNK5Catch21TestInvokerAsFunction6invokeEv"),               \
        BODY("_ZNK5Catch12_GLOBAL__N_121TestInvokerAsFunction6invokeEv"), \
        BODY("_ZNK5Catch19TestInvokerAsMethodI*6invokeEv"),               \
        BODY("_ZNK5Catch18TestInvokerFixtureI*6invokeEv")

static const struct framework_hook hooks_v2[] = {
    {"_ZN5Catch10RunContext7runTestE", start_v2, .leave = finish_v2},
    BODIES,
    FRAMEWORK_NOTE_LIBCXX("_ZN5Catch4trim"),
    {0},
};

static const struct framework_hook hooks_v3[] = {
    {"_ZN5Catch10RunContext7runTestE", start_v3, .leave = finish_v3},
    BODIES,
    {"_ZN5Catch18generateRandomSeedE", .enter = give_fixed_seed},
    {"_ZN5Catch25throw_test_skip_exceptionEv", .is_present = &counts_skips},
    FRAMEWORK_NOTE_LIBCXX("_ZN5Catch4trim"),
    {0},
};

/* The last two match the class with which TEMPLATE_TEST_CASE registers a test for each type. */
static const char *const own_functions[] = {"_Z*N5Catch", "_ZNK5Catch", "_Z*_TEMPLATE_TEST_",
                                            "_Z*____C_A_T_C_H____T_E_M_P", NULL};

const struct framework framework_catch2_v2 = {
    .name = "Catch2 2",
    .marker = "list all/matching test cases names only",
    .library = "libCatch2",
    .hooks = hooks_v2,
    .own_functions = own_functions,
};

const struct framework framework_catch2_v3 = {
    .name = "Catch2 3",
    .marker = "list all available reporters",
    .library = "libCatch2",
    .hooks = hooks_v3,
    .own_functions = own_functions,
    .shard_options = {"--shard-index", "--shard-count"},
};
