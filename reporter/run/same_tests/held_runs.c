/* Decides from the first round where each window is judged, and then runs only the trees that a round needs.
 */
#include "run/same_tests/held_runs.h"

#include "base/text.h"
#include "run/same_tests/renames.h"

#include <sys/statvfs.h>

bool window_has_failed(const struct window *window)
{
    return window && window->test && window->test->has_failed;
}

static struct map by_key(const struct run *run)
{
    struct map found = {0};
    EACH(window, run->windows)
        *map_slot(&found, (*window)->name.key) = *window;
    return found;
}

/* Maps the path of each executable in which something failed to that window, or to a test's if there are
 * several.
 */
static struct map find_failures(const struct run *run)
{
    struct map failures = {0};
    EACH(window, run->windows)
        if (window_has_failed(*window)) {
            void **slot = map_slot(&failures, (*window)->test->suite->path);
            *slot = *slot && (*window)->test->is_executable ? *slot : *window;
        }
    return failures;
}

/* A failure cuts work short, so only the windows of other tests are still whole. If only an executable's
 * status shows the failure, it may be that of any of its tests. */
static bool is_whole(const struct held_runs *plan, const struct map *failures, const struct window *window)
{
    if (!window->test)
        return !plan->third_has_failures;
    const struct window *failure = map_get(failures, window->test->suite->path);
    return !failure || (!failure->test->is_executable && !window->test->is_executable);
}

static void choose_held(struct held_runs *plan, const struct run *third)
{
    const struct map failures = find_failures(third);
    plan->of_third = by_key(third);
    plan->third_has_failures = failures.table || ending_status(third->dumps.at[0]->status) != 0;
    EACH(each, third->windows) {
        const struct window *window = *each;
        /* A test that starts processes only on the new code has a companion that base lacks. */
        const struct window *base =
            map_get(&plan->of_base, (window->owner ? window->owner : window)->name.key);
        if (base && !base->problem && !window->problem && is_whole(plan, &failures, window))
            *map_slot(&plan->held, window->name.key) = *each;
    }
}

