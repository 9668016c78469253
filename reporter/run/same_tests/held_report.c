/* A rise is excused only where both hold: the test itself changed, and no cause lies in other changed code.
 */
#include "run/same_tests/held_report.h"

#include "base/text.h"
#include "explain/edited_tests.h"
#include "judge/conclude.h"

enum { NAMES_SHOWN = 8, NAME_LIMIT = 120 };

struct review {
    const struct held_runs *plan;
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

rows held_report_edited_rises(const struct report *report, const struct held_runs *plan,
                              const struct test_changes *changes)
{
    struct edits *test_edits = edits_new(plan->test_hunks);
    /* Any test may read a file that is not source code. */
    bool has_edited_data = false;
    EACH(path, changes->edited)
        has_edited_data |= !outline_read(*path, "");
    rows found = {0};
    EACH(row, report->verdict->rows) {
        const struct blame *blame = report_blame(report, *row);
        const char *key = (*row)->key;
        if (!blame || (*row)->presence != MATCHED || !row_has_status(*row, STATUS_REGRESSED))
            continue;
        const bool has_old_text = !plan->third.name || map_get(&plan->held, key);
        /* A test that passes on head and fails in the third tree must differ between the two. */
        const bool differs = has_edited_data || window_has_failed(map_get(&plan->of_third, key)) ||
                             !map_get(&plan->of_head, key);
        if ((!has_old_text && differs) || stacks_reach_edited_test(blame, test_edits, has_old_text))
            PUSH(found, *row);
    }
    return found;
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
    /* Under a regression, this would read as its reason. */
    if (!row->why && !row_has_status(row, STATUS_REGRESSED))
        row->why = text_format("it does more with head's own test files: %s", amounts);
    PUSH(review->doing_more, text_format("%s (%s)", row->key, amounts));
}

static void list_row(struct review *review, struct row *row)
{
    if (map_get(&review->plan->held, row->key))
        compare_with_head(review, row);
    else if (review->plan->third.name && !row->repeats[HEAD][0]->owner)
        PUSH(review->not_held, row->key);
}

static void note(struct report *report, const char *text, const strings *names)
{
    if (names->count > 0)
        PUSH(report->notes, text_format("%s: %s", text, some_of(names)));
}

static void add_notes(struct report *report, const struct review *review, const struct test_changes *changes,
                      const strings *left_out)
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
        note(report, "left out as new test files, so that both sides ran the same tests", left_out);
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
                        const struct test_changes *changes, const rows *edited,
                        const struct hunks *code_hunks, const strings *left_out)
{
    struct review review = {.plan = plan};
    struct edits *code_edits = edits_new(code_hunks), *test_edits = edits_new(plan->test_hunks);
    if (edited->count > 0)
        edits_list_definitions(code_edits, report_blame(report, edited->at[0])->runs[HEAD]);
    bool *is_excused = mem_alloc(report->verdict->rows.count, sizeof *is_excused);
    EACH(row, *edited)
        is_excused[(*row)->index] = causes_avoid_changes(report_blame(report, *row), code_edits, test_edits);
    struct verdict *verdict = verdict_copy(report->verdict);
    EACH(row, verdict->rows) {
        if (is_excused[(*row)->index]) {
            row_excuse(*row, "the tests were edited, and no cause lies in changed code outside them");
            PUSH(review.excused, (*row)->key);
        }
        if ((*row)->presence == MATCHED)
            list_row(&review, *row);
    }
    verdict_conclude_again(verdict);
    report->verdict = verdict;
    add_notes(report, &review, changes, left_out);
}
