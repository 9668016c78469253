/* Goes by names and by the text of the diff, so it needs to know no framework's macros. */
#include "run/same_tests/renames.h"

#include "base/text.h"
#include "run/same_tests/similar_bodies.h"

#include <ctype.h>
#include <string.h>

struct search {
    const strings *names;
    struct map renames;        /* base's name, by head's */
    struct map taken;          /* base's names that are paired */
    struct map by_word[SIDES]; /* lists of the unpaired names, each under the rarest word in it */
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
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

/* The same without its parameter, which follows a slash, as in "Work/3". */
static const char *declared_name(const char *window)
{
    const char *name = own_name(window);
    return text_copy_part(name, strcspn(name, "/") -
                                    (text_ends(name, "::test_method") ? strlen("::test_method") : 0));
}

static strings words_of(const char *text)
{
    strings words = {0};
    for (size_t length; *text; text += length ? length : 1) {
        for (length = 0; is_word_byte(text[length]);)
            length++;
        if (length > 0)
            PUSH(words, text_copy_part(text, length));
    }
    return words;
}

/* Whether the text has the name, and not as part of a longer word. */
static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(name)]))
            return true;
    return false;
}

static void add_to_list(struct map *lists, const char *key, const char *name)
{
    void **slot = map_slot(lists, key);
    *slot = *slot ? *slot : NEW(strings);
    PUSH(*(strings *)*slot, name);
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
    EACH(name, search->names[HEAD])
        add_to_list(&by_own_name, own_name(*name), *name);
    EACH(name, search->names[BASE]) {
        strings *candidates = map_get(&by_own_name, own_name(*name));
        if (candidates && candidates->count > 0) {
            pair(search, *name, *candidates->at++);
            candidates->count--;
        }
    }
}

/* Each test is listed under a word, and under its suite and that word, as in "Suite Work". The second tells
 * apart the tests that have one name in many suites. */
static void index_names(struct search *search, enum side side)
{
    struct map counts = {0};
    EACH(name, search->names[side]) {
        const strings words = words_of(declared_name(*name));
        EACH(word, words)
            *map_slot(&counts, *word) = (void *)((uintptr_t)map_get(&counts, *word) + 1);
    }
    EACH(name, search->names[side]) {
        const strings words = words_of(declared_name(*name)),
                      outer = words_of(text_copy_part(*name, (size_t)(own_name(*name) - *name)));
        const char *rarest = NULL;
        EACH(word, words)
            if (!rarest || (uintptr_t)map_get(&counts, *word) < (uintptr_t)map_get(&counts, rarest))
                rarest = *word;
        if (rarest)
            add_to_list(&search->by_word[side], rarest, *name);
        if (rarest && outer.count > 0)
            add_to_list(&search->by_word[side], text_format("%s %s", outer.at[outer.count - 1], rarest),
                        *name);
    }
}

/* Adds the unpaired tests that the text names, unless they are `listed`. */
static void add_named(struct search *search, enum side side, const char *text, struct map *listed,
                      strings *found)
{
    const strings words = words_of(text);
    EACH(word, words) {
        strings *names =
            word > words.at ? map_get(&search->by_word[side], text_format("%s %s", word[-1], *word)) : NULL;
        if (!names && !(names = map_get(&search->by_word[side], *word)))
            continue;
        uint32_t kept = 0;
        EACH(name, *names) {
            if (!is_free(search, side, *name))
                continue;
            names->at[kept++] = *name;
            if (!map_get(listed, *name) && mentions(text, declared_name(*name)))
                PUSH(*found, *map_slot(listed, *name) = (void *)*name);
        }
        names->count = kept;
    }
}

/* Lists the unpaired tests that one side's lines of a hunk name, in the order of those lines. */
static strings named_in(struct search *search, const struct changed_file *file, const struct hunk *hunk)
{
    const enum side side = file->side;
    strings found = {0};
    struct map listed = {0};
    for (int64_t line = hunk->first[side]; line < hunk->first[side] + hunk->count[side]; line++)
        if (changed_file_line(file, line))
            add_named(search, side, changed_file_line(file, line)->text, &listed, &found);
    map_free(&listed);
    return found;
}

static void pair_in_order(struct search *search, const strings *old, const strings *new)
{
    for (uint32_t i = 0; i < old->count && i < new->count; i++)
        if (is_free(search, BASE, old->at[i]) && is_free(search, HEAD, new->at[i]))
            pair(search, old->at[i], new->at[i]);
}

/* Where a hunk replaces the names of some tests with as many others, they are paired in order. */
static void pair_replaced(struct search *search, const struct changed_file *file)
{
    EACH(hunk, file->hunks) {
        const strings old = named_in(search, file->other, hunk), new = named_in(search, file, hunk);
        if (old.count == new.count)
            pair_in_order(search, &old, &new);
    }
}

/* Adds the bodies of the functions that define unpaired tests. A macro may put "test_" before the name. */
static void add_bodies(struct search *search, const struct changed_file *file, struct map *listed,
                       test_bodies *bodies)
{
    const struct outline *outline = outline_read(file->path, file->text);
    for (uint32_t i = 0; outline && i < outline->definitions.count; i++) {
        const struct definition *function = &outline->definitions.at[i];
        const struct token *brace = function->first;
        while (brace < function->last && !token_is(brace, "{"))
            brace++;
        if (function->kind != DEFINES_FUNCTION)
            continue;
        const char *header = text_copy_part(function->first->at, (size_t)(brace->at - function->first->at));
        const strings words = words_of(header);
        struct test_body body = {.tokens = {brace, function->last + 1}};
        add_named(search, file->side, header, listed, &body.windows);
        if (body.windows.count == 0 && words.count > 0)
            add_named(search, file->side, text_format("test_%s", words.at[words.count - 1]), listed,
                      &body.windows);
        if (body.windows.count > 0)
            PUSH(*bodies, body);
    }
}

/* A test that has both a new name and a new place is known by its body. */
static void pair_similar(struct search *search, const struct hunks *test_hunks)
{
    test_bodies bodies[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++) {
        struct map listed = {0};
        EACH(path, test_hunks->paths[side])
            add_bodies(search, map_get(&test_hunks->files[side], *path), &listed, &bodies[side]);
    }
    const struct test_body *const *partners = similar_bodies_pair(bodies);
    EACH(body, bodies[BASE])
        if (partners[body - bodies[BASE].at])
            pair_in_order(search, &body->windows, &partners[body - bodies[BASE].at]->windows);
}

struct map renames_find(const strings names[SIDES], const struct hunks *test_hunks)
{
    struct search search = {.names = names};
    if (names[BASE].count == 0 || names[HEAD].count == 0)
        return search.renames;
    pair_moved(&search);
    for (enum side side = 0; side < SIDES; side++)
        index_names(&search, side);
    /* The bodies come first, because a hunk may replace a test that moved away with another that moved in. */
    pair_similar(&search, test_hunks);
    EACH(path, test_hunks->paths[HEAD]) {
        const struct changed_file *file = map_get(&test_hunks->files[HEAD], *path);
        if (file->other)
            pair_replaced(&search, file);
    }
    return search.renames;
}
