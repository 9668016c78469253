/* Tells an accepted cause from a glob of windows. */
#include "model/rules.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

const char *const axis_units[COUNTED_AXES] = {"allocs", "B", "B held", "B at the peak", "B mapped"};

/* Reads an amount such as "+4,520 allocs" or "+18 B held", with single spaces, up to the next "+". Returns
 * what follows it, or NULL if the text is no amount. */
static const char *read_amount(const char *text, int64_t amounts[static COUNTED_AXES])
{
    if (*text++ != '+' || !isdigit((unsigned char)*text))
        return NULL;
    int64_t number = 0;
    for (; isdigit((unsigned char)*text) || (*text == ',' && strspn(text + 1, "0123456789") == 3); text++)
        if (*text != ',' && (__builtin_mul_overflow(number, 10, &number) ||
                             __builtin_add_overflow(number, *text - '0', &number)))
            return NULL;
    const char *end = strchrnul(text, '+');
    const strings words = text_split(text_copy_part(text, (size_t)(end - text)), " ,");
    const char *unit = text_join(&words, " ");
    for (enum axis axis = 0; axis <= AXIS_PEAK; axis++)
        if (strcasecmp(unit, axis_units[axis]) == 0 ||
            (axis == AXIS_ALLOCS && strcasecmp(unit, "alloc") == 0)) {
            amounts[axis] = number;
            return end;
        }
    return NULL;
}

/* A report's line may be pasted with tabs or no-break spaces, or with its spaces doubled. */
static const char *with_plain_spaces(const char *text)
{
    char *copy = text_copy(text);
    for (char *at = copy; (at = strstr(at, "\xc2\xa0"));)
        at[0] = at[1] = ' ';
    const strings words = text_split(copy, " \t\r");
    return text_join(&words, " ");
}

void rules_add_acceptance(struct rules *rules, const char *text, const char *commit)
{
    if (strncasecmp(text, ACCEPT_TRAILER, strlen(ACCEPT_TRAILER)) == 0)
        text += strlen(ACCEPT_TRAILER) + strspn(text + strlen(ACCEPT_TRAILER), " \t");
    /* The name may hold a plus sign itself, as `operator+` does. It ends where only amounts follow. */
    const char *plain = with_plain_spaces(text);
    for (const char *space = plain; (space = strstr(space, " +")); space++) {
        struct acceptance cause = {plain, commit, text_copy_part(plain, (size_t)(space - plain)), {0}};
        const char *rest = space + 1;
        while (rest && *rest)
            rest = read_amount(rest, cause.amounts);
        if (rest) {
            PUSH(rules->acceptances, cause);
            return;
        }
    }
    PUSH(rules->acceptances, (struct acceptance){text, .commit = commit});
    PUSH(rules->accepts, text);
}
