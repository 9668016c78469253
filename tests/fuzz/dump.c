/* Dumps, parted by form feeds: the first is the base, and the others are repeats of head. They are compared,
 * listed and checked against a budget made from them, whole and then under --within, in every format. */
#include "base/text.h"
#include "cli/commands/stages.h"
#include "fuzz.h"
#include "judge/budget/check.h"
#include "judge/budget/update.h"
#include "load/merge/load.h"

#include <string.h>

enum { DUMPS_TAKEN = 3 };

static void render(const struct report *report, const struct listing *listing, const struct error *error)
{
    const strings names = text_split(format_names(listing != NULL), ",");
    const bool has_stacks = listing ? listing->run->stacks != STACKS_OFF
                                    : report && report_blame(report, report->verdict->rows.at[0]);
    struct arena scratch = {0};
    struct writer writer;
    const struct destination destination = {writer_open(&writer), &scratch, .top = 2};
    EACH(name, names) {
        const struct format *format = format_named(*name);
        if (error && format->error)
            format->error(&destination, error);
        if (error || (format->needs_stacks && !has_stacks))
            continue;
        if (listing)
            format->listing(&destination, listing);
        else
            format->verdict(&destination, report);
    }
    const char *text = writer_close(&writer);
    REQUIRE(text_utf8(text) == text && !strchr(text, '\033'));
}

static struct error *load(const uint8_t *data, size_t size, runs sides[SIDES])
{
    for (size_t i = 0, start = 0; i < DUMPS_TAKEN && start <= size; i++) {
        const uint8_t *feed = memchr(data + start, '\f', size - start);
        const size_t end = feed ? (size_t)(feed - data) : size;
        struct run *run;
        TRY(run_load(fuzz_file(data + start, end - start), NULL, &run));
        /* The input must not choose which of this machine's files are opened. */
        EACH(module, run->stack_table.modules)
            (*module)->has_sources = true;
        PUSH(sides[i > 0], run);
        start = end + 1;
    }
    if (sides[HEAD].count == 0)
        PUSH(sides[HEAD], sides[BASE].at[0]);
    return NULL;
}

/* A run keeps the budget that is made from it. */
static struct error *check(const struct options *options, runs sides[SIDES])
{
    struct budget budget = {.path = "budget"};
    strings changes = {0};
    struct verdict *verdict;
    for (enum side side = 0; side < SIDES; side++) {
        TRY(update_budget(&budget, sides[side].at[0], &options->rules, &changes));
        TRY(check_budget(&budget, sides[side].at[0], &options->rules, &verdict));
        REQUIRE(side == HEAD || verdict->result != RESULT_REGRESSED);
    }
    struct report report = {verdict,
                            .explanation = blame_verdict(verdict, verdict->runs, &(struct blame_options){0})};
    TRY(stage_gate(&report));
    render(&report, NULL, NULL);
    return NULL;
}

static void run_commands(const struct options *options, runs sides[SIDES])
{
    struct report *report = NULL;
    const struct error *error = stage_judge(options, sides, NULL, &report);
    error = error ? error : stage_gate(report);
    render(error ? NULL : report, NULL, error);
    struct listing *listing;
    if (!listing_new(sides[HEAD].at[0], &options->rules, &listing))
        render(NULL, listing, NULL);
    if ((error = check(options, sides)))
        render(NULL, NULL, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    struct options options = {
        .rules = {.gates = {[AXIS_ALLOCS] = true, [AXIS_BYTES] = true, [AXIS_TIME] = true},
                  .job_kind = JOB_MEASURED,
                  .allow_same_build = true}};
    options.wants_flames = true;
    rules_add_acceptance(&options.rules, "old*", NULL);
    rules_add_acceptance(&options.rules, "allocate +2 allocs +64 B", NULL);
    runs sides[SIDES] = {0};
    const struct error *error = load(data, size, sides);
    if (error) {
        render(NULL, NULL, error);
    } else {
        run_commands(&options, sides);
        options.rules.within = "allocate";
        options.rules.gates_waste = true;
        run_commands(&options, sides);
    }
    arena_clear(&scratch);
    return 0;
}
