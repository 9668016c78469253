/* Subtracts each window's first figures from its later ones, and compares what is left on the two sides. */
#include "run/suites/narrowed_runs.h"

static bool is_wanted(const struct map *wanted, const struct window *window)
{
    return window->test && map_get(wanted, window->test->window);
}

static struct map wanted_by_key(const struct run *run, const struct map *wanted)
{
    struct map found = {0};
    EACH(window, run->windows)
        if (is_wanted(wanted, *window))
            *map_slot(&found, (*window)->name.key) = *window;
    return found;
}

/* Returns false if the window was not measured as it was at first. */
static bool find_shift(const struct window *first, const struct window *later, int128 shift[static 3])
{
    if (!first || !later || first->problem || later->problem || first->figures.ops != later->figures.ops)
        return false;
    shift[0] = (int128)later->figures.allocs - first->figures.allocs;
    shift[1] = (int128)later->figures.bytes - first->figures.bytes;
    shift[2] = (int128)later->figures.net - first->figures.net;
    return true;
}

/* A window that the other side lacks, or has under another name, must repeat its figures. */
static bool shifts_alike(const char *key, enum side side, const struct map first[SIDES],
                         const struct map later[SIDES])
{
    int128 own[3], other[3] = {0};
    const struct window *partner = map_get(&first[!side], key);
    return find_shift(map_get(&first[side], key), map_get(&later[side], key), own) &&
           (!partner || find_shift(partner, map_get(&later[!side], key), other)) && own[0] == other[0] &&
           own[1] == other[1] && own[2] == other[2];
}

static struct run *with_first_figures(const struct run *run, const struct map *first)
{
    struct run *copy = mem_copy(run, sizeof *run);
    copy->windows = (windows){0};
    EACH(window, run->windows) {
        const struct window *before = map_get(first, (*window)->name.key);
        if (!before)
            continue;
        PUSH(copy->windows, mem_copy(*window, sizeof **window));
        copy->windows.at[copy->windows.count - 1]->figures = before->figures;
    }
    return copy;
}

bool narrowed_runs_confirm(const struct run *const first[SIDES], const struct map *wanted,
                           runs narrowed[SIDES])
{
    struct map before[SIDES] = {wanted_by_key(first[BASE], wanted), wanted_by_key(first[HEAD], wanted)};
    bool confirms = true;
    for (uint32_t round = 0; round < narrowed[HEAD].count; round++) {
        struct map later[SIDES] = {wanted_by_key(narrowed[BASE].at[round], wanted),
                                   wanted_by_key(narrowed[HEAD].at[round], wanted)};
        for (enum side side = 0; side < SIDES; side++) {
            EACH(window, first[side]->windows)
                confirms &=
                    !is_wanted(wanted, *window) || shifts_alike((*window)->name.key, side, before, later);
            narrowed[side].at[round] = with_first_figures(narrowed[side].at[round], &before[side]);
        }
        map_free(&later[BASE]);
        map_free(&later[HEAD]);
    }
    map_free(&before[BASE]);
    map_free(&before[HEAD]);
    return confirms;
}
