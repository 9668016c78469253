/* Parses and checks a budget file, and writes one out again. */
#include "load/budget.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUDGET_VERSION = 1, BUDGET_LIMIT = 32 << 20 };

struct source {
    const char *path, *text;
};

static const char *quoted(const char *text)
{
    json_t *string = json_text(text);
    char *dumped = json_dumps(string, JSON_ENCODE_ANY);
    const char *copy = text_copy(dumped);
    free(dumped);
    json_decref(string);
    return copy;
}

/* Finds where a key is written, at or after `from`. Returns `from` if the file spells the key with other
 * escapes. */
static const char *find_key(const char *from, const char *key)
{
    const char *needle = quoted(key);
    for (const char *at = from; (at = strstr(at, needle)); at++) {
        const char *after = at + strlen(needle);
        if (after[strspn(after, " \t\r\n")] == ':')
            return at;
    }
    return from;
}

/* Returns `file:line` for a key, within a window's entry if `window` is given. jansson does not keep
 * positions. */
static const char *place(const struct source *source, const char *window, const char *key)
{
    const char *at = window ? find_key(find_key(source->text, "windows"), window) : source->text;
    at = key ? find_key(at, key) : at;
    size_t line = 1;
    for (const char *c = source->text; c < at; c++)
        line += *c == '\n';
    return window ? text_format("%s:%zu: window %s", source->path, line, quoted(window))
                  : text_format("%s:%zu", source->path, line);
}

/* Spreadsheets and JavaScript write 12000 as 12000.0 or 1.2e4. */
static bool whole_number(const json_t *value, int64_t least, int64_t *number)
{
    const double real = json_real_value(value);
    if (json_is_real(value) && (real != trunc(real) || fabs(real) > 0x1p53))
        return false;
    *number = json_is_real(value) ? (int64_t)real : json_integer_value(value);
    return json_is_number(value) && *number >= least;
}

static struct error *read_member(const struct source *source, struct budget_entry *entry, const char *key,
                                 const json_t *value)
{
    if (strcmp(key, "why") == 0) {
        entry->why = text_copy(json_string_value(value));
        return entry->why ? NULL
                          : error_new("%s: \"why\" must be text; put it in quotes",
                                      place(source, entry->pattern, key));
    }
    int64_t *number = strcmp(key, "ops") == 0 ? &entry->ops : NULL, least = number ? 1 : 0;
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (strcmp(key, axis_names[axis]) == 0) {
            number = &entry->limits[axis];
            least = axis == AXIS_NET ? -INT64_MAX : 0;
        }
    if (!number)
        return error_new("%s: unknown key %s; use ops, allocs, bytes, net, peak, mapped or why",
                         place(source, entry->pattern, key), quoted(key));
    if (!whole_number(value, least, number))
        return error_new(
            "%s: %s must be a whole number%s, without quotes or separators; for a fraction, raise \"ops\"",
            place(source, entry->pattern, key), quoted(key),
            least > 0    ? " above 0"
            : least == 0 ? ", 0 or more"
                         : "");
    return NULL;
}

static struct error *read_entry(const struct source *source, const char *pattern, json_t *members,
                                struct budget *budget)
{
    struct budget_entry entry = {text_copy(pattern), .ops = 1,
                                 .limits = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}};
    const char *key;
    json_t *value;
    json_object_foreach(members, key, value)
        TRY(read_member(source, &entry, key, value));
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (entry.limits[axis] != UNKNOWN) {
            PUSH(budget->entries, entry);
            return NULL;
        }
    return error_new("%s: no limit is set; write one such as {\"allocs\": 0}", place(source, pattern, NULL));
}

