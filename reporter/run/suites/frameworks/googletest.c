/* GoogleTest. A test's window covers its fixture's constructor, SetUp, TearDown and destructor. */
#include "base/text.h"
#include "run/suites/framework.h"
#include "run/suites/scanning.h"

#include <stdlib.h>
#include <string.h>

/* The base class's constructor copies the flags, and so the filter. The window lies just inside it. */
static const struct boundary boundaries[] = {
    {"before", "_ZN7testing4TestC2Ev"},
    {"around", "_ZN7testing4Test3RunEv"},
    {"after", "_ZN7testing4TestD2Ev"},
    /* A death test reads /proc/PID/stat, which allocates more for a longer pid. */
    {"pause", "_ZN7testing8internal14GetThreadCountEv"},
    /* In the style "threadsafe" it runs the program again, whose start-up grows with the whole suite. */
    {"pause", "_ZN7testing8internal13ExecDeathTest10AssumeRoleEv"},
    /* These write a line's number as text, which gets longer when tests are added above it. */
    {"pause", "_ZN7testing8internal15LogWithLocation"},
    {"pause", "_ZN7testing8internal18FormatFileLocation"},
    {0},
};

static enum purpose purpose(const struct invocation *invocation)
{
    return arguments_find(&invocation->arguments,
                          "--gtest_list_tests --help -h -? --gtest_internal_run_death_test")
               ? PURPOSE_QUERY
               : PURPOSE_TESTS;
}

/* A flag's value, or else its variable's. */
static const char *flag_value(const struct invocation *invocation, const char *flag, const char *variable)
{
    const struct argument *argument = arguments_find(&invocation->arguments, flag);
    return !argument ? getenv(variable) : argument->value ? argument->value : "1";
}

static long number_of(const char *text, long absent)
{
    return text ? strtol(text, NULL, 10) : absent;
}

/* gtest_discover_tests starts the executable once for each test, with the test's name as the filter. */
static const char *only_test(const struct invocation *invocation)
{
    const char *filter = flag_value(invocation, "--gtest_filter", "GTEST_FILTER");
    const bool is_name = filter && strchr(filter, '.') && !strpbrk(filter, "*?:-");
    return is_name && !getenv("GTEST_TOTAL_SHARDS") &&
                   !arguments_find(&invocation->arguments, "--gtest_flagfile")
               ? filter
               : NULL;
}

static strings listing_arguments(const struct invocation *invocation)
{
    strings words = arguments_without(&invocation->arguments, "--gtest_output");
    PUSH(words, "--gtest_list_tests");
    return words;
}

static bool is_disabled(const char *name)
{
    return text_starts(name, "DISABLED_") || strstr(name, "/DISABLED_");
}

/* The suite that a line names, or NULL if it is the program's own. Only the name of a type, after a slash,
 * may have spaces. Any words before the name are text that the program printed without ending its line. */
static const char *suite_in(const char *line)
{
    const char *space = memrchr(line, ' ', strcspn(line, "/"));
    return !text_ends(line, ".") || text_ends(line, "..") ? NULL : space ? space + 1 : line;
}

/* Whether an indented line may be a test's name, and not more of the program's own text. */
static bool is_test_name(const char *line, bool suite_is_certain)
{
    return suite_is_certain || !strpbrk(line, " :=");
}

/* The listing has a line "Suite." and then a line "  Test" for each test. Either may end in a comment. It has
 * the disabled tests, and those of every shard. */
static strings parse_listing(const struct invocation *invocation, const char *text)
{
    const char *also_disabled =
        flag_value(invocation, "--gtest_also_run_disabled_tests", "GTEST_ALSO_RUN_DISABLED_TESTS");
    const bool runs_disabled = also_disabled && !strchr("0fF", *also_disabled);
    const long shards = number_of(getenv("GTEST_TOTAL_SHARDS"), 1),
               shard = number_of(getenv("GTEST_SHARD_INDEX"), 0);
    const strings lines = scan_lines(text);
    strings tests = {0};
    const char *suite = NULL;
    bool suite_is_certain = false;
    long position = 0;
    EACH(line, lines) {
        const char *comment = strstr(*line, "  # ");
        const char *name = comment ? text_copy_part(*line, (size_t)(comment - *line)) : *line;
        if (!text_starts(name, "  ")) {
            suite = suite_in(name);
            suite_is_certain = suite == name;
        } else if (suite && is_test_name(name + 2, suite_is_certain) &&
                   (runs_disabled || !(is_disabled(suite) || is_disabled(name + 2))) &&
                   (shards <= 1 || position++ % shards == shard)) {
            PUSH(tests, text_format("%s%s", suite, name + 2));
        }
    }
    return tests;
}

/* A filter has no escapes, so a character with a meaning there is matched by a wildcard. */
static strings test_arguments(const struct invocation *invocation, const strings *tests, size_t index)
{
    char *filter = text_copy(tests->at[index]);
    for (char *special = filter; (special = strpbrk(special, "*:-"));)
        *special = '?';
    strings words = arguments_without(&invocation->arguments, "--gtest_filter");
    PUSH(words, text_format("--gtest_filter=%s", filter));
    return words;
}

static bool ran_others(const struct invocation *invocation, uint32_t bodies)
{
    return bodies > number_of(flag_value(invocation, "--gtest_repeat", "GTEST_REPEAT"), 1);
}

/* Of the parts of "Instance/Suite/Type", one is the suite's identifier. A parameter follows the test's. */
static bool defines(const struct test_source *source, const char *executable, const char *test)
{
    (void)executable;
    const char *arguments = scan_macro(source->text, "TEST"), *dot = strchr(test, '.');
    for (const char *part = test; arguments && dot && part < dot; part += strcspn(part, "/.") + 1) {
        const char *rest = scan_identifier(arguments, part, strcspn(part, "/."));
        if (rest && *rest == ',' && scan_identifier(rest + 1, dot + 1, strcspn(dot + 1, "/")))
            return true;
    }
    return false;
}

const struct framework framework_googletest = {
    .name = "GoogleTest",
    .marker = "All tests in the same test ",
    .boundaries = boundaries,
    .purpose = purpose,
    .only_test = only_test,
    .listing_arguments = listing_arguments,
    .parse_listing = parse_listing,
    .test_arguments = test_arguments,
    .ran_others = ran_others,
    .defines = defines,
    .variables = (const char *const[]){"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", NULL},
    .skip_mark = "[  SKIPPED ] ",
    .lists_ignored = true,
};
