/* Answers simple questions about a run and its windows. */
#include "model/run.h"

const struct image_build *run_image_build(const struct run *run, const struct image *image)
{
    static const struct image_build unknown;
    const struct image_build *build = map_pair_get(&run->image_builds, (uintptr_t)image, 0);
    return build ? build : &unknown;
}

bool run_uses_tree(const struct run *run)
{
    EACH(image, run->images)
        if (run_image_build(run, *image)->uses_tree)
            return true;
    return false;
}

bool run_has_lifetimes(const struct run *run)
{
    EACH(image, run->images)
        if ((*image)->lacks_lifetimes)
            return false;
    return run->stacks >= STACKS_LIVE;
}

const struct heap_history *window_history(const struct window *window)
{
    EACH(part, window->parts) {
        const struct heap_history *history = (*part)->history;
        if (history && history->points.at[history->peak_point].net == window->figures.peak)
            return history;
    }
    return NULL;
}
