/* Judges time against the noise of the runs, or by how many rounds agree on a change. */
#include "judge/compare/timing.h"

#include "base/text.h"

#include <math.h>
#include <sys/param.h>

/* The least change in time that is believed. Code alignment shifts a short window by the same few
 * microseconds in every run, and repeating cannot tell that from a real change. A probe has warmed up first,
 * so it has no page faults and few cache misses, and its resolution is finer. */
#define RESOLUTION_NS 100000.0L
#define PROBE_RESOLUTION_NS 2000.0L
#define NOISE_MULTIPLE 3
#define FEWEST_KEPT 4
#define CHANCE_ALLOWED 0.002L /* shared among all the windows */

static bool are_interleaved(const struct verdict *verdict)
{
    const char *session = verdict->runs[BASE].at[0]->session;
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            if (!session || !text_same((*run)->session, session))
                return false;
    return true;
}

static const char *reason_against(const struct verdict *verdict)
{
    const enum job_kind kind = verdict->rules->job_kind;
    bool stacks = false, enough = true;
    for (enum side side = 0; side < SIDES; side++) {
        enough &= verdict->runs[side].count >= TIME_MIN_SAMPLES;
        EACH(run, verdict->runs[side])
            EACH(image, (*run)->images)
                stacks |= (*image)->stacks != STACKS_OFF;
    }
    if (verdict->runs[HEAD].at[0]->has_tests)
        return "each test runs cold, and only those that differ are repeated";
    if (kind == JOB_DRY || kind == JOB_SHORT)
        return text_format("the job kind is %s", kind == JOB_DRY ? "dry" : "short");
    if (verdict->cross_machine)
        return "the runs come from different hosts";
    if (stacks)
        return "stacks were on";
    if (kind != JOB_MEASURED && !enough)
        return "each side needs at least 3 runs, interleaved by `allocdiff ab`";
    return kind != JOB_MEASURED && !are_interleaved(verdict)
               ? "the runs were not interleaved by `allocdiff ab`"
               : NULL;
}

void timing_assess(struct verdict *verdict)
{
    const struct host *first = &verdict->runs[BASE].at[0]->host;
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            verdict->cross_machine |= (*run)->many_hosts || !text_same((*run)->host.name, first->name) ||
                                      !text_same((*run)->host.processor, first->processor);
    verdict->time_reason = reason_against(verdict);
}

/* Estimates the noise as the shortest half: the narrowest range that holds a majority of the runs, divided by
 * the median. That leaves out the few runs that a busy host slows by a lot. At least four runs are kept,
 * since fewer can lie close together by chance. */
static long double spread(const struct samples *samples)
{
    const size_t kept = MIN(samples->count, MAX(samples->count / 2 + 1, FEWEST_KEPT));
    const long double median = amount_value(samples_median(samples));
    long double range = INFINITY;
    for (size_t first = 0; first + kept <= samples->count; first++)
        range = fminl(range, amount_change(samples->at[first], samples->at[first + kept - 1]));
    return median > 0 ? range / median : 0;
}

/* The number of rounds in which the side `slow` took longer than the other, by more than the share `margin`.
 */
static size_t rounds_slower(const struct row *row, size_t rounds, enum side slow, long double margin)
{
    size_t count = 0;
    for (size_t i = 0; i < rounds; i++)
        count += amount_value(axis_amount(&row->repeats[slow][i]->figures, AXIS_TIME)) >
                 amount_value(axis_amount(&row->repeats[slow == HEAD ? BASE : HEAD][i]->figures, AXIS_TIME)) *
                     (1 + margin);
    return count;
}

/* The sign test: the chance that a fair coin shows at least so many heads in so many tosses. */
static long double chance_of(size_t heads, size_t tosses)
{
    long double chance = 0, term = powl(0.5L, (long double)tosses);
    for (size_t count = tosses; count >= heads && count > 0; count--) {
        chance += term;
        term *= (long double)count / (long double)(tosses - count + 1);
    }
    return heads > 0 ? chance : 1;
}

void timing_judge(const struct verdict *verdict, const struct samples sides[SIDES], struct row *row)
{
    struct axis_result *axis_result = &row->axes[AXIS_TIME];
    *axis_result =
        (struct axis_result){.amounts = {samples_median(&sides[BASE]), samples_median(&sides[HEAD])}};
    if (!sides[BASE].known || !sides[HEAD].known)
        return;
    axis_result->status = verdict->time_reason ? STATUS_UNRELIABLE : STATUS_NEUTRAL;
    const struct amount base = axis_result->amounts[BASE];
    if (verdict->time_reason || base.total == 0)
        return;

    const bool is_gated = verdict->rules->gates[AXIS_TIME] && !row->is_tool;
    const bool is_probed = row->repeats[BASE][0]->parts.at[0]->is_probed;
    const long double floor = verdict->rules->time_threshold / 100,
                      resolution =
                          (is_probed ? PROBE_RESOLUTION_NS : RESOLUTION_NS) / (long double)base.total;
    const long double noise = fmaxl(spread(&sides[BASE]), spread(&sides[HEAD]));
    const long double change = axis_result_change(axis_result) / amount_value(base),
                      least = fmaxl(floor, resolution);
    /* A paired test: the two runs of a round see nearly the same load, so drift in the host's speed cancels
     * out. */
    const size_t rounds = MIN(sides[BASE].count, sides[HEAD].count),
                 agreeing = rounds_slower(row, rounds, change > 0 ? HEAD : BASE, least);
    const bool rounds_agree =
        are_interleaved(verdict) &&
        chance_of(agreeing, rounds) * (long double)verdict->rows.count <= CHANCE_ALLOWED;
    const long double limit = rounds_agree ? least : fmaxl(least, NOISE_MULTIPLE * noise);
    /* Interference only ever adds time, so a real change moves the fastest run too. */
    const long double fastest = amount_change(sides[BASE].at[0], sides[HEAD].at[0]) / amount_value(base);
    row->time_noise = (float)(100 * noise);
    row->time_limit = (float)(100 * limit);
    if (is_gated && change > limit && fastest > floor)
        axis_result->status = STATUS_REGRESSED;
    else if (is_gated && -change > limit && -fastest > floor)
        axis_result->status = STATUS_IMPROVED;
    else
        axis_result->worth_a_look = change > least;
    row->is_time_undecided =
        is_gated && axis_result->worth_a_look && fastest > floor && 2 * agreeing > rounds;
}
