/* Matches strings, and escapes text that comes from outside allocdiff. LC_CTYPE must be a UTF-8 locale. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);

/* Returns whether two strings are equal. Either may be NULL. */
bool text_same(const char *a, const char *b);

/* Returns whether the glob matches the text or equals it. Names can hold brackets and stars of their own. */
bool glob_matches(const char *glob, const char *text);

/* Makes text safe for one line of any report. A character that cannot be printed, or that could control a
 * terminal or a CI runner, becomes an escape such as \n or \x1b. Returns `text` itself if nothing needs
 * escaping. */
const char *text_plain(const char *text);

/* Makes text valid UTF-8, by writing any other byte as \xNN. Returns `text` itself if it is valid. */
const char *text_utf8(const char *text);

/* The first returns how many columns the text takes on a terminal. The second shortens it to about `limit`
 * bytes. */
size_t text_width(const char *text);
const char *text_cut(const char *text, size_t limit);

/* Joins words into a command line, quoted for a shell. */
const char *text_shell_words(const char *const *words, size_t count);

const char *text_join(const strings *parts, const char *separator);

/* Splits text at the separators, and trims spaces from the parts. Empty parts are dropped. */
strings text_split(const char *text, const char *separators);

/* Appends the text, unless the list has an equal one. */
void strings_add_new(strings *list, const char *text);

/* Returns "s", or "" if the count is 1. */
const char *plural(uint64_t count);

/* A string being written with stdio. */
struct writer {
    FILE *file;
    char *bytes;
    size_t length;
};
FILE *writer_open(struct writer *writer);
char *writer_close(struct writer *writer);
