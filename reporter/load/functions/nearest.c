/* Ranks names by their edit distance from a glob's letters, without namespaces and whatever their case. */
#include "load/functions/nearest.h"

#include "base/text.h"
#include "load/functions/module_files.h"
#include "load/symbols/demangle.h"
#include "name_glob.h"

#include <ctype.h>
#include <string.h>

enum {
    NAMES_OFFERED = 3,
    LETTER_LIMIT = 64,
    EDIT_COST = 4, /* against 1 for each letter that a name has before or after the part that is alike */
};

struct candidate {
    const char *name;
    size_t cost;
};

struct search {
    const struct run *run;
    struct name_glob pattern;
    char letters[LETTER_LIMIT + 1];
    struct candidate best[NAMES_OFFERED];
    const char *stripped;
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The Levenshtein distance from `letters` to the best-matching part of `name`, computed one row at a time. */
static size_t cost_of(const char *letters, const char *name)
{
    const size_t length = strlen(letters), name_length = strlen(name);
    size_t row[LETTER_LIMIT + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i * EDIT_COST;
    size_t cost = row[length] + name_length;
    for (size_t at = 0; at < name_length; at++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t replaced =
                diagonal + (letters[i - 1] == tolower((unsigned char)name[at]) ? 0 : EDIT_COST);
            diagonal = row[i];
            row[i] = least(replaced, least(row[i], row[i - 1]) + EDIT_COST);
        }
        cost = least(cost, row[length] + name_length - at - 1);
    }
    return cost;
}

static bool is_nearer(struct candidate a, struct candidate b)
{
    return !b.name || a.cost < b.cost || (a.cost == b.cost && strcmp(a.name, b.name) < 0);
}

static void consider(struct search *search, const char *name)
{
    struct candidate candidate = {name, cost_of(search->letters, name_without_scope(name))};
    if (candidate.cost > strlen(search->letters) * EDIT_COST * 2 / 3 ||
        name_glob_matches_function(&search->pattern, name))
        return;
    for (size_t i = 0; i < NAMES_OFFERED; i++)
        if (text_same(search->best[i].name, name))
            return;
    for (size_t i = 0; i < NAMES_OFFERED && candidate.name; i++)
        if (is_nearer(candidate, search->best[i])) {
            const struct candidate beaten = search->best[i];
            search->best[i] = (struct candidate){text_copy(candidate.name), candidate.cost};
            candidate = beaten;
        }
}

static bool is_first_program(const struct run *run, const struct module *module)
{
    const struct image *image = run->images.at[0];
    return image->modules.count > 0 && image->modules.at[0] == module;
}

static void search_file(const struct module *module, Dwfl_Module *file, void *arg)
{
    struct search *search = arg;
    bool has_locals = false;
    for (int i = 1, count = dwfl_module_getsymtab(file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &address, NULL, NULL, NULL);
        has_locals |= name && GELF_ST_BIND(symbol.st_info) == STB_LOCAL && *name;
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0 &&
            symbol.st_shndx != SHN_UNDEF)
            consider(search, demangle(name));
    }
    if (!has_locals && is_first_program(search->run, module))
        search->stripped = module_name(module);
}

struct nearest nearest_find(const struct run *run, bool just_ran, const char *glob)
{
    struct search search = {.run = run, .pattern = {glob, demangle(glob)}};
    size_t length = 0;
    for (const char *at = name_without_scope(search.pattern.simplified); *at && length < LETTER_LIMIT; at++)
        if (!strchr("*?[]\\", *at))
            search.letters[length++] = (char)tolower((unsigned char)*at);
    module_files_each(run, just_ran, search_file, &search);
    struct nearest nearest = {.stripped = search.stripped};
    for (size_t i = 0; i < NAMES_OFFERED && search.best[i].name; i++)
        PUSH(nearest.names, search.best[i].name);
    return nearest;
}
