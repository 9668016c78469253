/* Small scanners for listings and for source text. */
#include "run/suites/scanning.h"

#include "base/text.h"

#include <string.h>

static const char spaces[] = " \t\r\n";
static const char identifier_characters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

const char *scan_underscored(const char *text)
{
    char *copy = text_copy(text);
    for (char *dash = copy; (dash = strchr(dash, '-'));)
        *dash = '_';
    return copy;
}

strings scan_lines(const char *text)
{
    strings lines = {0};
    for (char *rest = text_copy(text); rest;)
        PUSH(lines, strsep(&rest, "\n"));
    return lines;
}

static const char *replace_entities(const char *text, const char *end)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    char *plain = mem_alloc((size_t)(end - text) + 1, 1);
    for (char *out = plain; text < end; out++) {
        size_t i = 0;
        while (i < LENGTH(entities) && !text_starts(text, entities[i]))
            i++;
        *out = *(i < LENGTH(entities) ? &"&<>\"'"[i] : text);
        text += i < LENGTH(entities) ? strlen(entities[i]) : 1;
    }
    return plain;
}

strings scan_xml(const char *text, const char *opening, char closing)
{
    strings pieces = {0};
    for (const char *end = text;
         (text = strstr(end, opening)) && (end = strchr(text + strlen(opening), closing));)
        PUSH(pieces, replace_entities(text + strlen(opening), end));
    return pieces;
}

const char *scan_macro(const char *source, const char *word)
{
    source += strspn(source, " \t");
    const size_t length = strspn(source, identifier_characters);
    const char *rest = source + length + strspn(source + length, " \t");
    return *rest == '(' && memmem(source, length, word, strlen(word)) ? rest + 1 : NULL;
}

const char *scan_identifier(const char *source, const char *identifier, size_t length)
{
    if (!source)
        return NULL;
    source += strspn(source, spaces);
    if (strncmp(source, identifier, length) != 0 || strspn(source, identifier_characters) != length)
        return NULL;
    return source + length + strspn(source + length, spaces);
}

/* Follows the string literals at the start of `source`, which the compiler joins, along the start of `name`.
 * Returns the rest of the name, or NULL if they differ. */
static const char *after_literals(const char *source, const char *name)
{
    while (*source == '"') {
        for (source++; *source != '"'; source++, name++) {
            source += *source == '\\';
            if (!*source || *source != *name)
                return NULL;
        }
        source += 1 + strspn(source + 1, spaces);
    }
    return name;
}

bool scan_defines_quoted(const struct test_source *place, const char *executable, const char *test)
{
    (void)executable;
    const char *source = place->text;
    const char *arguments = scan_macro(source, "TEST_CASE");
    if (!arguments && (arguments = scan_macro(source, "SCENARIO")) && strstr(test, "Scenario: "))
        test = strstr(test, "Scenario: ") + strlen("Scenario: ");
    const char *quote = arguments ? arguments + strcspn(arguments, "\"){") : NULL;
    const char *rest = quote && *quote == '"' ? after_literals(quote, test) : NULL;
    /* Each instance of a template has its type after the name. */
    return rest && (!*rest || (scan_macro(source, "TEMPLATE") && (text_starts(rest, " - ") || *rest == '<')));
}
