#include "commands/stages.h"

#include "attribute/within.h"
#include "base/files.h"
#include "base/text.h"
#include "compare/compare.h"
#include "record/git.h"

#include <unistd.h>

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

struct error *stage_prepare(const struct options *options, const runs sides[SIDES], struct inquiry *inquiry)
{
    *inquiry =
        (struct inquiry){.naming = naming_new(sides, &options->skips), .wants_flames = options->wants_flames};
    if (options->changed)
        TRY(read_changes(options->changed, &inquiry->hunks));
    if (!options->rules.within)
        return NULL;
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side])
            TRY(run_check_measured(*run));
    return within_narrow(sides, inquiry->naming, &options->rules);
}

const char *stage_source_root(const struct run *run, const struct hunks *hunks)
{
    return hunks ? hunks->root : run->conditions->directory;
}

struct error *stage_judge(const struct options *options, const runs sides[SIDES], const struct hunks *hunks,
                          struct verdict **verdict)
{
    struct inquiry inquiry;
    TRY(stage_prepare(options, sides, &inquiry));
    inquiry.hunks = hunks ? hunks : inquiry.hunks;
    TRY(compare(sides, &options->rules, verdict));
    blame_verdict(*verdict, sides, &inquiry);
    (*verdict)->source_root = stage_source_root(sides[HEAD].at[0], inquiry.hunks);
    (*verdict)->reproduce = text_shell_words(options->line.at, options->line.count);
    return NULL;
}

struct error *stage_open_studio(const struct options *options, struct studio *studio)
{
    TRY(studio_open(studio, &options->settings));
    if (!studio->steady)
        tell("this host refuses to turn address randomisation off, so counts that follow addresses may vary; "
             "in Docker, allow it with --security-opt seccomp=unconfined");
    return NULL;
}

struct error *stage_plan_sitting(const struct options *options, const struct studio *studio,
                                 struct sitting *sitting)
{
    *sitting = (struct sitting){.warmups = (size_t)options->warmups,
                                .rounds = (size_t)options->rounds,
                                .label = "",
                                .expected_exit = options->rules.expected_exit,
                                .folder = options->keep ? options->keep : studio->scratch};
    return folder_make(sitting->folder);
}

static void show_progress(size_t done, size_t total)
{
    if (!isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (done < total)
        fprintf(stderr, "allocdiff: round %zu of %zu", done + 1, total);
}

struct error *stage_sit(struct studio *studio, struct sitting *sitting, runs sides[SIDES])
{
    sitting->progress = show_progress;
    struct error *error = sitting_run(studio, sitting, sides);
    show_progress(0, 0);
    return error;
}
