/* Follows the loader's list of modules. The loader calls _dl_debug_state (r_brk), an empty function meant for
 * a debugger's breakpoint, whenever that list changes, and this file replaces that function. Wrapping dlopen
 * would lose the caller's RUNPATH, and would miss what libc loads for itself. */
#include "patch/loader.h"

#include "base/memory.h"
#include "patch/decoder.h"
#include "patch/patch.h"
#include "runtime/lock.h"

#include <link.h>

enum { NAMESPACES = 16 }; /* glibc's limit */

/* An entry of the loader's list that has been announced. */
struct known {
    struct known *next;
    const struct link_map *map;
};

static struct loader_watcher *watchers;
static struct known *known[NAMESPACES], *spare;

static bool is_announced(const struct link_map *map)
{
    return map == _r_debug.r_map ||
           (map->l_ld != _DYNAMIC && map->l_addr != _r_debug.r_ldbase && !modules_is_vdso(map));
}

static void announce(const struct link_map *map, const struct loader_watcher *first)
{
    struct module *module = is_announced(map) ? modules_find(map) : NULL;
    for (const struct loader_watcher *watcher = first; module && watcher; watcher = watcher->next)
        watcher->loaded(module);
}

static void forget_first(struct known **link)
{
    struct known *gone = *link;
    modules_forget(gone->map);
    *link = gone->next;
    gone->next = spare;
    spare = gone;
}

/* The loader only appends to its list and removes from it, so one pass over both lists finds each change. */
static void follow_list(const struct link_map *first, struct known **link)
{
    for (const struct link_map *map = first; map; map = map->l_next, link = &(*link)->next) {
        while (*link && (*link)->map != map)
            forget_first(link);
        if (*link)
            continue;
        if (!(*link = spare ? spare : arena_alloc(sizeof **link)))
            return;
        spare = (*link)->next;
        **link = (struct known){.map = map};
        announce(map, watchers);
    }
    while (*link)
        forget_first(link);
}

static void follow_lists(void *unused)
{
    (void)unused;
    const struct r_debug *state = NULL;
    for (size_t i = 0; i < NAMESPACES && (state = modules_next_namespace(state)); i++)
        if (state->r_state == RT_CONSISTENT)
            follow_list(state->r_map, &known[i]);
}

static void on_list_change(void)
{
    lock_run(follow_lists, NULL);
}

/* _dl_debug_state may have no symbol to give its size. It is one `ret`, perhaps after an endbr64. */
static const char *replace_debugger_function(void)
{
    static void *original;
    struct symbol function = {.address = _r_debug.r_brk};
#ifdef __x86_64__
    struct instruction first;
    if (decoder_decode(function.address, function.address + 16, &first))
        function.size = first.length + (first.kind == INSTRUCTION_STOP ? 0U : 1U);
#else
    function.size = sizeof(uint32_t);
#endif
    function.section_start = function.address;
    function.section_end = function.address + function.size;
    return patch_replace(&function, (void *)on_list_change, &original);
}

const char *loader_watch(struct loader_watcher *watcher)
{
    static const char *problem;
    if (!watchers)
        problem = replace_debugger_function();
    follow_lists(NULL);
    struct loader_watcher **link = &watchers;
    while (*link)
        link = &(*link)->next;
    *link = watcher;
    watcher->next = NULL;
    for (size_t i = 0; i < NAMESPACES; i++)
        for (const struct known *entry = known[i]; entry; entry = entry->next)
            announce(entry->map, watcher);
    return problem;
}
