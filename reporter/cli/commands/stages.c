/* The stages that several commands run in the same way. */
#include "cli/commands/stages.h"

#include "base/files.h"
#include "base/text.h"
#include "judge/compare/compare.h"
#include "judge/gate/gate.h"
#include "judge/within.h"
#include "load/frames/source_text.h"
#include "load/frames/wrappers.h"
#include "load/functions/review.h"
#include "load/merge/load.h"
#include "run/git/repository.h"
#include "run/record/program_file.h"
#include "run/suites/protocol.h"

struct error *stage_load(runs *side, const char *path)
{
    struct run *run;
    TRY(run_load(path, program_file_obstacle, &run));
    functions_review(run, false);
    PUSH(*side, run);
    return NULL;
}

static struct error *read_changes(const char *ref, const struct hunks **result)
{
    struct hunks *hunks = NEW(struct hunks);
    const char *commit;
    struct error *error = git_top(".", &hunks->root);
    if (error) {
        error->message = "--changed needs git, and a work tree; run allocdiff inside the repository";
        return error;
    }
    TRY(git_commit(hunks->root, ref, &commit));
    *result = hunks;
    return git_add_hunks(hunks->root, commit, NULL, "", hunks);
}

struct function_table *stage_name_frames(const struct options *options, const runs sides[SIDES])
{
    struct function_table *function_table = source_frames_resolve(sides, &options->settings.debug_folders);
    wrappers_mark(function_table, sides, &options->skips);
    return function_table;
}

struct error *stage_prepare(const struct options *options, runs sides[SIDES],
                            struct blame_options *blame_options)
{
    *blame_options = (struct blame_options){.function_table = stage_name_frames(options, sides)};
    if (options->changed)
        TRY(read_changes(options->changed, &blame_options->hunks));
    if (!options->rules.within && options->rules.withouts.count == 0)
        return NULL;
    runs narrowed[SIDES] = {0};
    TRY(within_narrow(sides, blame_options->function_table, &options->rules, narrowed));
    sides[BASE] = narrowed[BASE];
    sides[HEAD] = narrowed[HEAD];
    return NULL;
}

const char *stage_source_root(const struct run *run, const struct hunks *hunks)
{
    return hunks ? hunks->root : source_root_of(run->conditions->directory);
}

struct report *stage_report(const struct options *options, const struct verdict *verdict,
                            const struct hunks *hunks)
{
    return NEW(struct report, verdict, .reproduce = text_shell_words(options->line.at, options->line.count),
               .source_root = stage_source_root(verdict->runs[HEAD].at[0], hunks));
}

struct error *stage_judge(const struct options *options, runs sides[SIDES], const struct hunks *hunks,
                          struct report **report)
{
    struct blame_options blame_options;
    TRY(stage_prepare(options, sides, &blame_options));
    blame_options.hunks = hunks ? hunks : blame_options.hunks;
    struct verdict *verdict;
    TRY(compare(sides, &options->rules, &verdict));
    /* A run that repeats only some tests lacks the others' stacks, so only whole runs are used for blame. */
    runs whole[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            if (!(*run)->is_partial || run == verdict->runs[side].at)
                PUSH(whole[side], *run);
    *report = stage_report(options, verdict, blame_options.hunks);
    (*report)->explanation =
        blame_verdict(verdict, whole[HEAD].count < sides[HEAD].count ? whole : verdict->runs, &blame_options);
    return NULL;
}

struct error *stage_gate(struct report *report)
{
    TRY(gate_decide(report->verdict, &report->explanation, report->stacks_problem, &report->decision));
    report->verdict = report->decision->verdict;
    return NULL;
}

struct error *stage_open_recorder(const struct options *options, struct recorder *recorder)
{
    TRY(recorder_open(recorder, &options->settings));
    if (!recorder->fixed_addresses)
        message_print(
            "this host refuses to turn address randomisation off, so counts that follow addresses may vary; "
            "in Docker, allow it with --security-opt seccomp=unconfined");
    return options->settings.tests ? protocol_prepare(recorder) : NULL;
}
