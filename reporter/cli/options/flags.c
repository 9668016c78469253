/* Lists the commands and the flags, with a function that parses each kind of value. */
#include "cli/options/flags.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FIELD(type) (*(type *)((char *)options + flag->field))

static const char *set_true(struct options *options, const struct flag *flag, const char *value)
{
    (void)value;
    FIELD(bool) = true;
    return NULL;
}

static const char *set_text(struct options *options, const struct flag *flag, const char *value)
{
    FIELD(const char *) = value;
    return *value ? NULL : "some text";
}

static const char *add_text(struct options *options, const struct flag *flag, const char *value)
{
    PUSH(FIELD(strings), value);
    return *value ? NULL : "some text";
}

static const char *add_folder(struct options *options, const struct flag *flag, const char *value)
{
    struct stat status;
    add_text(options, flag, value);
    return stat(value, &status) == 0 && S_ISDIR(status.st_mode) ? NULL : "a folder that exists";
}

static const char *add_list(struct options *options, const struct flag *flag, const char *value)
{
    const strings parts = text_split(value, ",");
    EACH(part, parts)
        PUSH(FIELD(strings), *part);
    return parts.count > 0 ? NULL : "a list with commas";
}

static bool parse_whole(const char *text, int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static const char *set_whole(struct options *options, const struct flag *flag, const char *value)
{
    return parse_whole(value, &FIELD(int64_t)) ? NULL : "a whole number, in digits alone";
}

static const char *set_positive(struct options *options, const struct flag *flag, const char *value)
{
    return set_whole(options, flag, value) || FIELD(int64_t) == 0 ? "a whole number above 0, in digits alone"
                                                                  : NULL;
}

static const char *set_real(struct options *options, const struct flag *flag, const char *value)
{
    char *end;
    FIELD(double) = strtod(value, &end);
    const bool unit_fits = !*end || strcmp(end, text_same(flag->value, "PCT") ? "%" : "s") == 0;
    return end > value && unit_fits && FIELD(double) >= 0 && FIELD(double) <= 1e9
               ? NULL
               : "a number such as 2.5, with a point";
}

/* Returns the position of `value` among the words, or -1. */
static int position(const char *value, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_same(words[i], value))
            return (int)i;
    return -1;
}

static const char *set_gates(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    const strings names = text_split(value, ",");
    bool known = names.count > 0;
    EACH(name, names) {
        const int axis = position(*name, axis_names, AXES);
        if (axis >= 0)
            options->rules.named_gates[axis] = true;
        else if (text_same(*name, "waste") && options->subcommand != COMMAND_CHECK)
            options->rules.gates_waste = true;
        else
            known = false;
    }
    return known                                  ? NULL
           : options->subcommand == COMMAND_CHECK ? "some of allocs,bytes,net,peak,mapped; waste needs two "
                                                    "runs, so use it with git, ab or two dumps"
                                                  : "some of allocs,bytes,net,peak,mapped,time,waste";
}

static const char *add_accept(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    rules_add_acceptance(&options->rules, value, NULL);
    return *value ? NULL : "some text";
}

static const char *set_match(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    options->rules.by_method = text_same(value, "method");
    return options->rules.by_method || text_same(value, "fullname") ? NULL : "fullname or method";
}

static const char *set_job_kind(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    const int kind = position(value, (const char *const[]){"default", "dry", "short", "measured"}, 4);
    options->rules.job_kind = kind < 0 ? JOB_DEFAULT : (enum job_kind)kind;
    return kind < 0 ? "default, dry, short or measured" : NULL;
}

static const char *set_weight(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    const int weight =
        position(value, (const char *const[]){"allocs", "bytes", "net", "peak", "temporary"}, WEIGHTS);
    options->rules.weight = weight < 0 ? WEIGHT_ALLOCS : (enum weight)weight;
    options->rules.weight_chosen = true;
    return weight < 0 ? "allocs, bytes, net, peak or temporary" : NULL;
}

static const char *add_pid(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    int64_t pid;
    if (!parse_whole(value, &pid) || pid == 0 || pid > INT32_MAX)
        return "a process ID";
    EACH(old, options->pids)
        if (*old == pid)
            return NULL;
    PUSH(options->pids, (pid_t)pid);
    return NULL;
}

static const char *add_pool(struct options *options, const struct flag *flag, const char *value)
{
    const char *colon = strrchr(value, ':');
    int64_t argument;
    add_text(options, flag, value);
    return colon && colon > value && parse_whole(colon + 1, &argument) && argument > 0
               ? NULL
               : "a function and the position of its size argument, as in pool_alloc:2";
}

static const char *set_tests(struct options *options, const struct flag *flag, const char *value)
{
    options->settings.tests = options->settings.keep_environment = true;
    return value ? add_text(options, flag, value) : NULL;
}

static const char *set_stacks(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    const int mode = position(value ? value : "1", (const char *const[]){"1", "live", "waste"}, 3);
    options->settings.stacks = mode < 0 ? STACKS_ON : (enum stacks_mode)(STACKS_ON + mode);
    return mode < 0 ? "no value, or =live or =waste" : NULL;
}

