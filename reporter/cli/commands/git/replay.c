/* Builds each commit once, and keeps its tree and its first run as the next commit's base. A child process
 * judges the commit and writes the JSON report, so all the memory that this takes ends with it. */
#include "cli/commands/git/replay.h"

#include "base/files.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/commands/git/build.h"
#include "cli/commands/git/change.h"
#include "load/report_file.h"
#include "render/history/phrases.h"
#include "run/git/repository.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A commit that is checked out and built. */
struct built_commit {
    struct arena arena; /* for all but the folder's path */
    const char *path;
    struct tree tree;
    const struct error *error; /* why it is not */
    const char *dump;          /* its first run, or NULL */
};

static struct error *check_options(const struct options *options)
{
    if (options->bisect)
        return error_new("--bisect needs one revision and not a range; a range already judges every commit");
    EACH(output, options->outputs)
        if (!output->format->history)
            return error_new(
                "--format %s cannot show a range of commits; use text, json, markdown, junit or html",
                output->format->name);
    return NULL;
}

/* Lists the commits, oldest first. As in git, an end that is left out means HEAD. */
static struct error *list_commits(const char *top, const char *range, strings *commits)
{
    const char *dots = strstr(range, ".."), *from, *to, *lines;
    if (dots[2] == '.')
        return error_new(
            "%s: a range has two dots, as in main~30..main; to judge a branch, name only its target", range);
    TRY(git_commit(top, dots > range ? text_copy_part(range, (size_t)(dots - range)) : "HEAD", &from));
    TRY(git_commit(top, dots[2] ? dots + 2 : "HEAD", &to));
    TRY(git(top, &lines, "rev-list", "--first-parent", "--reverse", to, "--not", from, "--", NULL));
    *commits = text_split(lines, "\n");
    return commits->count > 0
               ? NULL
               : error_new("%s: this range has no commits; put the older end first, as in main~30..main",
                           range);
}

static void build(struct workspace *workspace, enum side side, const char *commit, struct built_commit *built)
{
    arena_clear(&built->arena);
    USE_ARENA(&built->arena);
    built->dump = NULL;
    built->error = workspace_check_out(workspace, side, commit, false, built->path, &built->tree);
    built->error = built->error ? built->error : build_fresh(workspace, side, &built->tree);
}

static void build_first_parent(struct workspace *workspace, const char *commit, struct built_commit *built)
{
    const char *parent;
    built->error = git_commit(workspace->top, text_format("%s^", commit), &parent);
    if (!built->error)
        build(workspace, BASE, parent, built);
}

/* This is the child process. */
static void judge_and_write(struct workspace *workspace, const struct built_commit *base,
                            const struct built_commit *head, const char *folder, const char *path)
{
    struct options options = *workspace->options;
    options.keep = folder;
    options.wants_flames = false;
    const struct change_request request = {
        &options, {&base->tree, &head->tree}, .sources = head->path, .reused_dump = base->dump};
    /* A commit may be empty, or change nothing that is built. */
    options.rules.allow_same_build |= trees_are_equal(&base->tree, &head->tree, false);
    struct report *report;
    struct error *error =
        git_add_accepts(workspace->top, base->tree.commit, head->tree.commit, &options.rules);
    error = error ? error : change_judge(workspace, &request, &report);
    struct arena scratch = {0};
    const struct destination destination = {fopen(path, "we"), &scratch, .top = (size_t)options.top};
    if (!destination.out)
        _exit(1);
    if (error)
        json_error(&destination, error);
    else
        json_verdict(&destination, report);
    _exit(fclose(destination.out) != 0);
}

static struct error *wait_for(pid_t child)
{
    int status;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        if (subprocess_stop_signal())
            kill(child, subprocess_stop_signal());
    return status == 0 ? NULL
                       : error_new("allocdiff crashed or could not write; judge this commit by itself");
}

/* Under --keep each commit has a folder. Otherwise the two trees each have one, which is used again. */
static const char *folder_for(const struct options *options, const struct built_commit *head)
{
    if (options->keep)
        return text_format("%s/%.12s", options->keep, head->tree.commit);
    const char *folder = text_format("%s.dumps", head->path);
    folder_remove(folder);
    return folder;
}

