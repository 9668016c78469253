/* An iterative glob matcher, which backtracks only to the latest star. */
#include "name_glob.h"

#include <stdint.h>
#include <string.h>

enum { FIRST_NON_ASCII = 0x80 };

/* Each POSIX class, as pairs of a first and a last ASCII character. */
static const struct character_class {
    const char *name, *ranges;
    bool has_letters;
} classes[] = {
    {"[:alnum:]", "09AZaz", true},    {"[:alpha:]", "AZaz", true},
    {"[:blank:]", "\t\t  ", false},   {"[:cntrl:]", "\x01\x1f\x7f\x7f", false},
    {"[:digit:]", "09", false},       {"[:graph:]", "!~", true},
    {"[:lower:]", "az", true},        {"[:print:]", " ~", true},
    {"[:punct:]", "!/:@[`{~", false}, {"[:space:]", "\t\r  ", false},
    {"[:upper:]", "AZ", true},        {"[:xdigit:]", "09AFaf", false},
};

/* Reads one byte, or with `as_utf8` one character. The bytes of a character sort as its code point does. */
static uint32_t read_character(const char **at, bool as_utf8)
{
    uint32_t character = (uint8_t)(*at)[0];
    ++*at;
    while (as_utf8 && character >= 0xc0 && character >> 24 == 0 && (**at & 0xc0) == 0x80)
        character = character << 8 | (uint8_t)(*at)++[0];
    return character;
}

static const struct character_class *class_at(const char *at)
{
    for (size_t i = 0; *at == '[' && i < sizeof classes / sizeof *classes; i++)
        if (strncmp(at, classes[i].name, strlen(classes[i].name)) == 0)
            return &classes[i];
    return NULL;
}

static bool class_has(const struct character_class *class, uint32_t character)
{
    for (const char *range = class->ranges; *range; range += 2)
        if ((uint8_t)range[0] <= character && character <= (uint8_t)range[1])
            return true;
    return character >= FIRST_NON_ASCII && class->has_letters;
}

/* Reads a member of a set, which may be written as c, \c, [.c.] or [=c=]. */
static uint32_t read_member(const char **at, bool as_utf8)
{
    const char *start = *at;
    if (start[0] == '[' && (start[1] == '.' || start[1] == '=') && start[2]) {
        *at += 2;
        const uint32_t character = read_character(at, as_utf8);
        if ((*at)[0] == start[1] && (*at)[1] == ']') {
            *at += 2;
            return character;
        }
    }
    *at = start + (start[0] == '\\' && start[1]);
    return read_character(at, as_utf8);
}

/* Returns the end of the set that starts at `glob`, or NULL if none does, and tells whether it has `wanted`.
 * A closing bracket that comes first is a member. */
static const char *read_set(const char *glob, uint32_t wanted, bool as_utf8, bool *has)
{
    if (*glob != '[')
        return NULL;
    const bool is_negated = glob[1] == '!' || glob[1] == '^';
    const char *first = glob + 1 + is_negated, *at = first;
    bool is_listed = false;
    while (*at && (*at != ']' || at == first)) {
        const struct character_class *class = class_at(at);
        if (class) {
            is_listed |= class_has(class, wanted);
            at += strlen(class->name);
            continue;
        }
        const uint32_t low = read_member(&at, as_utf8);
        const bool is_range = at[0] == '-' && at[1] && at[1] != ']';
        at += is_range;
        const uint32_t high = is_range ? read_member(&at, as_utf8) : low;
        is_listed |= low <= wanted && wanted <= high;
    }
    *has = is_listed != is_negated;
    return *at ? at + 1 : NULL;
}

size_t name_glob_set_length(const char *glob)
{
    const char *end = read_set(glob, 0, true, &(bool){false});
    return end ? (size_t)(end - glob) : 0;
}

/* The rest of the glob if its first element matches the character, and otherwise NULL. */
static const char *match_one(const char *glob, uint32_t character, bool as_utf8)
{
    bool has;
    const char *end = read_set(glob, character, as_utf8, &has);
    if (end)
        return has ? end : NULL;
    if (*glob == '?')
        return glob + 1;
    glob += *glob == '\\';
    return *glob && read_character(&glob, as_utf8) == character ? glob : NULL;
}

static bool matches(const char *glob, const char *text, bool as_utf8)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
        } else if (!(glob = match_one(glob, read_character(&text, as_utf8), as_utf8))) {
            if (!after_star)
                return false;
            read_character(&retry, as_utf8);
            glob = after_star;
            text = retry;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}

static bool is_ascii(const char *text)
{
    while (*text && (uint8_t)*text < FIRST_NON_ASCII)
        text++;
    return !*text;
}

/* Like glibc, this tries characters and then bytes, since a symbol need not be valid UTF-8. */
bool name_glob_matches(const char *glob, const char *text)
{
    return matches(glob, text, true) || (!is_ascii(text) && matches(glob, text, false));
}

bool name_glob_matches_function(const struct name_glob *pattern, const char *name)
{
    if (strcmp(pattern->simplified, name) == 0)
        return true;
    for (const char *rest = name;; rest += strlen("::")) {
        if (strcmp(pattern->glob, rest) == 0 || name_glob_matches(pattern->glob, rest))
            return true;
        if (!(rest = strstr(rest, "::")))
            return false;
    }
}

const char *name_without_scope(const char *name)
{
    for (const char *colons; (colons = strstr(name, "::"));)
        name = colons + strlen("::");
    return name;
}
