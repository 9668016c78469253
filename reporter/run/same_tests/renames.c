/* Goes by names and by the text of the diff, so it needs to know no framework's macros. */
#include "run/same_tests/renames.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

struct search {
    const strings *names;
    struct map renames; /* base's name, by head's */
    struct map taken;   /* base's names that are paired */
};

/* Returns the last part of a window's name, as the source spells it: "Work" for "test:t/Suite.Work". */
static const char *own_name(const char *window)
{
    const char *name = strchr(window, '/') ? strchr(window, '/') + 1 : window + strlen("test:");
    if (strchr(name, ' '))
        return name;
    for (const char *at = name; *at && !text_same(at, "::test_method"); at++)
        if (strchr(".:", *at) && at[1])
            name = at + 1;
    return name;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Whether a line has the name as a whole word. What follows a slash is a parameter, as in "Work/3". */
static bool declares(const struct changed_line *line, const char *window)
{
    const char *name = own_name(window);
    const size_t length =
        strcspn(name, "/") - (text_ends(name, "::test_method") ? strlen("::test_method") : 0);
    for (const char *at = line ? line->text : ""; length > 0 && (at = memmem(at, strlen(at), name, length));
         at++)
        if ((at == line->text || !is_word_byte(at[-1])) && !is_word_byte(at[length]))
            return true;
    return false;
}

static bool is_free(const struct search *search, enum side side, const char *name)
{
    return !map_get(side == BASE ? &search->taken : &search->renames, name);
}

static void pair(struct search *search, const char *base, const char *head)
{
    *map_slot(&search->renames, head) = (void *)base;
    *map_slot(&search->taken, base) = (void *)head;
}

/* A test that went to another suite, module or executable keeps the last part of its name. */
static void pair_moved(struct search *search)
{
    struct map by_own_name = {0};
    EACH(name, search->names[HEAD]) {
        void **slot = map_slot(&by_own_name, own_name(*name));
        *slot = *slot ? *slot : NEW(strings);
        PUSH(*(strings *)*slot, *name);
    }
    EACH(name, search->names[BASE]) {
        strings *candidates = map_get(&by_own_name, own_name(*name));
        if (candidates && candidates->count > 0) {
            pair(search, *name, *candidates->at++);
            candidates->count--;
        }
    }
}

/* Lists the unpaired tests that one side's lines of a hunk name, in the order of those lines. */
static strings named_in(const struct search *search, const struct changed_file *file, const struct hunk *hunk)
{
    const enum side side = file->side;
    strings found = {0};
    for (int64_t line = hunk->first[side]; line < hunk->first[side] + hunk->count[side]; line++)
        EACH(name, search->names[side])
            if (is_free(search, side, *name) && declares(changed_file_line(file, line), *name))
                PUSH(found, *name);
    return found;
}

/* Where a hunk replaces the names of some tests with as many others, they are paired in order. */
static void pair_replaced(struct search *search, const struct changed_file *file)
{
    EACH(hunk, file->hunks) {
        const strings old = named_in(search, file->other, hunk), new = named_in(search, file, hunk);
        for (uint32_t i = 0; old.count == new.count &&i < old.count; i++)
            if (is_free(search, BASE, old.at[i]) && is_free(search, HEAD, new.at[i]))
                pair(search, old.at[i], new.at[i]);
    }
}

struct map renames_find(const strings names[SIDES], const struct hunks *test_hunks)
{
    struct search search = {.names = names};
    pair_moved(&search);
    EACH(path, test_hunks->paths[HEAD]) {
        const struct changed_file *file = map_get(&test_hunks->files[HEAD], *path);
        if (file->other && names[BASE].count > 0 && names[HEAD].count > 0)
            pair_replaced(&search, file);
    }
    return search.renames;
}