static const char *set_pins(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    const strings names = text_split(value, ",");
    bool known = names.count > 0;
    EACH(name, names) {
        options->settings.pin_time |= text_same(*name, "time");
        options->settings.pin_random |= text_same(*name, "random");
        known &= text_same(*name, "time") || text_same(*name, "random");
    }
    return known ? NULL : "time, random or time,random";
}

static const char *add_variable(struct options *options, const struct flag *flag, const char *value)
{
    return add_text(options, flag, value) || *value == '=' ? "NAME or NAME=VALUE" : NULL;
}

/* A format and a path that follow each other, in either order, belong together. */
static struct output *output_lacking(struct options *options, bool format)
{
    const size_t count = options->outputs.count;
    if (count == 0 || (format ? options->outputs.at[count - 1].format != NULL
                              : options->outputs.at[count - 1].path != NULL))
        PUSH(options->outputs, (struct output){0});
    return &options->outputs.at[options->outputs.count - 1];
}

static const char *add_format(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    const char *path = strchr(value, '=');
    const struct format *format = format_named(text_copy_part(value, strcspn(value, "=")));
    const bool listing = options->subcommand == COMMAND_SHOW;
    if (!format || (listing ? !format->listing : !format->verdict) || (path && !path[1]))
        return text_format("one of %s", format_names(listing));
    if (path)
        PUSH(options->outputs, (struct output){format, path + 1});
    else
        output_lacking(options, true)->format = format;
    return NULL;
}

static const char *add_output(struct options *options, const struct flag *flag, const char *value)
{
    (void)flag;
    output_lacking(options, false)->path = value;
    return *value ? NULL : "a path";
}

const struct subcommand_info subcommand_table[SUBCOMMANDS] = {
    [COMMAND_COMPARE] = {"", "BASE HEAD", "compare two runs: dumps, or folders of shards", -1, false},
    [COMMAND_RUN] = {"run", "-- COMMAND...", "record a program under steady conditions", 0, true},
    [COMMAND_SHOW] = {"show", "DUMP", "list one run's windows and sites", 1, false},
    [COMMAND_CHECK] = {"check", "BUDGET DUMP", "judge one run against a budget", 2, false},
    [COMMAND_AB] = {"ab", "--base 'COMMAND' --head 'COMMAND'", "run two programs interleaved, and compare", 0,
                    false},
    [COMMAND_GIT] = {"git", "REF -- COMMAND...", "build the merge base and the work tree, and compare", 1,
                     true},
    [COMMAND_WINDOW] = {"window", "--pid PID NAME -- COMMAND...",
                        "measure a running server while a command runs", 1, true},
};

enum {
    COMPARE = 1 << COMMAND_COMPARE,
    RUN = 1 << COMMAND_RUN,
    SHOW = 1 << COMMAND_SHOW,
    CHECK = 1 << COMMAND_CHECK,
    AB = 1 << COMMAND_AB,
    GIT = 1 << COMMAND_GIT,
    WINDOW = 1 << COMMAND_WINDOW,
    COMPARES = COMPARE | AB | GIT,
    JUDGES = COMPARES | CHECK,
    REPORTS = JUDGES | SHOW,
    RECORDS = RUN | AB | GIT,
    ALL = (1 << SUBCOMMANDS) - 1,
};

#define AT(field) offsetof(struct options, field)

