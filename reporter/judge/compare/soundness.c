/* Checks each run by itself. The checks on how processes ended are in endings.c. */
#include "judge/compare/soundness.h"

#include "base/text.h"
#include "judge/compare/conditions.h"
#include "judge/compare/endings.h"
#include "judge/compare/tests.h"
#include "judge/filter.h"
#include "load/merge/checks.h"
#include "load/merge/processes.h"

static struct error *check_processes(const struct run *run, const struct rules *rules)
{
    EACH(each, run->images) {
        const struct image *image = *each;
        const char *problem = image_problem(image);
        problem = problem ? problem : run_image_build(run, image)->wrong_build;
        if (problem && select_needs_image(rules, image))
            return error_new("%s: process:%s: %s", run->path, image->name, problem);
    }
    EACH(window, run->windows)
        if (rules->strict && (*window)->is_process && (*window)->problem &&
            select_needs_unmeasured(rules, *window))
            return error_new("%s (refused by --strict)", run_window_error(run, *window)->message);
    return NULL;
}

/* Says which descendant is the first to be missing from a companion that is judged, or returns NULL. */
static const char *first_missing_descendant(const struct run *run, const struct rules *rules)
{
    EACH(window, run->windows)
        EACH(missing, (*window)->unmeasured) {
            const struct name process = name_of_process(missing->name);
            if (select_allows(rules, *window) && !name_matches_any(&process, &rules->excludes))
                return text_format("%s lacks a descendant: %s", text_cut((*window)->name.full, 200),
                                   missing->problem);
        }
    return NULL;
}

static const char *first_unseen_test(const struct run *run, const struct rules *rules)
{
    EACH(unseen, run->unseen_tests)
        if (!name_matches_any(&unseen->window, &rules->excludes))
            return unseen->problem;
    return NULL;
}

struct error *soundness_check_run(const struct run *run, const struct rules *rules)
{
    TRY(tests_check_run(run, rules));
    TRY(run_check_measured(run));
    /* Whether a suite may fail depends on the other side. */
    if (!run->is_partial && !run->has_tests)
        TRY(run_check_status(run, rules->expected_exit));
    TRY(run_check_functions(run, &rules->excludes));
    if (run->signal_taken && !run->has_named)
        return error_new("%s: %s", run->path, run->signal_taken);
    const char *missing = first_unseen_test(run, rules);
    missing = missing ? missing : first_missing_descendant(run, rules);
    return missing && rules->strict ? error_new("%s: %s (refused by --strict)", run->path, missing)
                                    : check_processes(run, rules);
}

/* Why the first process that matters was not measured, or NULL. */
static const char *first_unmeasured(const struct run *run, const struct rules *rules)
{
    bool any_left_out = false;
    EACH(window, run->windows)
        if ((*window)->is_process && (*window)->problem) {
            if (select_needs_unmeasured(rules, *window))
                return (*window)->problem;
            any_left_out = true;
        }
    return any_left_out ? NULL : run->unfinished;
}

/* The dumps of a folder that ran one command in one environment. */
struct command_runs {
    const char *key;
    const struct image *first;
    size_t counts[SIDES];
};

typedef VECTOR(struct command_runs *) command_list;

static command_list count_commands(const struct run *const sides[SIDES])
{
    command_list commands = {0};
    struct map by_key = {0};
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; sides[side] && i < sides[side]->dumps.count; i++) {
            const struct image *first = sides[side]->dumps.at[i]->images.at[0];
            const char *key =
                text_format("%s %s", first->conditions->command_digest, first->conditions->environment);
            void **slot = map_slot(&by_key, key);
            if (!*slot) {
                *slot = NEW(struct command_runs, key, .first = first);
                PUSH(commands, *slot);
            }
            ((struct command_runs *)*slot)->counts[side]++;
        }
    map_free(&by_key);
    return commands;
}

static const char *command_text(const struct command_runs *command)
{
    const strings *words = &command->first->conditions->command;
    return text_cut(text_shell_words(words->at, words->count), 100);
}

