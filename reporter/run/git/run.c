/* Starts git as a subprocess, and turns its failure into an error that shows what it printed. */
#include "run/git/run.h"

#include "base/map.h"
#include "base/subprocess.h"
#include "base/text.h"

#include <string.h>

/* Linux allows a command line at least 128 KiB, which it shares with the environment. */
enum { PATH_BYTES_PER_CALL = 64 << 10 };

static strings collect(va_list rest)
{
    strings words = {0};
    for (const char *word; (word = va_arg(rest, const char *));)
        PUSH(words, word);
    return words;
}

/* Finds the command among git's arguments, past any options of git's own. */
static const char *command_in(const strings *words)
{
    for (uint32_t i = 0; i < words->count; i += text_same(words->at[i], "-c") ? 2 : 1)
        if (words->at[i][0] != '-')
            return words->at[i];
    return "";
}

static struct error *capture(const char *repository, const strings *words, const char **output)
{
    /* The user's hooks and file system monitor must not run for a temporary tree. A split index would add
     * shared index files to the user's repository, and expire theirs. core.safecrlf would refuse to snapshot
     * a file with mixed line endings. A sparse index lists a whole folder in place of its files. */
    static const char *const settings[] = {"core.hooksPath=/dev/null", "core.fsmonitor=false",
                                           "core.splitIndex=false", "core.safecrlf=false",
                                           "index.sparse=false"};
    strings arguments = {0};
    PUSH(arguments, "git");
    for (size_t i = 0; i < LENGTH(settings); i++) {
        PUSH(arguments, "-c");
        PUSH(arguments, settings[i]);
    }
    PUSH(arguments, "--no-optional-locks");
    PUSH(arguments, "-C");
    PUSH(arguments, repository);
    EACH(word, *words)
        PUSH(arguments, *word);
    PUSH(arguments, NULL);

    struct ending ending;
    const char *err;
    TRY(subprocess_capture((struct command){.arguments = arguments.at}, &ending, output, &err));
    if (ending_status(ending) == 0)
        return NULL;
    TRY(subprocess_check_stop());
    struct error *error = error_new("%s: git %s failed", repository, command_in(words));
    error->detail = subprocess_last_lines(err);
    return error;
}

static char *without_last_newline(const char *text)
{
    return text_copy_part(text, strlen(text) - text_ends(text, "\n"));
}

struct error *git(const char *repository, const char **output, ...)
{
    va_list rest;
    va_start(rest, output);
    const strings words = collect(rest);
    va_end(rest);
    const char *out;
    TRY(capture(repository, &words, &out));
    if (output)
        *output = without_last_newline(out);
    return NULL;
}

struct error *git_once(const char *repository, const char **output, ...)
{
    static struct map answers;
    va_list rest;
    va_start(rest, output);
    const strings words = collect(rest);
    va_end(rest);
    const char *key = text_format("%s\n%s", repository, text_join(&words, "\n")), *out;
    if (!map_get(&answers, key)) {
        TRY(capture(repository, &words, &out));
        USE_ARENA(NULL);
        *map_slot(&answers, text_copy(key)) = without_last_newline(out);
    }
    *output = map_get(&answers, key);
    return NULL;
}

struct error *git_path(const char *repository, const char *name, const char **path)
{
    return git_once(repository, path, "rev-parse", "--path-format=absolute", "--git-path", name, NULL);
}

struct error *git_list(const char *repository, strings *entries, ...)
{
    va_list rest;
    va_start(rest, entries);
    const strings words = collect(rest);
    va_end(rest);
    return git_list_words(repository, entries, &words);
}

struct error *git_list_words(const char *repository, strings *entries, const strings *words)
{
    const char *out;
    TRY(capture(repository, words, &out));
    /* Git ends each entry with a NUL, and the captured text has one more. */
    for (; *out; out += strlen(out) + 1)
        PUSH(*entries, out);
    return NULL;
}

struct error *git_on_paths(const char *repository, const strings *paths, ...)
{
    va_list rest;
    va_start(rest, paths);
    strings words = collect(rest);
    va_end(rest);
    PUSH(words, "--");
    const uint32_t before_paths = words.count;
    for (uint32_t next = 0; next < paths->count; words.count = before_paths) {
        for (size_t bytes = 0; next < paths->count && bytes < PATH_BYTES_PER_CALL; next++) {
            PUSH(words, paths->at[next]);
            bytes += strlen(paths->at[next]) + 1 + sizeof(char *);
        }
        const char *out;
        TRY(capture(repository, &words, &out));
    }
    return NULL;
}
