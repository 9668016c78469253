/* Only the names of variables are ever printed, never their values. */
#include "run/record/dropped.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

enum { LIST_LIMIT = 4000 };

/* A shell sets these for itself. */
static bool is_from_shell(const char *name)
{
    return text_same(name, "_") || text_same(name, "SHLVL") || text_same(name, "PWD") ||
           text_same(name, "OLDPWD");
}

static strings dropped_variables(char *const *environment)
{
    strings dropped = {0};
    for (char **entry = environ; *entry; entry++) {
        const char *name = text_copy_part(*entry, strcspn(*entry, "="));
        char *const *kept = environment;
        while (*kept && strncmp(*kept, *entry, strlen(name) + 1) != 0)
            kept++;
        if (!*kept && !is_from_shell(name) && !text_starts(name, "COUNTALLOC_") &&
            !text_starts(name, "ALLOCDIFF_"))
            PUSH(dropped, name);
    }
    return dropped;
}

static const char *asked_for_text(const strings *dropped, const struct run *run)
{
    struct map missed = {0};
    EACH(image, run->images)
        EACH(name, (*image)->missed_variables)
            *map_slot(&missed, *name) = (void *)*name;
    strings asked = {0};
    EACH(name, *dropped)
        if (map_get(&missed, *name))
            PUSH(asked, *name);
    map_free(&missed);
    if (asked.count == 0)
        return NULL;
    return text_format(
        "the program asked for %s, which the steady environment leaves out; pass --env %s if it "
        "needs that",
        text_cut(text_join(&asked, ", "), LIST_LIMIT), asked.count == 1 ? asked.at[0] : "NAME");
}

const char *dropped_variables_advice(char *const *environment, const struct run *run, struct ending ending)
{
    const strings dropped = dropped_variables(environment);
    const char *asked = asked_for_text(&dropped, run);
    if (asked || dropped.count == 0 || ending_status(ending) == 0 || ending_is_stop(ending))
        return asked;
    return text_format("if the command failed for lack of a variable, pass that with --env NAME, or all with "
                       "--keep-env; the steady environment left out %s",
                       text_cut(text_join(&dropped, ", "), LIST_LIMIT));
}