const struct flag flags[] = {
    {"base", "DUMP...", COMPARE, add_text, AT(sides[BASE]), "repeated runs of the base"},
    {"head", "DUMP...", COMPARE, add_text, AT(sides[HEAD]), "repeated runs of head"},
    {"base", "COMMAND", AB, add_text, AT(sides[BASE]), "the base's shell command"},
    {"head", "COMMAND", AB, add_text, AT(sides[HEAD]), "head's shell command"},
    {"build", "COMMAND", GIT, set_text, AT(build), "the shell command that builds each tree"},
    {"repo", "DIR", GIT, set_text, AT(repository), "compare two revisions of this repository"},
    {"bisect", NULL, GIT, set_true, AT(bisect), "after a regression, find the first commit that has it"},
    {"test-files", "PATHSPEC", GIT, add_text, AT(test_files),
     "under --tests, the files to hold as base has them; may be repeated"},
    {"runs", "N", AB | GIT, set_positive, AT(rounds),
     "measured runs of each side (9; under --tests, as many as are needed)"},
    {"warmup", "N", AB | GIT, set_whole, AT(warmups), "runs of each side before those (1)"},
    {"keep", "DIR", AB | GIT, set_text, AT(keep), "keep the dumps in this folder"},
    {"output", "DUMP", RUN, set_text, AT(dump), "the dump, or a folder ending in / (countalloc.dump)"},
    {"repeat", "N", RUN, set_positive, AT(repeat), "run N times, and report what is unstable"},
    {"stacks", "[MODE]", RECORDS, set_stacks, 0,
     "record stacks; =live adds those of held blocks, and =waste finds needless blocks too"},
    {"peak", NULL, RECORDS, set_true, AT(settings.peak), "measure peaks across threads"},
    {"pin", "time,random", RECORDS, set_pins, 0,
     "give the program the same time() or getrandom() in each run"},
    {"env", "NAME[=VALUE]", RECORDS, add_variable, AT(settings.variables), "pass a variable on, or set it"},
    {"keep-env", NULL, RECORDS, set_true, AT(settings.keep_environment), "pass the whole environment on"},
    {"timeout", "SECONDS", RECORDS, set_real, AT(settings.timeout), "end a run that takes longer than this"},
    {"tests", "[GLOB]", RECORDS, set_tests, AT(settings.test_globs),
     "give each test a window; with =GLOB, each function that matches is a test"},
    {"function", "GLOB", RECORDS, add_text, AT(settings.functions),
     "give each function that matches a window"},
    {"pool", "FUNCTION:N", RECORDS, add_pool, AT(settings.pools),
     "count a private allocator whose Nth argument is the size"},
    {"pid", "PID", WINDOW, add_pid, 0, "the server; may be repeated"},
    {"ops", "N", WINDOW, set_positive, AT(ops), "the operations that the command asks of it (1)"},
    {"timeout", "SECONDS", WINDOW, set_real, AT(timeout), "how long to wait for each acknowledgement (5)"},
    {"dump", "DUMP", WINDOW, set_text, AT(dump), "its dump, where /proc does not show it"},
    {"update", NULL, CHECK, set_true, AT(update), "create the budget, or tighten it"},
    {"filter", "GLOB", REPORTS, add_text, AT(rules.filters), "only these windows"},
    {"exclude", "GLOB", REPORTS, add_text, AT(rules.excludes), "not these windows"},
    {"categories", "A,B", REPORTS, add_list, AT(rules.categories), "only windows with one of these tags"},
    {"within", "FUNCTION", REPORTS, set_text, AT(rules.within),
     "only what is allocated beneath this function"},
    {"without", "FUNCTION", REPORTS, add_text, AT(rules.withouts),
     "leave out what is allocated beneath this function"},
    {"match", "HOW", COMPARES, set_match, 0, "pair windows by fullname (the default) or by method"},
    {"gate", "AXES", COMPARES, set_gates, 0,
     "waste, or of allocs,bytes,net,peak,mapped,time (allocs,bytes,net,time)"},
    {"gate", "AXES", CHECK, set_gates, 0, "of allocs,bytes,net,peak,mapped (allocs,bytes,net)"},
    {"alloc-threshold", "PCT", JUDGES, set_real, AT(rules.alloc_threshold),
     "let a rise of this much pass (0); under --gate waste, of the total (10)"},
    {"time-threshold", "PCT", COMPARES, set_real, AT(rules.time_threshold),
     "the least rise in time that can fail (5)"},
    {"job-kind", "KIND", COMPARES, set_job_kind, 0, "dry or short: ignore time; measured: trust it"},
    {"accept", "WHAT", JUDGES, add_accept, 0,
     "let a cause rise, as in 'parse +4 allocs +18 B'; or let the windows of a glob rise or go"},
    {"expect-exit", "N", REPORTS, set_whole, AT(rules.expected_exit),
     "the program may exit with this status"},
    {"allow-same-build", NULL, COMPARES, set_true, AT(rules.allow_same_build),
     "let a build be compared with itself"},
    {"strict", NULL, JUDGES | WINDOW, set_true, AT(rules.strict),
     "refuse unstable windows, unequal ops and unfinished processes"},
    {"advisory", NULL, JUDGES, set_true, AT(advisory), "exit 0 on a regression"},
    {"skip", "GLOB", REPORTS | RUN, add_text, AT(skips), "blame these functions' callers instead"},
    {"debug-dir", "DIR", REPORTS | RUN, add_folder, AT(settings.debug_folders),
     "also look for debug information in this folder"},
    {"changed", "REF", COMPARE | AB | CHECK, set_text, AT(changed),
     "mark the lines that differ from this git revision"},
    {"format", "NAME[=FILE]", JUDGES, add_format, 0,
     "text, json, markdown, junit, github, sarif, html or folded; may be repeated"},
    {"format", "NAME[=FILE]", SHOW, add_format, 0,
     "text, json, sarif, html, folded or benchmark; may be repeated"},
    {"output", "FILE", REPORTS, add_output, 0, "write the format beside this flag to a file"},
    {"top", "N", REPORTS, set_positive, AT(top), "sites to list for each window (10)"},
    {"weight", "AXIS", REPORTS, set_weight, 0,
     "what sites are weighed by: allocs, bytes, net, peak or temporary"},
    {"help", NULL, ALL, set_true, AT(help), "show this help"},
    {"version", NULL, ALL, set_true, AT(version), "show the version"},
};

const size_t flag_count = LENGTH(flags);
