/* Compares what each side's run says of the function: why it was not hooked, and where it was inlined. */
#include "judge/compare/functions.h"

#include "base/text.h"

#include <string.h>

enum { NAME_SHOWN = 200 };

static const char *refusal_of(const struct run *run, const char *function)
{
    EACH(request, run->hook_requests)
        EACH(refusal, (*request)->refusals)
            if (text_same(refusal->name, function))
                return refusal->reason;
    return NULL;
}

static int64_t inlined_copies(const struct run *run, const char *function)
{
    EACH(request, run->hook_requests)
        EACH(inlined, (*request)->inlined)
            if (text_same(inlined->name, function))
                return inlined->copies;
    return 0;
}

/* Why one side, which is stored in `side`, saw too few of the function's calls; or NULL. */
static const char *find_gap(const struct verdict *verdict, const struct row *row, enum side *side)
{
    const char *function = row->name.full + strlen(FUNCTION_WINDOW_PREFIX);
    if (row->presence != MATCHED) {
        *side = row->presence == ADDED ? BASE : HEAD;
        return refusal_of(verdict->runs[*side].at[0], function);
    }
    const int64_t base_ops = row->repeats[BASE][0]->figures.ops,
                  head_ops = row->repeats[HEAD][0]->figures.ops;
    *side = base_ops < head_ops ? BASE : HEAD;
    if (base_ops == head_ops || base_ops == UNKNOWN || head_ops == UNKNOWN ||
        inlined_copies(verdict->runs[*side].at[0], function) <=
            inlined_copies(verdict->runs[*side == BASE ? HEAD : BASE].at[0], function))
        return NULL;
    return "it is inlined in more places, and fewer of its calls were seen (the noinline attribute or "
           "-fno-inline prevents that)";
}

struct error *functions_check_row(const struct verdict *verdict, const struct row *row)
{
    enum side side = BASE;
    const char *gap =
        text_starts(row->name.full, FUNCTION_WINDOW_PREFIX) ? find_gap(verdict, row, &side) : NULL;
    return gap ? error_new(
                     "%s: %s cannot be compared, because on this side %s; --exclude %s to judge the rest",
                     verdict->runs[side].at[0]->path, text_cut(row->name.full, NAME_SHOWN), gap,
                     text_shell_words(&row->name.key, 1))
               : NULL;
}
