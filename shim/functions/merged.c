/* Looks for other symbols at the same addresses, and tells merged functions from deliberate aliases. */
#include "functions/merged.h"

#include "base/memory.h"
#include "base/table.h"
#include "elf/file.h"
#include "elf/pattern.h"

#include <string.h>

static struct table by_address;

/* GNU ld never folds code. The other linkers leave their name in the file. */
static bool linker_can_fold(const struct module *module)
{
    struct elf_file file;
    if (!elf_open_module(module, &file))
        return true;
    size_t size;
    const char *comment = elf_find_section(&file, ".comment", &size);
    const bool can_fold =
        (comment && (memmem(comment, size, "LLD", 3) || memmem(comment, size, "mold", 4))) ||
        elf_find_section(&file, ".note.gnu.gold-version", &size);
    elf_close(&file);
    return can_fold;
}

/* A compiler merges only functions whose addresses need not differ, which rules out C's global ones. */
static bool compiler_can_fold(const struct symbol *symbol)
{
    return symbol->is_local || strncmp(symbol->name, "_Z", 2) == 0 || strncmp(symbol->name, "_R", 2) == 0;
}

/* Libraries give their functions internal aliases, such as __foo for foo, and versions, such as foo@V2 for
 * foo_v2. */
static bool is_internal_alias(const struct symbol *symbol)
{
    return strncmp(symbol->name, "__", 2) == 0 || strchr(symbol->name, '@');
}

static void compare(const struct symbol *symbol, void *linker_folds)
{
    for (struct merged_query *query = table_find(&by_address, symbol->address, 0); query;
         query = query->next_at_address) {
        if (query->other || strcmp(symbol->name, query->symbol.name) == 0 || is_internal_alias(symbol) ||
            is_internal_alias(&query->symbol) ||
            !(*(const bool *)linker_folds || compiler_can_fold(symbol) || compiler_can_fold(&query->symbol)))
            continue;
        const char *name = pattern_spell(symbol->name);
        if (strcmp(name, query->name) != 0)
            query->other = arena_copy(name, strlen(name));
    }
}

void merged_find(const struct module *module, struct merged_query *first)
{
    table_clear(&by_address, &table_with_keys);
    for (struct merged_query *query = first; query; query = query->next) {
        query->next_at_address = table_find(&by_address, query->symbol.address, 0);
        table_put(&by_address, query->symbol.address, 0, query);
    }
    if (first)
        symbols_each(module, compare, &(bool){linker_can_fold(module)});
}
