/* Splits a name into words, at punctuation, digits and changes of case. */
#include "run/same_tests/test_names.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* Words that begin or end with "test" or "bench" by chance. */
static bool is_lookalike(const char *word)
{
    static const char *const lookalikes[] = {
        "attest",    "brightest", "contest",  "cutest",   "detest",   "faintest", "fastest",
        "fattest",   "fittest",   "flattest", "greatest", "hottest",  "latest",   "lightest",
        "neatest",   "protest",   "quietest", "remotest", "shortest", "smartest", "softest",
        "strictest", "testament", "testif",   "testimon", "testnet",  "tightest", "workbench"};
    for (size_t i = 0; i < LENGTH(lookalikes); i++)
        if (strstr(word, lookalikes[i]))
            return true;
    return false;
}

static bool is_test_word(const char *word)
{
    static const char *const stems[] = {"test", "tests", "bench", "benches", "benchmark", "benchmarks"};
    for (size_t i = 0; i < LENGTH(stems); i++)
        if (text_starts(word, stems[i]) || text_ends(word, stems[i]))
            return !is_lookalike(word);
    return false;
}

/* A capital starts a word after a small letter, as in ParserTest, or before one, as in XMLTest. */
static bool starts_word(const unsigned char *letter)
{
    return isupper(letter[0]) && (islower(letter[-1]) || islower(letter[1]));
}

bool name_suggests_tests(const char *name)
{
    if (name[0] == '.')
        return false;
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        char word[256];
        size_t length = 0;
        while (isalpha(*at) && length + 1 < sizeof word && (length == 0 || !starts_word(at)))
            word[length++] = (char)tolower(*at++);
        word[length] = '\0';
        if (is_test_word(word))
            return true;
        at += length == 0;
    }
    return false;
}
