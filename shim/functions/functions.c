/* Finds the functions that the user's globs name, hooks them, and says in the dump how that went. */
#include "functions/functions.h"

#include "base/fault.h"
#include "base/memory.h"
#include "dump/json.h"
#include "elf/pattern.h"
#include "functions/function_window.h"
#include "patch/loader.h"
#include "patch/patch.h"
#include "runtime/config.h"
#include "runtime/lock.h"
#include "runtime/next.h"
#include "shared/spelling.h"

#include <link.h>
#include <string.h>

enum { GLOB_LIMIT = 1024 };

struct request {
    struct request *next;
    const char *flag;
    struct pattern pattern;
    hook_maker *make_hook;
    void *arg;
    /* These two are about the module that is being searched. */
    size_t hooked;
    const char *indirect; /* the name of a match that only picks another function */
};

struct search {
    bool is_c_library;
    bool has_text_relocations;
};

static struct request *requests;

/* The outcome for each address and name in the current module: the reason for a refusal, or `done`. */
static struct table outcomes;
static const char done[] = "";

static void begin_record(const struct request *request)
{
    json_begin("function");
    json_text("flag", request->flag);
    json_text("glob", request->pattern.glob);
}

static void write_refusal(const struct request *request, const char *name, const char *reason)
{
    begin_record(request);
    json_text("name", name);
    json_text("refused", reason);
    json_bool("exact", request->pattern.is_exact);
    json_end();
}

void functions_write_called(const char *flag, const char *name)
{
    json_begin("called");
    json_text("flag", flag);
    json_text("name", name);
    json_end();
    json_flush();
}

/* The shim counts around its calls to these, so a window inside would miss what they allocate. */
static bool is_replaced_by_shim(uintptr_t address)
{
    uintptr_t hidden[sizeof next / sizeof(uintptr_t)];
    memcpy(hidden, &next, sizeof hidden);
    for (size_t i = 0; i < LENGTH(hidden); i++)
        if (hidden[i] == address)
            return true;
    return false;
}

static const char *hook_function(const struct request *request, const struct symbol *symbol, const char *name,
                                 const struct search *search)
{
    if (is_replaced_by_shim(symbol->address))
        return "countalloc itself replaces it";
    if (search->has_text_relocations)
        return "the loader rewrites the code of its file; build that with -fPIC";
    struct hook *hook = request->make_hook(symbol, name, request->arg);
    if (!hook)
        return "memory ran out";
    hook->ignores_shim = search->is_c_library;
    const char *refusal = calls_hook(symbol, hook);
    return refusal ? refusal : done;
}

/* Two globs may match one symbol, and two symbols of one name, such as a class's constructors, may share an
 * address. */
static const char *hook_once(const struct request *request, const struct symbol *symbol, const char *name,
                             const struct search *search)
{
    const uint64_t hash = hash_bytes((uintptr_t)request->make_hook, name, strlen(name));
    const char *outcome = table_find(&outcomes, symbol->address, hash);
    if (!outcome) {
        outcome = hook_function(request, symbol, name, search);
        table_put(&outcomes, symbol->address, hash, (void *)outcome);
    }
    return outcome;
}

/* A function's cold part is jumped into, and the resolver of its clones is called by the loader. */
static bool is_never_called(const char *symbol)
{
    const char *cold = strstr(symbol, ".cold");
    return (cold && (!cold[strlen(".cold")] || cold[strlen(".cold")] == '.')) || strstr(symbol, ".resolver");
}

static void consider(const struct symbol *symbol, void *arg)
{
    const struct search *search = arg;
    for (struct request *request = requests; request; request = request->next) {
        const bool applies = request->pattern.is_exact || !search->is_c_library;
        const char *name = applies ? pattern_match(&request->pattern, symbol->name) : NULL;
        if (!name || is_never_called(symbol->name))
            continue;
        if (symbol->is_indirect) {
            request->indirect = arena_copy(name, strlen(name));
            continue;
        }
        const char *outcome = hook_once(request, symbol, name, search);
        if (outcome == done)
            request->hooked++;
        else
            write_refusal(request, name, outcome);
    }
}

static bool has_text_relocations(const struct link_map *map)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_TEXTREL || (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_TEXTREL))
            return true;
    return false;
}

static void search_module(struct module *module)
{
    struct search search = {.is_c_library = strcmp(base_name(module->path), "libc.so.6") == 0,
                            .has_text_relocations = has_text_relocations(module->map)};
    table_clear(&outcomes);
    symbols_each(module, consider, &search);
    for (struct request *request = requests; request; request = request->next) {
        if (request->hooked > 0) {
            begin_record(request);
            json_text("path", module->path);
            json_number("hooked", request->hooked);
            json_end();
        } else if (request->indirect) {
            write_refusal(request, request->indirect, PATCH_IS_INDIRECT);
        }
        request->hooked = 0;
        request->indirect = NULL;
    }
    json_flush();
}

/* A comma between brackets belongs to the glob, as in `max<int, long>`. An operator's brackets need not pair
 * up, and one that is never closed is an ordinary character. */
static size_t glob_length(const char *list)
{
    size_t first_comma = 0, length = 0;
    int depth = 0;
    for (; list[length] && (depth > 0 || list[length] != ','); length++) {
        if (strchr("(<[", list[length]))
            depth++;
        else if (strchr(")>]", list[length]) && depth > 0)
            depth--;
        else if (list[length] == ',' && !first_comma)
            first_comma = length;
    }
    return depth > 0 && first_comma ? first_comma : length;
}

void functions_request(const char *flag, const char *glob, size_t length, hook_maker *make_hook, void *arg)
{
    static struct request **end = &requests;
    static size_t count;
    if (++count > GLOB_LIMIT) {
        fault_set(FAULT_SETTING, "at most 1024 functions and pools can be named");
        return;
    }
    struct request *request = arena_alloc(sizeof *request);
    if (!request)
        return;
    *request = (struct request){.flag = flag, .make_hook = make_hook, .arg = arg};
    if (pattern_init(&request->pattern, glob, length)) {
        *end = request;
        end = &request->next;
    }
}

static void request_windows(const char *list)
{
    while (list && *(list += strspn(list, ", "))) {
        const size_t length = glob_length(list);
        functions_request("function", list, length, function_window_hook, NULL);
        list += length;
    }
}

static void start(void *decoder_problem)
{
    static struct loader_watcher watcher = {.loaded = search_module};
    request_windows(config.functions);
    const char *problem = decoder_problem ? decoder_problem : loader_watch(&watcher);
    for (const struct request *request = requests; request; request = request->next) {
        begin_record(request);
        if (problem)
            json_text(decoder_problem ? "problem" : "unwatched", problem);
        if (!spelling_can_demangle)
            json_bool("mangled", true);
        json_end();
    }
    json_flush();
}

void functions_start(struct thread *(*attach)(void))
{
    function_window_prepare(attach);
    lock_run(start, (void *)patch_prepare());
}
