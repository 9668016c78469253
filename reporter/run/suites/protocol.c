/* Writes the file of settings, whose keys test_messages.h lists. */
#include "run/suites/protocol.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

struct alone_test {
    uintptr_t group;
    const char *name;
};

/* The starts of test executables that have one command line. */
struct command_line {
    const char *digest;
    VECTOR(struct alone_test) alone;
    struct map has_alone;
    strings wanted;
    struct map has_wanted;
    size_t wanted_bytes;
    bool runs_tests, is_needed, has_others, must_be_whole;
};

struct command_lines {
    struct map by_digest;
    VECTOR(struct command_line *) all;
};

static struct command_line *command_line_of(struct command_lines *lines, const struct image *image)
{
    const char *digest = image->conditions->command_digest;
    void **slot = map_slot(&lines->by_digest, digest);
    if (!*slot) {
        *slot = NEW(struct command_line, .digest = digest);
        PUSH(lines->all, *slot);
    }
    return *slot;
}

/* A test's name depends on its namesakes in other executables, so those executables always run. */
static struct map find_shared_prefixes(const struct run *run)
{
    struct map shared = {0};
    EACH(window, run->windows) {
        const struct test *test = (*window)->test;
        if (test && test->is_executable && !text_same(test->window, test->plain_name))
            *map_slot(&shared, test->suite->prefix) = *window;
    }
    return shared;
}

static void add_run(struct command_lines *lines, const struct run *run,
                    const struct test_selection *selection)
{
    const struct map shared = find_shared_prefixes(run);
    EACH(window, run->windows) {
        const struct test *test = (*window)->owner ? NULL : (*window)->test;
        const bool is_wanted = test && (!selection->wanted || map_get(selection->wanted, test->window));
        const bool is_alone = is_wanted && selection->alone && map_get(selection->alone, test->window);
        for (size_t i = 0; test && i < (*window)->parts.count; i++) {
            struct command_line *line = command_line_of(lines, (*window)->parts.at[i]->image);
            line->runs_tests |= !test->is_executable;
            line->is_needed |= (is_wanted && !is_alone) || map_get(&shared, test->suite->prefix);
            line->has_others |= !is_wanted && !test->is_executable;
            line->must_be_whole |=
                is_alone || (is_wanted && test->is_executable) || map_get(&shared, test->suite->prefix);
            if (is_wanted && !map_get(&line->has_wanted, test->plain_name)) {
                PUSH(line->wanted, *map_slot(&line->has_wanted, test->plain_name) = (void *)test->plain_name);
                line->wanted_bytes += strlen(test->plain_name + test_prefix_length(test->plain_name)) + 1;
            }
            if (is_alone && !map_get(&line->has_alone, test->plain_name)) {
                *map_slot(&line->has_alone, test->plain_name) = line;
                PUSH(line->alone, (struct alone_test){(uintptr_t)map_get(selection->alone, test->window),
                                                      test->plain_name});
            }
        }
    }
}

static const char *settings_path(const struct recorder *recorder)
{
    return path_absolute(text_format("%s/tests", recorder->scratch));
}

static void write_setting(FILE *out, const char *key, const char *value)
{
    fprintf(out, "%s%c%s%c", key, 0, value, 0);
}

static int by_group(const void *left, const void *right)
{
    return ORDER(((const struct alone_test *)left)->group, ((const struct alone_test *)right)->group);
}

static enum left_out write_selection(FILE *out, const struct test_selection *selection)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    struct command_lines lines = {0};
    for (enum side side = 0; side < SIDES && selection->first[side]; side++)
        add_run(&lines, selection->first[side], selection);
    enum left_out left_out = LEAVES_OUT_NOTHING;
    EACH(line, lines.all) {
        const bool is_skipped = (*line)->runs_tests && !(*line)->is_needed;
        const bool is_narrowed = selection->narrows && (*line)->is_needed && (*line)->has_others &&
                                 !(*line)->must_be_whole && (*line)->wanted_bytes < FILTER_LIMIT;
        if (is_skipped || is_narrowed || (*line)->alone.count > 0)
            write_setting(out, SETTING_COMMAND, (*line)->digest);
        for (uint32_t i = 0; is_narrowed && i < (*line)->wanted.count; i++)
            write_setting(out, i == 0 ? SETTING_ONLY : SETTING_WITH, (*line)->wanted.at[i]);
        SORT((*line)->alone, by_group);
        EACH(test, (*line)->alone)
            write_setting(
                out, test > (*line)->alone.at && test[-1].group == test->group ? SETTING_WITH : SETTING_ALONE,
                test->name);
        if (is_skipped)
            write_setting(out, SETTING_SKIP, "");
        left_out = MAX(left_out, is_narrowed  ? LEAVES_OUT_TESTS
                                 : is_skipped ? LEAVES_OUT_PROCESSES
                                              : LEAVES_OUT_NOTHING);
    }
    arena_clear(&scratch);
    return left_out;
}

struct error *protocol_select(const struct recorder *recorder, const struct test_selection *selection,
                              enum left_out *left_out)
{
    const char *path = settings_path(recorder);
    FILE *out = fopen(path, "we");
    if (!out)
        return error_new("%s: cannot be written: %s; check TMPDIR", path, strerror(errno));
    EACH(glob, recorder->settings.test_globs)
        write_setting(out, SETTING_GLOB, *glob);
    if (selection->first[BASE])
        write_setting(out, SETTING_RERUN, "");
    *left_out = write_selection(out, selection);
    const bool has_failed = ferror(out);
    return fclose(out) != 0 || has_failed
               ? error_new("%s: cannot be written: %s; check TMPDIR", path, strerror(errno))
               : NULL;
}

struct error *protocol_prepare(struct recorder *recorder)
{
    /* A window counts every thread, so Rust's tests run one at a time. Capturing a test's output and printing
     * a panic's backtrace are the harness's work, but run on the test's thread. A benchmark is measured in
     * its first round, so it needs no more. */
    static const char *const variables[] = {"RUST_TEST_THREADS=1", "RUST_TEST_NOCAPTURE=1",
                                            "RUST_BACKTRACE=0", "BENCHMARK_MIN_TIME=0"};
    strings all = {0};
    for (size_t i = 0; i < LENGTH(variables); i++)
        PUSH(all, variables[i]);
    EACH(variable, recorder->settings.variables)
        PUSH(all, *variable);
    PUSH(all,
         text_format("COUNTALLOC_TESTS=" ROLE_SEARCH "%s", environment_pad_path(settings_path(recorder))));
    recorder->settings.variables = all;
    return protocol_select(recorder, &(struct test_selection){0}, &(enum left_out){0});
}
