/* Runs the rounds of a session, and checks each run as it ends. */
#include "run/record/ab_session.h"

#include "base/text.h"
#include "judge/compare/soundness.h"
#include "load/functions/review.h"
#include "load/merge/load.h"
#include "run/record/program_file.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ADDED_ROUNDS = 36, MOST_ADDED_SECONDS = 60 };

/* A folder can be given another parent only while it is writable. */
static bool move_entry(const char *from, const char *to)
{
    struct stat status;
    return rename(from, to) == 0 || (errno == EACCES && lstat(from, &status) == 0 &&
                                     S_ISDIR(status.st_mode) && chmod(from, status.st_mode | S_IWUSR) == 0 &&
                                     rename(from, to) == 0 && chmod(to, status.st_mode) == 0);
}

/* The folders themselves stay, because one of them reserves the run path. */
static bool move_entries(const char *from, const char *to)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    DIR *folder = opendir(from);
    bool is_moved = folder != NULL;
    for (const struct dirent *entry; is_moved && (entry = readdir(folder));)
        is_moved =
            text_same(entry->d_name, ".") || text_same(entry->d_name, "..") ||
            move_entry(text_format("%s/%s", from, entry->d_name), text_format("%s/%s", to, entry->d_name));
    if (folder)
        closedir(folder);
    arena_clear(&scratch);
    return is_moved;
}

struct error *ab_side_enter(const struct ab_side *ab_side, enum side side)
{
    if (ab_side->origin)
        build_origin_begin_turn(ab_side->origin, side);
    if (ab_side->idle_path && (!move_entries(ab_side->idle_surroundings, ab_side->run_surroundings) ||
                               rename(ab_side->idle_path, ab_side->run_path) != 0))
        return error_new("%s: cannot be moved: %s; check TMPDIR", ab_side->idle_path, strerror(errno));
    return NULL;
}

void ab_side_leave(const struct ab_side *ab_side)
{
    if (ab_side->idle_path && rename(ab_side->run_path, ab_side->idle_path) == 0)
        move_entries(ab_side->run_surroundings, ab_side->idle_surroundings);
}

static struct error *record_or_load(const struct recorder *recorder, const struct ab_side *ab_side,
                                    const struct run_request *request, struct recording *recording)
{
    if (ab_side->reused_dump) {
        TRY(run_load(ab_side->reused_dump, program_file_obstacle, &recording->run));
        functions_review(recording->run, false);
        return NULL;
    }
    TRY(record(recorder, request, recording));
    /* Without stacks, no window refers to the stack table. */
    return ab_side->beside && recording->run->stacks != STACKS_OFF
               ? run_load_beside(ab_side->beside, request->dump, program_file_obstacle, &recording->run)
               : NULL;
}

struct error *ab_side_record(const struct recorder *recorder, const struct ab_session *session,
                             const struct ab_side *ab_side, enum side side, size_t round,
                             struct recording *recording)
{
    const char *name = ab_side->name ? ab_side->name : side_name(side);
    struct run_request request = ab_side->request;
    request.quiet = true;
    request.title = name;
    request.is_partial = session->is_partial;
    request.dump = text_format("%s/%s%s.%zu.dump", round ? session->folder : recorder->scratch,
                               session->label, name, round);
    *recording = (struct recording){0};
    TRY(ab_side_enter(ab_side, side));
    struct error *error = record_or_load(recorder, ab_side, &request, recording);
    struct run *run = recording->run;
    if (!error && ab_side->origin)
        run->image_builds = build_origin_inspect(ab_side->origin, side, run);
    ab_side_leave(ab_side);
    /* A temporary path means nothing in a message. */
    if (error && text_starts(error->message, request.dump))
        error->message = text_format("%s%s", name, error->message + strlen(request.dump));
    TRY(error);
    run->path = ((struct dump *)run->dumps.at[0])->path = name;
    run->is_partial = session->is_partial;
    return NULL;
}

static struct error *run_side(const struct recorder *recorder, const struct ab_session *session,
                              enum side side, size_t round, runs *kept)
{
    struct recording recording = {0};
    struct error *error =
        session->record_side
            ? session->record_side(session->record_context, recorder, session, side, round, &recording)
            : ab_side_record(recorder, session, &session->sides[side], side, round, &recording);
    error = error ? error : soundness_check_run(recording.run, session->rules);
    if (error) {
        if (!text_starts(error->message, side_name(side)))
            error->message = text_format("%s: %s", side_name(side), error->message);
        error->detail = error->detail ? error->detail : recording.last_output;
        if (recording.about_variables)
            error->message = text_format("%s; %s", error->message, recording.about_variables);
        return error;
    }
    if (recording.about_variables && ending_status(recording.ending) == 0)
        PUSH(recording.run->notes, recording.about_variables);
    if (round > 0)
        PUSH(*kept, recording.run);
    return NULL;
}

/* `done` counts the rounds so far, with the warm-ups. */
static struct error *run_round(const struct recorder *recorder, const struct ab_session *session, size_t done,
                               runs sides[SIDES])
{
    const size_t round = done < session->warmups ? 0 : done - session->warmups + 1;
    for (size_t turn = 0; turn < SIDES; turn++) {
        const enum side side = (enum side)((done + turn) % SIDES);
        TRY(run_side(recorder, session, side, round, &sides[side]));
    }
    return NULL;
}

static struct error *add_rounds(const struct recorder *recorder, const struct ab_session *session,
                                runs sides[SIDES])
{
    const size_t planned = session->warmups + session->rounds, most = planned + MOST_ADDED_ROUNDS;
    const double deadline = monotonic_seconds() + MOST_ADDED_SECONDS;
    for (size_t done = planned;
         done < most && monotonic_seconds() < deadline && session->is_undecided(session->context, sides);
         done++) {
        if (session->progress)
            session->progress(done, most);
        TRY(run_round(recorder, session, done, sides));
    }
    return NULL;
}

struct error *ab_session_run(struct recorder *recorder, const struct ab_session *session, runs sides[SIDES])
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    recorder->session = text_format("%jx-%lx-%x", (intmax_t)now.tv_sec, now.tv_nsec, (unsigned)getpid());
    const size_t total = session->warmups + session->rounds;
    time_t second = 0;
    for (size_t done = 0; done < total; done++) {
        const size_t round = done < session->warmups ? 0 : done - session->warmups + 1;
        if (session->progress)
            session->progress(done, total);
        if (round > 1 && (round == session->rounds || session->is_settled))
            wait_for_next_second(second);
        TRY(run_round(recorder, session, done, sides));
        if (round == 1)
            second = time(NULL);
        else if (round > 1 && session->is_settled && session->is_settled(session->context, sides))
            break;
    }
    return session->is_undecided ? add_rounds(recorder, session, sides) : NULL;
}
