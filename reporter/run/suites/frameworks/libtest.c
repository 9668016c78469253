/* Rust's built-in test harness. */
#include "base/text.h"
#include "run/suites/framework.h"
#include "run/suites/scanning.h"

#include <string.h>

/* test::__rust_begin_short_backtrace, in the older mangling and in the newer. */
static const struct boundary boundaries[] = {
    {"thread", "_ZN4test28__rust_begin_short_backtrace"},
    {"thread", "_RINvC*_4test28___rust_begin_short_backtrace"},
    {0},
};

static bool takes_word(const char *option)
{
    return arguments_among(option, "--skip --test-threads --logfile --color --format --shuffle-seed -Z");
}

/* rustdoc has the harness linked in, to run doc tests. */
static enum purpose purpose(const struct invocation *invocation)
{
    const argument_list *arguments = &invocation->arguments;
    if (text_same(invocation->executable, "rustdoc"))
        return arguments_find(arguments, "--test") ? PURPOSE_OTHER_WORK : PURPOSE_QUERY;
    if (arguments_find(arguments, "--list --help -h"))
        return PURPOSE_QUERY;
    return arguments_find(arguments, "--bench") ? PURPOSE_OTHER_WORK : PURPOSE_TESTS;
}

static strings listing_arguments(const struct invocation *invocation)
{
    strings words = text_split("--list --format=terse", " ");
    const strings own = arguments_without(&invocation->arguments, "--format --logfile");
    EACH(word, own)
        PUSH(words, *word);
    return words;
}

/* Each line is "NAME: test". A benchmark runs once, as a test. */
static strings parse_listing(const struct invocation *invocation, const char *text)
{
    (void)invocation;
    const strings lines = scan_lines(text);
    strings tests = {0};
    EACH(line, lines) {
        const char *kind = strrchr(*line, ':');
        if (text_same(kind, ": test") || text_same(kind, ": benchmark") || text_same(kind, ": bench"))
            PUSH(tests, text_copy_part(*line, (size_t)(kind - *line)));
    }
    return tests;
}

static strings test_arguments(const struct invocation *invocation, const strings *tests, size_t index)
{
    strings words = arguments_options_without(&invocation->arguments, "--skip --exact");
    PUSH(words, "--exact");
    PUSH(words, tests->at[index]);
    return words;
}

/* The path of the module that a file is, by cargo's conventions, as in "outer::inner::". */
static const char *module_of(const char *path, const char *executable)
{
    const strings parts =
        text_split(scan_underscored(text_copy_part(path, strlen(path) - strlen(".rs"))), "/");
    size_t first = 0;
    for (size_t i = 0; i + 1 < parts.count; i++)
        if (text_same(parts.at[i], "src") ||
            (first == 0 && arguments_among(parts.at[i], "tests examples benches")) ||
            (first == i && text_same(parts.at[i], "bin")))
            first = i + 1;
    const bool is_target = first == 0 || !text_same(parts.at[first - 1], "src");
    first += is_target && first < parts.count && text_same(parts.at[first], executable);
    const char *module = "";
    for (size_t i = first; i < parts.count; i++)
        if (i + 1 < parts.count || !arguments_among(parts.at[i], "lib main mod"))
            module = text_format("%s%s::", module, parts.at[i]);
    return module;
}

/* The text starts at an attribute such as #[test]. */
static bool defines(const struct test_source *source, const char *executable, const char *test)
{
    const char *name = strrchr(test, ':') ? strrchr(test, ':') + 1 : test;
    const char *keyword = text_ends(source->path, ".rs") ? strstr(source->text, "fn ") : NULL;
    return keyword && scan_identifier(keyword + strlen("fn "), name, strlen(name)) &&
           text_same(test, text_format("%s%s%s", module_of(source->path, scan_underscored(executable)),
                                       source->modules, name));
}

const struct framework framework_libtest = {
    .name = "libtest",
    .marker = "RUST_TEST_THREADS is `",
    .boundaries = boundaries,
    .takes_word = takes_word,
    .purpose = purpose,
    .listing_arguments = listing_arguments,
    .parse_listing = parse_listing,
    .test_arguments = test_arguments,
    .defines = defines,
    /* Capturing a test's output and printing a panic's backtrace are reporting, but run on the test's thread.
     */
    .variables = (const char *const[]){"RUST_TEST_NOCAPTURE=1", "RUST_BACKTRACE=0", NULL},
    .lists_ignored = true,
};
