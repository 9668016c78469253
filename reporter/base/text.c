/* Compares, splits and escapes strings. */
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_same(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool glob_matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

FILE *writer_open(struct writer *writer)
{
    writer->file = open_memstream(&writer->bytes, &writer->length);
    if (!writer->file)
        out_of_memory();
    return writer->file;
}

char *writer_close(struct writer *writer)
{
    fclose(writer->file);
    char *text = text_copy_part(writer->bytes, writer->length);
    free(writer->bytes);
    return text;
}

/* The length of the character that starts here, or 0 if it is not UTF-8. */
static size_t decode(const char *text, wchar_t *character)
{
    const size_t length = mbrtowc(character, text, 4, &(mbstate_t){0});
    return length > 4 || *character > 0x10ffff ? 0 : length;
}

static bool reorders_text(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

/* GitHub Actions takes a line that starts with "::", or "##[" anywhere in one, for a workflow command. */
static bool starts_command(const char *text, const char *at)
{
    return (*at == ':' && at[1] == ':' && at == text + strspn(text, " ")) ||
           (*at == '#' && text_starts(at, "##["));
}

/* Returns the length of the character at `at` if it needs no escape, and otherwise 0. */
static size_t keepable(const char *text, const char *at, bool printable)
{
    if (*at >= ' ' && *at <= '~')
        return !(printable && starts_command(text, at));
    wchar_t character = 0;
    const size_t length = decode(at, &character);
    return printable && (!iswprint((wint_t)character) || reorders_text(character)) ? 0 : length;
}

static const char *escape(const char *text, bool printable)
{
    const char *at = text;
    for (size_t length; *at && (length = keepable(text, at, printable));)
        at += length;
    if (!*at)
        return text;
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (at = text; *at;) {
        const size_t length = keepable(text, at, printable);
        if (length)
            fwrite(at, 1, length, out);
        else if (*at == '\n' || *at == '\t' || *at == '\r')
            fputs(*at == '\n' ? "\\n" : *at == '\t' ? "\\t" : "\\r", out);
        else
            fprintf(out, "\\x%02x", (unsigned char)*at);
        at += length ? length : 1;
    }
    return writer_close(&writer);
}

const char *text_plain(const char *text)
{
    return escape(text, true);
}

const char *text_utf8(const char *text)
{
    return escape(text, false);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text > 0 && (unsigned char)*text < 0x80; text++)
        width++;
    for (size_t length; *text; text += length ? length : 1) {
        wchar_t character = (unsigned char)*text;
        length = character < 0x80 ? 1 : decode(text, &character);
        const int columns = character < 0x80 ? 1 : wcwidth(character);
        width += columns > 0 ? (size_t)columns : 0;
    }
    return width;
}

const char *text_cut(const char *text, size_t limit)
{
    if (strlen(text) <= limit)
        return text;
    while (limit > 0 && (text[limit] & 0xc0) == 0x80)
        limit--;
    return text_format("%.*s...", (int)limit, text);
}

const char *text_shell_words(const char *const *words, size_t count)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i], *quote = *word && !word[strspn(word, safe)] ? "" : "'";
        fprintf(out, "%s%s", i > 0 ? " " : "", quote);
        for (; *word; word++)
            if (*word == '\'')
                fputs("'\\''", out);
            else
                fputc(*word, out);
        fputs(quote, out);
    }
    return writer_close(&writer);
}

const char *text_join(const strings *parts, const char *separator)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    EACH(part, *parts)
        fprintf(out, "%s%s", part == parts->at ? "" : separator, *part);
    return writer_close(&writer);
}

strings text_split(const char *text, const char *separators)
{
    strings parts = {0};
    char *rest = text_copy(text);
    for (char *part; (part = strsep(&rest, separators));) {
        part += strspn(part, " ");
        for (size_t end = strlen(part); end > 0 && part[end - 1] == ' '; end--)
            part[end - 1] = '\0';
        if (*part)
            PUSH(parts, part);
    }
    return parts;
}

void strings_add_new(strings *list, const char *text)
{
    EACH(old, *list)
        if (strcmp(*old, text) == 0)
            return;
    PUSH(*list, text);
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
