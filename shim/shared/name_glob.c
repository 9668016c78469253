/* Matches text against a glob, without recursion. */
#include "name_glob.h"

#include <stdint.h>
#include <string.h>

static bool is_negation(char mark)
{
    return mark == '!' || mark == '^';
}

size_t name_glob_set_length(const char *glob)
{
    if (*glob != '[')
        return 0;
    /* A closing bracket that comes first is a member. */
    const char *first = glob + 1 + is_negation(glob[1]), *end = *first ? strchr(first + 1, ']') : NULL;
    return end ? (size_t)(end + 1 - glob) : 0;
}

static bool set_has(const char *set, size_t length, uint8_t wanted)
{
    const bool negated = is_negation(set[1]);
    const uint8_t *end = (const uint8_t *)set + length - 1;
    for (const uint8_t *at = (const uint8_t *)set + 1 + negated; at < end; at++) {
        const uint8_t low = *at;
        if (at + 2 < end && at[1] == '-')
            at += 2;
        if (low <= wanted && wanted <= *at)
            return !negated;
    }
    return negated;
}

/* The length of the glob's first element if it matches the character, and otherwise 0. */
static size_t match_one(const char *glob, char character)
{
    const size_t set = name_glob_set_length(glob);
    if (set)
        return set_has(glob, set, (uint8_t)character) ? set : 0;
    if (*glob == '\\')
        return glob[1] == character ? 2 : 0;
    return *glob == '?' || *glob == character;
}

bool name_glob_matches(const char *glob, const char *text)
{
    /* Only the latest star is ever tried again, with one more character. */
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
            continue;
        }
        const size_t matched = match_one(glob, *text);
        if (matched) {
            glob += matched;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}
