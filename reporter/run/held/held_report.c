/* A rise is excused only where both hold: the test itself changed, and no cause lies in other changed code.
 */
#include "run/held/held_report.h"

#include "base/text.h"
#include "explain/edited_tests.h"
#include "judge/conclude.h"

enum { NAMES_SHOWN = 8, NAME_LIMIT = 120 };

struct review {
    const struct report *report;
    const struct held_runs *plan;
    struct edits *test_edits;
    bool has_edited_data; /* a held file is not source code, so any test may read it */
    strings excused, not_held, doing_more, removed;
};

static const char *some_of(const strings *names)
{
    strings shown = {0};
    for (uint32_t i = 0; i < names->count && i < NAMES_SHOWN; i++)
        PUSH(shown, text_cut(names->at[i], NAME_LIMIT));
    if (names->count > NAMES_SHOWN)
        PUSH(shown, text_format("and %u more", names->count - NAMES_SHOWN));
    return text_join(&shown, ", ");
}

/* `is_fixed` tells that the row's figures come from base's test files, and perhaps some that head adds. */
static bool was_edited(const struct review *review, const struct row *row, const struct blame *blame,
                       bool is_fixed)
{
    const struct held_runs *plan = review->plan;
    /* A test that passes on head and fails in the third tree differs between the two. */
    if (!is_fixed && (review->has_edited_data || window_has_failed(map_get(&plan->of_third, row->key)) ||
                      !map_get(&plan->of_head, row->key)))
        return true;
    return stacks_reach_edited_test(blame, review->test_edits, is_fixed);
}

static void judge_rise(struct review *review, struct row *row, bool is_fixed)
{
    const struct blame *blame = report_blame(review->report, row);
    if (!blame || !was_edited(review, row, blame, is_fixed) ||
        !causes_avoid_changes(blame, review->report->trees))
        return;
    row_excuse(row, "the tests were edited, and no cause lies in changed code outside them");
    PUSH(review->excused, row->key);
}

/* Lists a held test that allocates more as head has it, than on base and in the third tree. */
static void compare_with_head(struct review *review, struct row *row)
{
    const struct window *head = map_get(&review->plan->of_head, row->key),
                        *third = map_get(&review->plan->held, row->key),
                        *base = map_get(&review->plan->of_base, row->key);
    if (!head && row->name.is_test && !third->owner)
        PUSH(review->removed, row->key);
    if (!head || !base || head->problem || row->is_tool || row_is_unstable(row))
        return;
    strings rises = {0};
    for (enum axis axis = AXIS_ALLOCS; axis <= AXIS_NET; axis++) {
        const struct amount own = axis_amount(&head->figures, axis),
                            held = axis_amount(&third->figures, axis),
                            old = axis_amount(&base->figures, axis);
        if (own.total == UNKNOWN || held.total == UNKNOWN || old.total == UNKNOWN ||
            amount_difference(held, own) <= 0 || amount_difference(old, own) <= 0)
            continue;
        PUSH(rises, text_format("%s %s", number_signed(amount_change(held, own)), axis_units[axis]));
        row->axes[axis].worth_a_look |= row->axes[axis].status != STATUS_REGRESSED;
    }
    if (rises.count == 0)
        return;
    const char *amounts = text_join(&rises, " ");
    row->why = row->why ? row->why : text_format("it does more with head's own test files: %s", amounts);
    PUSH(review->doing_more, text_format("%s (%s)", row->key, amounts));
}

static void review_row(struct review *review, struct row *row)
{
    const bool is_held = map_get(&review->plan->held, row->key), has_third = review->plan->third.name;
    if (row_has_status(row, STATUS_REGRESSED))
        judge_rise(review, row, is_held || !has_third);
    if (is_held)
        compare_with_head(review, row);
    else if (has_third && !row->repeats[HEAD][0]->owner)
        PUSH(review->not_held, row->key);
}

static void note(struct report *report, const char *text, const strings *names)
{
    if (names->count > 0)
        PUSH(report->notes, text_format("%s: %s", text, some_of(names)));
}

static void add_notes(struct report *report, const struct review *review, const struct test_changes *changes,
                      bool lacks_added)
{
    const struct held_runs *plan = review->plan;
    if (plan->third.name && (!plan->third.idle_path || plan->third_problem)) {
        note(report,
             text_format("every test was judged as head has it, because head %s with base's test files",
                         plan->third_problem ? "does not run" : "does not build"),
             &changes->edited);
        if (plan->third_problem)
            PUSH(report->notes, plan->third_problem);
    } else {
        report->held_files = changes->edited;
        note(report, "held as base has them, so that both sides ran the same tests", &changes->edited);
        note(report, "left out as new test files, so that both sides ran the same tests",
             lacks_added ? &changes->added : &(strings){0});
        note(report, "judged as head has them, because base's versions fail or do not run on the new code",
             &review->not_held);
    }
    note(report,
         "passed as edited tests, since no cause of their rise lies in changed code outside the tests",
         &review->excused);
    note(report,
         "doing more only with head's own test files, which passes (if a file is no test, correct that with "
         "--test-files)",
         &review->doing_more);
    note(report, "removed or renamed in head, and judged as base has them", &review->removed);
}

void held_report_revise(struct report *report, const struct held_runs *plan,
                        const struct test_changes *changes, bool lacks_added)
{
    if (changes->edited.count + changes->added.count == 0)
        return;
    struct review review = {report, plan, .test_edits = edits_new(plan->test_hunks)};
    EACH(path, changes->edited)
        review.has_edited_data |= !outline_read(*path, "");
    struct verdict *verdict = verdict_copy(report->verdict);
    EACH(row, verdict->rows)
        if ((*row)->presence == MATCHED)
            review_row(&review, *row);
    verdict_conclude_again(verdict);
    report->verdict = verdict;
    add_notes(report, &review, changes, lacks_added);
}
