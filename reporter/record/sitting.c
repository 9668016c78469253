#include "record/sitting.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct error *contender_enter(const struct contender *contender)
{
    if (contender->parked && rename(contender->parked, contender->stage) != 0)
        return error_new("%s: cannot be moved: %s; check TMPDIR", contender->parked, strerror(errno));
    return NULL;
}

void contender_leave(const struct contender *contender)
{
    if (contender->parked)
        rename(contender->stage, contender->parked);
}

/* Round 0 is for the warm-ups, whose dumps are not kept. */
static struct error *run_side(const struct studio *studio, const struct sitting *sitting, enum side side,
                              size_t round, runs *kept)
{
    const struct contender *contender = &sitting->sides[side];
    const char *name = side_name(side);
    struct take take = contender->take;
    take.quiet = true;
    take.dump = text_format("%s/%s%s.%zu.dump", round ? sitting->folder : studio->scratch, sitting->label,
                            name, round);
    struct recording recording;
    TRY(contender_enter(contender));
    struct error *error = record(studio, &take, &recording);
    contender_leave(contender);
    if (recording.run) {
        /* A temporary path means nothing in a message. */
        recording.run->path = ((struct dump *)recording.run->dumps.at[0])->path = name;
        error = error ? error : run_check_status(recording.run, sitting->expected_exit);
    }
    if (error) {
        const char *rest = text_starts(error->message, take.dump) ? error->message + strlen(take.dump) : NULL;
        if (rest || !text_starts(error->message, name))
            error->message =
                rest ? text_format("%s%s", name, rest) : text_format("%s: %s", name, error->message);
        error->detail = recording.last_output;
        return error;
    }
    if (round > 0)
        PUSH(*kept, recording.run);
    return NULL;
}

struct error *sitting_run(struct studio *studio, const struct sitting *sitting, runs sides[SIDES])
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    studio->sitting = text_format("%jx-%lx-%x", (intmax_t)now.tv_sec, now.tv_nsec, (unsigned)getpid());
    const size_t total = sitting->warmups + sitting->rounds;
    time_t second = 0;
    for (size_t done = 0; done < total; done++) {
        const size_t round = done < sitting->warmups ? 0 : done - sitting->warmups + 1;
        sitting->progress(done, total);
        if (round > 1 && round == sitting->rounds)
            record_pass_second(second);
        for (size_t turn = 0; turn < SIDES; turn++) {
            const enum side side = (enum side)((done + turn) % SIDES);
            TRY(run_side(studio, sitting, side, round, &sides[side]));
        }
        if (round == 1)
            second = time(NULL);
    }
    return NULL;
}
