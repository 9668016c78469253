#include "attribute/within.h"

#include "base/text.h"
#include "compare/select.h"
#include "symbols/demangle.h"

enum place { OUTSIDE, INSIDE, UNDECIDED };

/* Where each stack lies. One that is cut off may have had the function in the part that is missing. */
static uint8_t *place_stacks(const struct code *code, const bool *matches, bool *found)
{
    uint8_t *places = mem_alloc(code->stacks.count, 1);
    for (size_t i = 1; i < code->stacks.count; i++) {
        const struct frame *frame = code->frames.at[code->stacks.at[i].frame];
        places[i] = frame->is_cut_off ? UNDECIDED : places[code->stacks.at[i].caller];
        for (size_t level = 0; level < frame->steps->count; level++)
            if (matches[frame->steps->at[level].function->index])
                places[i] = INSIDE;
        *found |= places[i] == INSIDE;
    }
    return places;
}

static void narrow_window(const struct run *run, struct window *window, const uint8_t *places)
{
    struct figures sum = figures_unknown(window->figures.ops);
    sum.allocs = sum.bytes = sum.net = 0;
    struct site_group *kept = NEW(struct site_group);
    EACH_SITE(site, group, window) {
        if (places[site->stack] == UNDECIDED && run->code.stacks.at[site->stack].caller)
            window->problem = "some stacks are cut off at the depth limit, so --within cannot place them; "
                              "use a named window";
        if (places[site->stack] != INSIDE)
            continue;
        sum.allocs += site->allocs;
        sum.bytes += site->bytes;
        sum.net += site->bytes - site->freed_bytes;
        PUSH(kept->sites, *site);
        if (site->sizes) {
            PUSH(kept->sizes, (*group)->sizes.at[site->sizes - 1]);
            kept->sites.at[kept->sites.count - 1].sizes = kept->sizes.count;
        }
    }
    if (run->stacks != STACKS_LIVE)
        sum.net = UNKNOWN;
    struct part *part = NEW(struct part, .image = window->parts.at[0]->image, .figures = sum);
    PUSH(part->groups, kept);
    window->parts.at[0] = part;
    window->parts.count = 1;
    window->figures = window->problem ? figures_unknown(UNKNOWN) : sum;
}

/* With nothing of the function left in head, every window that had some would read as improved. */
static struct error *check_vanishing(const runs *base, const struct rules *rules)
{
    EACH(run, *base)
        EACH(window, (*run)->windows) {
            const struct name *name = &(*window)->name;
            if (select_judges(rules, *window, (*run)->has_named) && (*window)->figures.allocs > 0 &&
                !name_matches_any(name, &rules->accepts))
                return error_new(
                    "--within %s: head allocates nothing beneath it, or it was renamed or inlined; "
                    "if that is as intended, pass --accept %s",
                    rules->within, text_shell_words(&name->key, 1));
        }
    return NULL;
}

struct error *within_narrow(const runs sides[SIDES], const struct naming *naming, const struct rules *rules)
{
    const char *glob = rules->within;
    bool *matches = mem_alloc(naming->functions.count, sizeof *matches), found[SIDES] = {false, false};
    const char *simplified = demangle(glob), *qualified = text_format("*::%s", glob);
    EACH(function, naming->functions) {
        const char *name = (*function)->name;
        matches[(*function)->index] =
            glob_matches(glob, name) || text_same(simplified, name) || glob_matches(qualified, name);
    }
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side]) {
            if ((*run)->stacks == STACKS_OFF)
                return error_new("%s: --within needs stacks; %s", (*run)->path,
                                 (*run)->no_stacks ? (*run)->no_stacks
                                                   : "record with `allocdiff run --stacks`");
            uint8_t *places = place_stacks(&(*run)->code, matches, &found[side]);
            EACH(window, (*run)->windows)
                if (!(*window)->problem)
                    narrow_window(*run, *window, places);
            mem_free(places);
        }
    if (!found[BASE] && !found[HEAD])
        return error_no_match(
            "--within %s: no allocation is made beneath such a function; `allocdiff show` lists the names, "
            "and an inlined function needs debug information",
            glob);
    return found[HEAD] ? NULL : check_vanishing(&sides[BASE], rules);
}