static struct error *read_document(const struct source *source, json_t *document, struct budget *budget)
{
    int64_t version;
    const bool has_version = whole_number(json_object_get(document, "version"), 1, &version);
    if (has_version && version > BUDGET_VERSION)
        return error_new(
            "%s: the budget is of version %jd, and this allocdiff reads up to version %d; upgrade allocdiff",
            source->path, (intmax_t)version, BUDGET_VERSION);
    const char *key;
    json_t *value, *windows = json_object_get(document, "windows");
    json_object_foreach(document, key, value)
        if (strcmp(key, "version") != 0 && strcmp(key, "windows") != 0)
            return error_new("%s: unknown key %s; a budget has only \"version\" and \"windows\"",
                             place(source, NULL, key), quoted(key));
    if (!has_version || !json_is_object(windows))
        return error_new("%s: %s is missing or wrong; a budget starts {\"version\": 1, \"windows\": {",
                         source->path, has_version ? "\"windows\"" : "\"version\"");
    json_object_foreach(windows, key, value)
        TRY(read_entry(source, key, value, budget));
    return NULL;
}

static const char *syntax_advice(const json_error_t *problem, const char *text)
{
    if (json_error_code(problem) == json_error_duplicate_key)
        return "keep one of the two";
    if (json_error_code(problem) == json_error_invalid_utf8)
        return "save the file as UTF-8";
    if (strstr(text, "\n<<<<<<< "))
        return "finish the merge that left its marks in the file";
    return "a budget is strict JSON: straight double quotes, plain spaces, no comments, no comma before a "
           "closing brace";
}

struct error *budget_parse(const char *path, const char *text, size_t length, struct budget *budget)
{
    *budget = (struct budget){.path = path, .crlf = strstr(text, "\r\n") != NULL};
    TRY(file_check_encoding(path, text, length));
    const struct source source = {path, text + file_mark_length(text)};
    if (text_starts(source.text, "{\"format\":\"countalloc\""))
        return error_new("%s: this is a dump; give the budget first, and then the dump", path);
    json_error_t problem;
    json_t *document =
        json_loadb(source.text, length - file_mark_length(text), JSON_REJECT_DUPLICATES, &problem);
    if (!document && !source.text[strspn(source.text, " \t\r\n")])
        return error_new("%s: the file is empty; remove it, and create it with --update", path);
    if (!document)
        return error_new("%s:%d:%d: %s; %s", path, problem.line, problem.column, problem.text,
                         syntax_advice(&problem, text));
    struct error *error = read_document(&source, document, budget);
    json_decref(document);
    return error;
}

struct error *budget_read(const char *path, struct budget *budget)
{
    char *text;
    size_t length;
    TRY(file_read(path, BUDGET_LIMIT, &text, &length));
    return budget_parse(path, text, length, budget);
}

static int by_pattern(const void *a, const void *b)
{
    return strcmp(((const struct budget_entry *)a)->pattern, ((const struct budget_entry *)b)->pattern);
}

static void write_entry(FILE *out, const struct budget_entry *entry)
{
    const char *separator = entry->ops != 1 ? ", " : "";
    fprintf(out, "  %s: {", quoted(entry->pattern));
    if (entry->ops != 1)
        fprintf(out, "\"ops\": %jd", (intmax_t)entry->ops);
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (entry->limits[axis] != UNKNOWN) {
            fprintf(out, "%s\"%s\": %jd", separator, axis_names[axis], (intmax_t)entry->limits[axis]);
            separator = ", ";
        }
    if (entry->why)
        fprintf(out, ", \"why\": %s", quoted(entry->why));
    fputc('}', out);
}

const char *budget_text(const struct budget *budget)
{
    const char *newline = budget->crlf ? "\r\n" : "\n";
    VECTOR(struct budget_entry) kept = {0};
    EACH(entry, budget->entries)
        if (!entry->dropped)
            PUSH(kept, *entry);
    SORT(kept, by_pattern);
    struct writer writer;
    FILE *out = writer_open(&writer);
    fprintf(out, "{\"version\": %d, \"windows\": {", BUDGET_VERSION);
    EACH(entry, kept) {
        fprintf(out, "%s%s", entry == kept.at ? "" : ",", newline);
        write_entry(out, entry);
    }
    fprintf(out, "%s}}%s", newline, newline);
    return writer_close(&writer);
}

struct amount budget_limit(const struct budget_entry *entry, enum axis axis)
{
    return (struct amount){entry->limits[axis], axis == AXIS_PEAK ? 1 : entry->ops};
}
