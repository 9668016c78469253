/* Catch2, versions 2 and 3. A test's window covers every pass through its sections and generators. */
#include "base/text.h"
#include "run/suites/framework.h"
#include "run/suites/scanning.h"

#include <string.h>

/* The first may be inlined. The others are virtual, but are missing from a library with few symbols. */
static const struct boundary boundaries[] = {
    {"around", "_ZN5Catch10RunContext20invokeActiveTestCaseEv"},
    {"around", "_ZNK5Catch21TestInvokerAsFunction6invokeEv"},
    {"around", "_ZNK5Catch12_GLOBAL__N_121TestInvokerAsFunction6invokeEv"},
    {"around", "_ZNK5Catch19TestInvokerAsMethodI*6invokeEv"},
    {"around", "_ZNK5Catch18TestInvokerFixtureI*6invokeEv"},
    {0},
};

#define QUERIES                                                                                             \
    "-h -? --help -l -t --list-tests --list-tags --list-reporters --list-listeners --list-test-names-only " \
    "--libidentify"

/* An option that the program added is taken to have a value, and so keeps the word that follows it. */
static bool takes_word(const char *option)
{
    const bool is_short_flags = option[1] != '-' && option[1 + strspn(option + 1, "sbeia#")] == '\0';
    return !is_short_flags &&
           !arguments_among(option, QUERIES " --success --break --nothrow --invisibles --abort "
                                            "--filenames-as-tags --skip-benchmarks "
                                            "--benchmark-no-analysis --allow-running-no-tests");
}

static enum purpose purpose(const struct invocation *invocation)
{
    return arguments_find(&invocation->arguments, QUERIES) ? PURPOSE_QUERY : PURPOSE_TESTS;
}

static strings listing_arguments(const struct invocation *invocation, const char *format)
{
    strings words = text_split(format, " ");
    if (!arguments_find(&invocation->arguments, "--order"))
        PUSH(words, "--order=decl");
    const strings own = arguments_without(&invocation->arguments, "-r --reporter -o --out -v --verbosity");
    EACH(word, own)
        PUSH(words, *word);
    return words;
}

static strings listing_arguments_v2(const struct invocation *invocation)
{
    return listing_arguments(invocation, "--list-test-names-only --verbosity=high");
}

static strings listing_arguments_v3(const struct invocation *invocation)
{
    return listing_arguments(invocation, "--list-tests --reporter=xml");
}

/* Each line is "NAME\t@FILE:LINE". A name that starts with # is in quotes. */
static strings parse_listing_v2(const struct invocation *invocation, const char *text)
{
    (void)invocation;
    const strings lines = scan_lines(text);
    strings tests = {0};
    EACH(line, lines) {
        const char *end = strstr(*line, "\t@");
        const size_t quotes = end && text_starts(*line, "\"#") && end[-1] == '"';
        if (end)
            PUSH(tests, text_copy_part(*line + quotes, (size_t)(end - *line) - 2 * quotes));
    }
    return tests;
}

static strings parse_listing_v3(const struct invocation *invocation, const char *text)
{
    (void)invocation;
    return scan_xml(text, "<Name>", '<');
}

static void write_quoted(FILE *out, const char *name)
{
    fputc('"', out);
    for (; *name; name++)
        fprintf(out, "%s%c", strchr("\\\",[]~", *name) ? "\\" : "", *name);
    fputc('"', out);
}

/* A star at either end of a name is a wildcard, and cannot be escaped. */
static bool selects(const char *name, const char *other)
{
    const size_t length = strlen(name);
    const bool open_start = name[0] == '*', open_end = length > 1 && name[length - 1] == '*';
    if (!open_start && !open_end)
        return false;
    const char *middle = text_copy_part(name + open_start, length - open_start - open_end);
    for (const char *at = other; (at = strcasestr(at, middle)) && *at; at++)
        if ((open_start || at == other) && (open_end || strlen(at) == strlen(middle)))
            return true;
    return false;
}

static strings test_arguments_v2(const struct invocation *invocation, const strings *tests, size_t index)
{
    const char *name = tests->at[index];
    struct writer writer;
    FILE *out = writer_open(&writer);
    write_quoted(out, name);
    for (size_t i = 0; strchr(name, '*') && i < tests->count; i++)
        if (i != index && selects(name, tests->at[i])) {
            fputs(" ~", out);
            write_quoted(out, tests->at[i]);
        }
    strings words = {0};
    PUSH(words, writer_close(&writer));
    const strings own =
        arguments_options_without(&invocation->arguments, "-f --input-file --shard-count --shard-index");
    EACH(word, own)
        PUSH(words, *word);
    return words;
}

/* Version 3 seeds its generators at random, and fails a process whose only test skips itself. */
static strings test_arguments_v3(const struct invocation *invocation, const strings *tests, size_t index)
{
    strings words = test_arguments_v2(invocation, tests, index);
    if (!arguments_find(&invocation->arguments, "--rng-seed"))
        PUSH(words, "--rng-seed=1");
    if (!arguments_find(&invocation->arguments, "--allow-running-no-tests"))
        PUSH(words, "--allow-running-no-tests");
    return words;
}

const struct framework framework_catch2_v2 = {
    .name = "Catch2 2",
    .marker = "list all/matching test cases names only",
    .boundaries = boundaries,
    .takes_word = takes_word,
    .purpose = purpose,
    .listing_arguments = listing_arguments_v2,
    .parse_listing = parse_listing_v2,
    .test_arguments = test_arguments_v2,
    .defines = scan_defines_quoted,
    .ignores_case = true,
};

const struct framework framework_catch2_v3 = {
    .name = "Catch2 3",
    .marker = "list all available reporters",
    .boundaries = boundaries,
    .takes_word = takes_word,
    .purpose = purpose,
    .listing_arguments = listing_arguments_v3,
    .parse_listing = parse_listing_v3,
    .test_arguments = test_arguments_v3,
    .defines = scan_defines_quoted,
    .skip_mark = "test cases: 1 | 1 skipped",
    .ignores_case = true,
};