static void find_renames(struct held_runs *plan)
{
    strings names[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        EACH(window, plan->first[side]->windows) {
            const char *key = (*window)->name.key;
            if ((*window)->test && !(*window)->owner && !(*window)->problem && !map_get(&plan->held, key) &&
                !map_get(side == BASE ? &plan->of_head : &plan->of_base, key))
                PUSH(names[side], key);
        }
    plan->renames = renames_find(names, plan->test_hunks);
}

/* A new window is judged from zero. So a test that kept memory already must keep more, or its old leak would
 * read as new. */
static bool is_extended(const struct held_runs *plan, const char *key)
{
    const struct window *third = map_get(&plan->held, key), *head = map_get(&plan->of_head, key);
    if (!plan->repeats_extended || !third || !head || !head->test || head->owner || head->problem)
        return false;
    const struct figures *old = &third->figures, *new = &head->figures;
    return new->net > old->net || (old->net <= 0 && (new->allocs > old->allocs || new->bytes > old->bytes));
}

static bool is_selected(const struct map *selected, const struct window *window)
{
    return !selected || (window->test && map_get(selected, window->test->window));
}

/* Whether the round needs the third tree, or else whether it needs head. */
static bool needs_tree(const struct held_runs *plan, const struct ab_session *session, bool is_third)
{
    struct map names = {0};
    if (session->selected)
        EACH(name, *session->selected)
            *map_slot(&names, *name) = &names;
    bool is_needed = !is_third && plan->third_has_failures;
    EACH(window, plan->first[is_third ? BASE : HEAD]->windows) {
        const char *key = (*window)->name.key;
        is_needed |= ((map_get(&plan->held, key) != NULL) == is_third || is_extended(plan, key)) &&
                     is_selected(session->selected ? &names : NULL, *window);
    }
    map_free(&names);
    return is_needed;
}

/* Head's window for a held test counts only if it failed, which stops the verdict. */
static bool is_from_third(const struct held_runs *plan, const char *key)
{
    return map_get(&plan->held, key) && !window_has_failed(map_get(&plan->of_head, key));
}

static void add_windows_of_head(const struct held_runs *plan, const struct run *head, struct run *joined)
{
    EACH(each, head->windows) {
        struct window *window = *each;
        const char *old_key = map_get(&plan->renames, window->name.key);
        if (is_extended(plan, window->name.key)) {
            window = mem_copy(window, sizeof *window);
            window->name.full = window->name.key = text_format("%s@head", window->name.key);
            window->test = mem_copy(window->test, sizeof *window->test);
            window->test->identity = window->name.key;
        } else if (old_key) {
            window = mem_copy(window, sizeof *window);
            window->name.key = old_key;
        }
        /* What only head's version of a held test starts is not judged. */
        if (!is_from_third(plan, (window->owner ? window->owner : window)->name.key))
            PUSH(joined->windows, window);
    }
}

/* Either run may be NULL. The result is a copy of the first that is not, so its status is that one's. */
static struct run *join(const struct held_runs *plan, const struct run *head, const struct run *third)
{
    struct run *joined = mem_copy(head ? head : third, sizeof *joined);
    joined->path = side_name(HEAD);
    joined->windows = (windows){0};
    if (third)
        EACH(window, third->windows)
            if (is_from_third(plan, (*window)->name.key))
                PUSH(joined->windows, *window);
    if (head)
        add_windows_of_head(plan, head, joined);
    if (!head || !third)
        return joined;
    if (third->stacks != STACKS_OFF)
        joined->stack_table = third->stack_table;
    joined->image_builds = (struct map){0};
    const struct run *const both[] = {head, third};
    for (size_t i = 0; i < LENGTH(both); i++)
        EACH(image, both[i]->images)
            *map_pair_slot(&joined->image_builds, (uintptr_t)*image, 0) =
                (void *)run_image_build(both[i], *image);
    return joined;
}

static struct error *record_third(const struct held_runs *plan, struct recorder recorder,
                                  const struct ab_session *session, size_t round, const struct run *head,
                                  struct recording *recording)
{
    struct ab_side third = plan->third;
    third.beside = head;
    /* An old test may hang on the new code. */
    if (recorder.settings.timeout == 0 && !plan->held.table)
        recorder.settings.timeout = timeout_for_suspected_hang(plan->seconds);
    return ab_side_record(&recorder, session, &third, HEAD, round, recording);
}

/* Only a failure that the code may have caused leads to the rules for tests that cannot be held. */
static struct error *check_disk(const char *folder)
{
    enum { LEAST_FREE_BYTES = 256 << 10 };
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
                   disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES
               ? error_new("base's tests failed on head's code while the disk was full; set TMPDIR to a "
                           "larger disk")
               : NULL;
}

static struct error *record_first(struct held_runs *plan, const struct recorder *recorder,
                                  const struct ab_session *session, enum side side, size_t round,
                                  struct recording *recording)
{
    struct ab_side ab_side = session->sides[side];
    ab_side.reused_dump = side == BASE ? plan->reused_dump : NULL;
    const double start = monotonic_seconds();
    TRY(ab_side_record(recorder, session, &ab_side, side, round, recording));
    plan->seconds += monotonic_seconds() - start;
    plan->first[side] = recording->run;
    *(side == BASE ? &plan->of_base : &plan->of_head) = by_key(recording->run);
    if (side == BASE || !plan->third.name)
        return NULL;
    struct recording third = {0};
    if (plan->third.idle_path) {
        const struct error *error = record_third(plan, *recorder, session, round, recording->run, &third);
        TRY(subprocess_check_stop());
        plan->third_problem = error ? error->message : NULL;
        third.run = error ? NULL : third.run;
    }
    if (third.run)
        choose_held(plan, third.run);
    if (plan->third_problem || plan->third_has_failures)
        TRY(check_disk(recorder->scratch));
    find_renames(plan);
    recording->run = join(plan, recording->run, third.run);
    return NULL;
}

struct error *held_runs_record(void *context, const struct recorder *recorder,
                               const struct ab_session *session, enum side side, size_t round,
                               struct recording *recording)
{
    struct held_runs *plan = context;
    if (!plan->first[side])
        return record_first(plan, recorder, session, side, round, recording);
    if (side == BASE || !plan->third.name)
        return ab_side_record(recorder, session, &session->sides[side], side, round, recording);
    const bool needs_third = needs_tree(plan, session, true);
    struct recording head = {0}, third = {0};
    struct error *error = NULL;
    if (!needs_third || needs_tree(plan, session, false))
        error = ab_side_record(recorder, session, &session->sides[HEAD], HEAD, round, &head);
    if (!error && needs_third)
        error = record_third(plan, *recorder, session, round, head.run, &third);
    *recording = head.run || !needs_third ? head : third;
    TRY(error);
    recording->run = join(plan, head.run, third.run);
    return NULL;
}
