/* Decides which windows and processes the user's rules select. */
#include "judge/filter.h"

#include "base/text.h"

#include <string.h>

static bool has_category(const struct name *name, const char *category)
{
    const strings tags = name_tags(name);
    EACH(tag, tags)
        if (strcmp(*tag, category) == 0)
            return true;
    return false;
}

/* A companion is selected and left out along with its owner. */
static bool is_named_by(const struct window *window, const strings *globs)
{
    return name_matches_any(&window->name, globs) ||
           (window->owner && name_matches_any(&window->owner->name, globs));
}

bool select_allows(const struct rules *rules, const struct window *window)
{
    bool in_category = rules->categories.count == 0;
    EACH(category, rules->categories)
        in_category |= has_category(&window->name, *category);
    return in_category && (rules->filters.count == 0 || is_named_by(window, &rules->filters)) &&
           !is_named_by(window, &rules->excludes);
}

/* A filter such as "*" or "*parse*" is about named windows, even if a process happens to match it. */
static bool is_about_processes(const char *filter)
{
    return text_starts(filter, "proc");
}

static bool asks_for(const struct rules *rules, const struct name *process)
{
    EACH(filter, rules->filters)
        if (is_about_processes(*filter) && name_matches(process, *filter))
            return true;
    return false;
}

bool select_judges(const struct rules *rules, const struct window *window, bool any_named)
{
    return (!window->is_process || !any_named || asks_for(rules, &window->name)) &&
           select_allows(rules, window);
}

bool select_needs_image(const struct rules *rules, const struct image *image)
{
    const struct name process = name_of_process(image->name);
    if (name_matches_any(&process, &rules->excludes))
        return false;
    if (rules->filters.count == 0 || name_matches_any(&process, &rules->filters))
        return true;
    EACH(part, image->parts)
        if (*part && (*part)->name) {
            const struct label *label = map_get(&image->labels, (*part)->name);
            if (select_allows(rules,
                              &(struct window){.name = name_parse(label ? label->name : (*part)->name)}))
                return true;
        }
    return false;
}

bool select_needs_unmeasured(const struct rules *rules, const struct window *process)
{
    bool needed = rules->filters.count == 0 || name_matches_any(&process->name, &rules->filters);
    EACH(filter, rules->filters)
        needed |= !is_about_processes(*filter);
    return needed && !name_matches_any(&process->name, &rules->excludes);
}

static bool any_window(const runs sides[SIDES], bool (*test)(const struct name *, const char *),
                       const char *pattern)
{
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side])
            EACH(window, (*run)->windows)
                if (test(&(*window)->name, pattern))
                    return true;
    return false;
}

struct error *select_check_patterns(const struct rules *rules, const runs sides[SIDES])
{
    EACH(filter, rules->filters)
        if (!any_window(sides, name_matches, *filter))
            return error_no_match("--filter %s matches no window; `allocdiff show` lists them", *filter);
    EACH(category, rules->categories)
        if (!any_window(sides, has_category, *category))
            return error_no_match("--categories: no window has the tag [%s]; `allocdiff show` lists them",
                                  *category);
    return NULL;
}
