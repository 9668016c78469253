/* Looks for the function or the windows that each acceptance names. */
#include "judge/gate/accept_notes.h"

#include "base/text.h"

#include <string.h>

enum { TEXT_SHOWN = 200 };

static bool accepts_a_window(const struct verdict *verdict, const char *glob)
{
    EACH(row, verdict->rows)
        if ((*row)->accepted && name_matches(&(*row)->name, glob))
            return true;
    return false;
}

/* A glob may also accept how a process ended, the loss of an executable, or that of a budget's entry. */
static bool matches_anything(const struct verdict *verdict, const char *glob)
{
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, verdict->runs[side])
            EACH(window, (*run)->windows)
                if (name_matches(&(*window)->name, glob))
                    return true;
    EACH(pattern, verdict->budget_patterns) {
        const struct name name = name_parse(*pattern);
        if (name_matches(&name, glob))
            return true;
    }
    return false;
}

/* A mistyped value, such as "parse" or "parse +4 allocations", reads as a glob. It still starts with the
 * name. */
static const struct function_rise *rise_meant_by(const struct rise_table *table,
                                                 const struct acceptance *acceptance)
{
    if (acceptance->function)
        return map_get(&table->by_plain_name, acceptance->function);
    const struct function_rise *rise = NULL;
    for (const char *end = acceptance->text; !rise && *end;) {
        end = strchrnul(end + 1, ' ');
        rise = map_get(&table->by_plain_name,
                       text_copy_part(acceptance->text, (size_t)(end - acceptance->text)));
    }
    return rise;
}

/* Why the acceptance accepts nothing, or NULL if that needs no note. */
static const char *problem_of(const struct decision *decision, const struct acceptance *acceptance,
                              const struct function_rise *rise)
{
    if (acceptance->function && rise)
        return rise->accepted_by ? NULL : text_format("is too little: the rise is %s", rise->accept_value);
    if (acceptance->function)
        return decision->verdict->counts.regressed > 0 && !decision->rises.table
                   ? "matches nothing, because the causes are not known; record with --stacks"
                   : "matches nothing: no cause of a rise has that name";
    if (matches_anything(decision->verdict, acceptance->text))
        return NULL;
    return rise
               ? text_format("matches no window, and a cause needs its amounts, as in %s", rise->accept_value)
               : "matches nothing: it is no window's name, and no cause with amounts";
}

void accept_notes_add(struct decision *decision, const struct rise_table *table)
{
    EACH(acceptance, decision->verdict->rules->acceptances) {
        const struct function_rise *rise = rise_meant_by(table, acceptance);
        const bool is_used = acceptance->function ? rise && rise->accepted_by == acceptance
                                                  : accepts_a_window(decision->verdict, acceptance->text);
        const char *problem = is_used ? NULL : problem_of(decision, acceptance, rise),
                   *text = text_cut(acceptance->text, TEXT_SHOWN);
        if (is_used)
            PUSH(decision->used, acceptance);
        else if (problem && acceptance->commit)
            PUSH(decision->notes,
                 text_format("\"%s\", which commit %.12s accepts, %s", text, acceptance->commit, problem));
        else if (problem)
            PUSH(decision->notes, text_format("--accept %s %s", text_shell_words(&text, 1), problem));
    }
}