static struct error *judge(struct workspace *workspace, const struct built_commit *base,
                           struct built_commit *head, const char **report_path)
{
    USE_ARENA(&head->arena);
    if (head->error)
        return error_new("%s", head->error->message);
    if (base->error)
        return error_new("its parent is missing: %s", base->error->message);
    const char *folder = folder_for(workspace->options, head), *dump = text_format("%s/head.1.dump", folder);
    TRY(folder_make(folder));
    unlink(dump);
    *report_path = text_format("%s/report.json", folder);
    const pid_t child = fork();
    if (child == 0)
        judge_and_write(workspace, base, head, folder, *report_path);
    TRY(child < 0 ? error_new("cannot start a process: %s", strerror(errno)) : wait_for(child));
    head->dump = workspace->options->settings.tests && access(dump, F_OK) == 0 ? dump : NULL;
    return NULL;
}

static void add_commit(struct history *history, struct history_commit entry, const struct error *error,
                       const char *report_path, size_t top)
{
    error = error ? error : report_file_read(report_path, top, &entry);
    if (error)
        entry.problem = text_copy(error->message);
    history->judged += !entry.problem;
    history->regressed += entry.regressed;
    history->not_reached--;
    PUSH(history->commits, entry);
    message_print("%u of %zu: %.12s %s", history->commits.count,
                  history->commits.count + history->not_reached, entry.commit, history_phrase_result(&entry));
}

static struct error *conclude(const struct options *options, const struct history *history,
                              const struct error *first_build_error, struct outcome *outcome)
{
    const struct history_commit *unjudged = NULL;
    EACH(commit, history->commits)
        unjudged = commit->problem && !unjudged ? commit : unjudged;
    if (history->judged == 0) {
        TRY(subprocess_check_stop());
        struct error *error = error_new("%s: no commit could be judged; %.12s: %s", history->range,
                                        history->commits.at[0].commit, history->commits.at[0].problem);
        error->detail = first_build_error ? first_build_error->detail : NULL;
        return error;
    }
    outcome->history = mem_copy(history, sizeof *history);
    outcome->status = unjudged && options->rules.strict ? 2 : history->regressed > 0 && !options->advisory;
    return NULL;
}

struct error *replay(struct workspace *workspace, const char *range, struct outcome *outcome)
{
    const struct options *options = workspace->options;
    strings commits = {0};
    TRY(check_options(options));
    TRY(list_commits(workspace->top, range, &commits));
    struct history history = {range, text_shell_words(options->line.at, options->line.count),
                              .not_reached = commits.count};
    struct built_commit pair[2] = {{.path = workspace_path(workspace, "even")},
                                   {.path = workspace_path(workspace, "odd")}};
    message_print("replaying %u commit%s", commits.count, plural(commits.count));
    /* The first build fixes the run path, which must also have room for what the last commit reaches. */
    (void)!workspace_check_out(workspace, HEAD, commits.at[commits.count - 1], false, pair[0].path,
                               &pair[0].tree);
    build_first_parent(workspace, commits.at[0], &pair[1]);
    const struct error *build_error = pair[1].error && pair[1].error->detail
                                          ? NEW(struct error, .detail = text_copy(pair[1].error->detail))
                                          : NULL;
    for (uint32_t i = 0; i < commits.count; i++) {
        struct built_commit *head = &pair[i % 2], *base = &pair[(i + 1) % 2];
        /* The last commit is this one's base. So forget the earlier turns, and count every file that was
         * written until now as base's. */
        workspace->origin.turns.count = 1;
        build(workspace, HEAD, commits.at[i], head);
        const char *report_path = NULL, *subject;
        const struct error *error = judge(workspace, base, head, &report_path);
        if (subprocess_stop_signal())
            break;
        {
            USE_ARENA(&head->arena);
            subject = git_subject(workspace->top, commits.at[i]);
        }
        add_commit(&history, (struct history_commit){commits.at[i], .subject = text_copy(subject)}, error,
                   report_path, (size_t)options->top);
    }
    for (size_t i = 0; i < LENGTH(pair); i++)
        arena_clear(&pair[i].arena);
    return conclude(options, &history, build_error, outcome);
}
