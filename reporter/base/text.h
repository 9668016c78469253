/* Strings: matching them, and keeping other people's text harmless. Needs a UTF-8 LC_CTYPE. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);

/* Equal, where either may be NULL. */
bool text_same(const char *a, const char *b);

/* Whether a glob matches, or simply is the text: names hold brackets and stars of their own. */
bool glob_matches(const char *glob, const char *text);
bool globs_match(const strings *globs, const char *text);

/* Text for one line of any report: what cannot be printed, or could steer a terminal or a CI runner's log,
 * becomes an escape such as \n or \x1b. Returns `text` itself if there is none. */
const char *text_plain(const char *text);

/* Valid UTF-8: any other byte becomes \xNN. Returns `text` itself if there is none. */
const char *text_utf8(const char *text);

/* The columns that plain text takes, and its start cut to about `limit` bytes. */
size_t text_width(const char *text);
const char *text_cut(const char *text, size_t limit);

/* Words as a shell would need them. */
const char *text_shell_words(const char *const *words, size_t count);

const char *text_join(const strings *parts, const char *separator);

/* The parts between separators, without spaces around them. Empty ones are dropped. */
strings text_split(const char *text, const char *separators);

/* "s" unless count is 1. */
const char *plural(uint64_t count);

/* A string being written with stdio. */
struct writer {
    FILE *file;
    char *bytes;
    size_t length;
};
FILE *writer_open(struct writer *writer);
char *writer_close(struct writer *writer);
