/* Finds the functions that the user's globs name, hooks them, and says in the dump how that went. */
#include "functions/functions.h"

#include "base/fault.h"
#include "base/memory.h"
#include "dump/json.h"
#include "elf/pattern.h"
#include "functions/function_window.h"
#include "functions/merged.h"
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
    /* The rest is about the module that is being searched. */
    size_t hooked;
    bool is_rust;
    const char *indirect; /* the name of a match that only picks another function */
};

struct match {
    struct merged_query function;
    struct request *request;
};

struct search {
    struct merged_query *first, **end; /* the matches */
    bool is_c_library;
    bool has_text_relocations;
    bool has_rust; /* so a function with a plain name may be Rust's too, under #[no_mangle] */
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

static void write_refusal(const struct request *request, const char *name, const char *reason,
                          bool is_partial)
{
    begin_record(request);
    json_text("name", name);
    json_text("refused", reason);
    json_bool("exact", request->pattern.is_exact);
    if (is_partial)
        json_bool("partial", true);
    json_end();
}

/* Some calls of the function called `name` have bypassed its hook, so its window's figures are wrong. */
static void refuse_split_function(void *name)
{
    for (const struct request *request = requests; request; request = request->next)
        if (request->make_hook == function_window_hook && pattern_names(&request->pattern, name))
            write_refusal(request, name,
                          "gcc split it and inlined its first part in a caller (-fno-partial-inlining or the "
                          "noinline attribute prevents that)",
                          true);
    json_flush();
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

static const char *hook_function(const struct match *match, const struct search *search)
{
    const struct symbol *symbol = &match->function.symbol;
    if (is_replaced_by_shim(symbol->address))
        return "countalloc itself replaces it";
    if (search->has_text_relocations)
        return "the loader rewrites the code of its file; build that with -fPIC";
    /* gcc often merges the fragments of split functions, such as those that report a failed assertion. A
     * fragment has no window of its own. */
    if (match->function.other && !pattern_has_suffix(symbol->name, ".part"))
        return arena_join((const char *[]){"it shares its code with ", match->function.other,
                                           ", so their calls cannot be told apart (if the two are identical, "
                                           "-fno-ipa-icf, -Wl,--icf=none or -Zmerge-functions=disabled "
                                           "separates them)",
                                           NULL});
    struct hook *hook = match->request->make_hook(symbol, match->function.name, match->request->arg);
    if (!hook)
        return "memory ran out";
    hook->ignores_shim = search->is_c_library;
    const char *refusal = calls_hook(symbol, hook);
    return refusal ? refusal : done;
}

/* Two globs may match one symbol, and two symbols of one name, such as a class's constructors, may share an
 * address. */
static const char *hook_once(const struct match *match, const struct search *search)
{
    const struct symbol *symbol = &match->function.symbol;
    const char *name = match->function.name;
    const uint64_t hash = hash_bytes((uintptr_t)match->request->make_hook, name, strlen(name));
    const char *outcome = table_find(&outcomes, symbol->address, hash);
    if (!outcome) {
        outcome = hook_function(match, search);
        table_put(&outcomes, symbol->address, hash, (void *)outcome);
    }
    return outcome;
}

/* A function's cold part and its other sections are jumped into, and the loader calls its resolver. */
static bool is_never_called(const char *symbol)
{
    return pattern_has_suffix(symbol, ".cold") || pattern_has_suffix(symbol, ".__part") ||
           pattern_has_suffix(symbol, ".resolver");
}

static void add_match(struct search *search, struct request *request, const struct symbol *symbol,
                      const char *name)
{
    struct match *match = arena_alloc(sizeof *match);
    const char *name_copy = arena_copy(name, strlen(name));
    const char *symbol_copy = arena_copy(symbol->name, strlen(symbol->name));
    if (!match || !name_copy || !symbol_copy)
        return;
    *match = (struct match){{.symbol = *symbol, .name = name_copy}, request};
    match->function.symbol.name = symbol_copy;
    *search->end = &match->function;
    search->end = &match->function.next;
}

static void consider(const struct symbol *symbol, void *arg)
{
    struct search *search = arg;
    search->has_rust =
        search->has_rust || (symbol->name[0] == 'r' && strcmp(symbol->name, "rust_eh_personality") == 0);
    for (struct request *request = requests; request; request = request->next) {
        const bool applies = request->pattern.is_exact || !search->is_c_library;
        const char *name = applies ? pattern_match(&request->pattern, symbol->name) : NULL;
        if (!name || is_never_called(symbol->name))
            continue;
        if (symbol->is_indirect)
            request->indirect = arena_copy(name, strlen(name));
        else
            add_match(search, request, symbol, name);
    }
}

static void hook_match(const struct match *match, const struct search *search)
{
    const char *outcome = hook_once(match, search);
    if (outcome != done) {
        write_refusal(match->request, match->function.name, outcome, false);
        return;
    }
    match->request->hooked++;
    const char *symbol = match->function.symbol.name;
    match->request->is_rust |=
        spelling_is_rust(symbol) || (search->has_rust && !text_starts_with(symbol, "_Z"));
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
    struct search search = {.end = &search.first,
                            .is_c_library = strcmp(base_name(module->path), "libc.so.6") == 0,
                            .has_text_relocations = has_text_relocations(module->map)};
    table_clear(&outcomes, &table_with_keys);
    symbols_each(module, consider, &search);
    /* The C library has many aliases, and is not built with folding. */
    if (!search.is_c_library)
        merged_find(module, search.first);
    for (const struct merged_query *function = search.first; function; function = function->next)
        hook_match((const struct match *)function, &search);
    for (struct request *request = requests; request; request = request->next) {
        if (request->hooked > 0) {
            begin_record(request);
            json_text("path", module->path);
            json_number("hooked", request->hooked);
            if (request->is_rust)
                json_bool("rust", true);
            json_end();
        } else if (request->indirect) {
            write_refusal(request, request->indirect, PATCH_IS_INDIRECT, false);
        }
        request->hooked = 0;
        request->is_rust = false;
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
    function_window_prepare(attach, refuse_split_function);
    lock_run(start, (void *)patch_prepare());
}