static void note_run(struct verdict *verdict, const struct run *run, enum side side)
{
    const char *const warnings[] = {first_unseen_test(run, verdict->rules),
                                    first_missing_descendant(run, verdict->rules),
                                    first_unmeasured(run, verdict->rules), run->signal_taken, run->no_stacks};
    for (size_t i = 0; i < LENGTH(warnings); i++)
        if (warnings[i])
            verdict_note(verdict, "%s: %s", side_name(side), warnings[i]);
    if (!verdict->budget)
        return;
    const command_list commands = count_commands((const struct run *[SIDES]){NULL, run});
    EACH(command, commands)
        if ((*command)->counts[HEAD] > 1)
            verdict_note(verdict, "%s holds %zu runs of `%s`, which are summed as shards", run->path,
                         (*command)->counts[HEAD], command_text(*command));
}

struct error *soundness_check_runs(struct verdict *verdict)
{
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side]) {
            TRY(soundness_check_run(*run, verdict->rules));
            /* Later runs would give the same notes again, with other pids. */
            if (run == verdict->runs[side].at)
                note_run(verdict, *run, side);
            EACH(note, (*run)->notes)
                verdict_note(verdict, "%s", *note);
        }
    return verdict->runs[HEAD].at[0]->has_tests ? tests_check_sides(verdict) : NULL;
}

/* Shards are summed, so a command that one side ran more often would read as more work. The sides often name
 * their programs differently, so commands that only one side has are compared by their extra runs in all. */
static struct error *check_shards(const struct run *base, const struct run *head)
{
    const struct run *const sides[SIDES] = {base, head};
    const command_list commands = count_commands(sides);
    const struct command_runs *unequal = NULL, *repeated[SIDES] = {0};
    size_t extra_runs[SIDES] = {0};
    EACH(each, commands) {
        const size_t *counts = (*each)->counts;
        const enum side side = counts[BASE] > counts[HEAD] ? BASE : HEAD;
        if (counts[BASE] > 0 && counts[HEAD] > 0) {
            unequal = counts[BASE] != counts[HEAD] ? *each : unequal;
        } else if (counts[side] > 1) {
            extra_runs[side] += counts[side] - 1;
            repeated[side] = *each;
        }
    }
    if (!unequal && extra_runs[BASE] != extra_runs[HEAD])
        unequal = repeated[extra_runs[BASE] > extra_runs[HEAD] ? BASE : HEAD];
    if (!unequal)
        return NULL;
    const enum side more = unequal->counts[BASE] > unequal->counts[HEAD] ? BASE : HEAD;
    return error_new(
        "%s holds %zu runs of `%s`, more than %s does, and the dumps in a folder are summed as shards; "
        "record into an empty folder, or give repeats as --base DUMP... --head DUMP...",
        sides[more]->path, unequal->counts[more], command_text(unequal),
        sides[more == BASE ? HEAD : BASE]->path);
}

static struct error *check_rebuilt(struct verdict *verdict, bool same_figures)
{
    const struct run *base = verdict->runs[BASE].at[0], *head = verdict->runs[HEAD].at[0];
    const bool same_run = text_same(base->dumps.at[0]->run, head->dumps.at[0]->run);
    if (!same_run && !conditions_same_build(base, head))
        return NULL;
    if (same_figures && text_same(base->commands, head->commands) && !verdict->rules->allow_same_build)
        return error_new("%s and %s are the same build, command and figures, so nothing was compared; "
                         "check that head was rebuilt and loaded, or pass --allow-same-build",
                         base->path, head->path);
    verdict_note(verdict, "both sides are the same build%s",
                 same_figures ? "" : ", so the cause is input, environment or chance");
    return NULL;
}

struct error *soundness_check_sides(struct verdict *verdict, bool same_figures)
{
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            TRY(check_shards(verdict->runs[BASE].at[0], *run));
    /* Tests may be added and removed, and the ending of each has been checked already. */
    if (!verdict->runs[HEAD].at[0]->has_tests)
        TRY(endings_compare(verdict));
    return check_rebuilt(verdict, same_figures);
}

struct error *soundness_check_finished(struct verdict *verdict, bool will_update)
{
    return endings_check_stopped(verdict, will_update);
}
