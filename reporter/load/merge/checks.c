/* Checks whether a run can be judged at all, and words the errors if it cannot. */
#include "load/merge/checks.h"

#include "base/text.h"
#include "load/merge/processes.h"

static bool is_failure(struct ending ending, int64_t expected)
{
    return (ending.kind == END_EXIT || ending.kind == END_SIGNAL) && !ending_is_stop(ending) &&
           ending_status(ending) != 0 && ending_status(ending) != expected;
}

struct error *run_check_status(const struct run *run, int64_t expected)
{
    EACH(dump, run->dumps) {
        const struct image *first = (*dump)->images.at[0];
        const struct ending ending = processes_first_ending(*dump);
        if (is_failure(ending, expected))
            return error_new(
                "%s: %s %s, so its work may not have been done; fix it, or pass --expect-exit %d",
                (*dump)->path, (*dump)->under_shell ? "the command" : first->name, ending_text(ending),
                ending_status(ending));
    }
    return NULL;
}

struct error *run_window_error(const struct run *run, const struct window *window)
{
    return error_new("%s: %s: %s", run->path, text_cut(window->name.full, 200), window->problem);
}

struct error *run_check_measured(const struct run *run)
{
    EACH(window, run->windows)
        if (!(*window)->problem)
            return NULL;
    if (run->windows.count == 0)
        return error_new("%s: the command ran no program, so nothing was measured; give it one", run->path);
    return run_window_error(run, run->windows.at[0]);
}

struct error *run_check_functions(const struct run *run, const strings *excludes)
{
    EACH(failed, run->failed_requests)
        if (!run->is_partial && !name_matches_any(&failed->window, excludes))
            return error_new("%s: %s", run->path, failed->problem);
    return NULL;
}
