/* Wrappers of malloc are found in rounds. Each round examines the functions that stacks are blamed on so far,
 * and those that turn out to be wrappers expose their callers to the next round. */
#include "load/frames/wrappers.h"

#include "base/text.h"
#include "load/symbols/demangle.h"
#include "name_glob.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum {
    LAYERS = 12,     /* how many wrappers may lie on top of one another */
    MANY_CALLERS = 3 /* a function with this many callers is general-purpose */
};

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && !text_starts(name, *prefixes))
        prefixes++;
    return *prefixes;
}

bool is_library_name(const char *name, bool is_rust)
{
    static const char *const reserved[] = {"std::", "__gnu_cxx::", "__cxa_", NULL};
    /* These are Rust's crates. In C++ they would be ordinary namespaces. */
    static const char *const crates[] = {"alloc::", "core::", "hashbrown::", NULL};
    /* Rust names a method `<Type as Trait>::method`. It belongs to the type's crate, or to the trait's if the
     * type is generic, as in `<T as ToString>::to_string`. */
    const char *type = name + strspn(name, "<&"), *trait = name[0] == '<' ? strstr(type, " as ") : NULL;
    type += text_starts(type, "mut ") ? strlen("mut ") : 0;
    const char *path = strstr(type, "::");
    if (trait && (!path || path > trait))
        type = trait + strlen(" as ");
    else if (name[0] == '<' && (!path || path > type + strcspn(type, ">")))
        return true;
    return starts_with_any(type, reserved) || (is_rust && starts_with_any(type, crates));
}

/* Whether a name is built on a word such as "malloc". xmalloc and my_malloc_impl are, but mallocator and
 * malloc_stats are not. */
static bool is_built_on(const char *name, const char *word)
{
    const char *at = strcasestr(name, word), *rest = at ? at + strlen(word) : "";
    rest += *rest == 'x' || *rest == 'z';
    return at && !islower((unsigned char)*rest) && (at > name || !strpbrk(rest, "abcdefghijklmopqrstuvwxyz"));
}

bool is_allocator_name(const char *name)
{
    static const char *const entry_points[] = {"?(*::)operator new*", "?(__rustc::)__@(rust|rdl|rg)_*alloc*",
                                               "*GlobalAlloc*>::*", "@(je|_rjem|mi|tc)_@(new*|*alloc*)"};
    static const char *const words[] = {"malloc",  "calloc",  "realloc",  "reallocarray",
                                        "rallocx", "zalloc",  "memalign", "aligned_alloc",
                                        "strdup",  "strndup", "memdup",   "asprintf"};
    if (strstr(name, "lloc") || strstr(name, "new"))
        for (size_t i = 0; i < LENGTH(entry_points); i++)
            if (fnmatch(entry_points[i], name, FNM_EXTMATCH) == 0)
                return true;
    const char *colon = strrchr(name, ':');
    for (size_t i = 0; i < LENGTH(words); i++)
        if (is_built_on(colon ? colon + 1 : name, words[i]))
            return true;
    return false;
}

/* How a function is used, as seen in the stacks that are blamed on it. */
struct usage {
    const struct function *callers[MANY_CALLERS];
    const struct source_frame *first_call;
    int64_t first_size;
    size_t caller_count;
    bool has_other_callers; /* some caller is not itself an allocator */
    bool has_many_calls;    /* it allocates at more than one place */
    bool size_follows_caller;
    bool uses_library;
};

/* One stack, and the frame that it is blamed on so far. */
struct walker {
    struct cursor cursor;
    int64_t size; /* the mean of its blocks */
    bool passed_library;
};

typedef VECTOR(struct walker) walkers;

static bool is_named_as_allocator(const struct function *function)
{
    return (function->is_wrapper && !function->is_skipped) ||
           (function->signature == SIGNATURE_ALLOCATOR && strcasestr(function->name, "alloc"));
}

static void observe(struct usage *usage, const struct walker *walker)
{
    const struct source_frame *source = cursor_source(walker->cursor), *caller;
    struct cursor cursor = walker->cursor;
    while ((caller = cursor_source(cursor)) && caller->function == source->function)
        cursor = cursor_next(cursor);
    usage->has_other_callers |= !caller || caller->is_library || !is_named_as_allocator(caller->function);
    usage->uses_library |= walker->passed_library;
    if (!usage->first_call) {
        usage->first_call = source;
        usage->first_size = walker->size;
    }
    usage->has_many_calls |=
        source->frame->module == usage->first_call->frame->module && source != usage->first_call;
    if (!caller)
        return;
    usage->size_follows_caller |=
        usage->caller_count > 0 && caller->function != usage->callers[0] && walker->size != usage->first_size;
    for (size_t i = 0; i < usage->caller_count; i++)
        if (usage->callers[i] == caller->function)
            return;
    if (usage->caller_count < MANY_CALLERS)
        usage->callers[usage->caller_count++] = caller->function;
}

/* A function such as new_buffer constructs one kind of object, even if it returns void *. */
static bool is_named_as_constructor(const char *name)
{
    return fnmatch("?(*[_:])@(new|make|create)_?*", name, FNM_EXTMATCH) == 0;
}

static bool acts_as_wrapper(const struct function *function, const struct usage *usage)
{
    const bool is_general = usage->caller_count == MANY_CALLERS;
    if (!usage->has_other_callers)
        return true;
    if (function->signature == SIGNATURE_ALLOCATOR)
        return is_general || !is_named_as_constructor(function->name);
    return !function->has_debug_information && is_general && usage->size_follows_caller &&
           !usage->has_many_calls && !usage->uses_library;
}

static void add_walkers(walkers *all, const struct run *run)
{
    bool *seen = mem_alloc(run->stack_table.stacks.count + 1, sizeof *seen);
    EACH(window, run->windows)
        EACH_SITE(site, group, *window)
            if (!seen[site->stack] && site->allocs > 0) {
                seen[site->stack] = true;
                PUSH(*all,
                     (struct walker){{&run->stack_table, site->stack, 0}, site->bytes / site->allocs, false});
            }
    mem_free(seen);
}

/* Moves the walker past the wrappers. Returns false if the stack has nothing else. */
static bool advance(struct walker *walker)
{
    for (const struct source_frame *source; (source = cursor_source(walker->cursor));
         walker->cursor = cursor_next(walker->cursor)) {
        if (!source->is_wrapper && !source->function->is_wrapper)
            return true;
        walker->passed_library |= source->is_library && strstr(source->function->name, "::");
    }
    return false;
}

static void recognise_by_usage(const struct function_table *function_table, const runs sides[SIDES])
{
    walkers all = {0};
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side])
            add_walkers(&all, *run);
    bool found = all.count > 0;
    for (unsigned layer = 0; layer < LAYERS && found; layer++) {
        struct usage *usages = mem_alloc(function_table->functions.count, sizeof *usages);
        EACH(walker, all)
            if (advance(walker))
                observe(&usages[cursor_source(walker->cursor)->function->index], walker);
        found = false;
        EACH(function, function_table->functions)
            if (usages[(*function)->index].first_call &&
                acts_as_wrapper(*function, &usages[(*function)->index]))
                found = (*function)->is_wrapper = true;
        mem_free(usages);
    }
    mem_free(all.at);
}

/* The length of the folders that two paths both start with, without the last slash. */
static size_t shared_folders(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t i = 0; b && a[i] && (a[i] == b[i] || !b[i]); i++) {
        length = a[i] == '/' ? i : length;
        if (!b[i])
            break;
    }
    return length;
}

/* Only the folders inside the project count, since the project itself may lie in ~/external. Those outside it
 * are taken to be the ones that the file shares with the working directory or with the executable. */
static bool is_vendored(const char *file, const struct run *run, const struct module *module)
{
    static const char *const folders[] = {
        "/third_party/", "/third-party/", "/thirdparty/", "/3rdparty/",       "/3rd_party/", "/3rd-party/",
        "/vendor/",      "/vendored/",    "/extern/",     "/external/",       "/externals/", "/deps/",
        "/_deps/",       "/subprojects/", "/submodules/", "/vcpkg_installed/"};
    const bool is_executable = module && !strstr(module_name(module), ".so");
    const size_t with_directory = shared_folders(file, run->conditions->directory),
                 with_executable = is_executable ? shared_folders(file, module->path) : 0;
    file += with_directory > with_executable ? with_directory : with_executable;
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (strcasestr(file, folders[i]))
            return true;
    return false;
}

/* A test framework is often copied into a project as one header, in a folder of any name. */
static bool is_test_framework(const char *name)
{
    static const char *const namespaces[] = {"Catch::", "doctest::", "testing::", "boost::unit_test::", NULL};
    return starts_with_any(name, namespaces);
}

static bool is_copy(const struct source_frame *source)
{
    if (source->function->is_rust)
        return fnmatch("*::@(clone|clone_from|to_owned|to_vec)", source->function->name, FNM_EXTMATCH) == 0;
    const struct frame *frame = source->frame;
    const size_t level = (size_t)(source - frame->source_frames->at);
    return symbol_is_copy(level + 1 < frame->source_frames->count ? frame->locations.at[level].function
                                                                  : frame->symbol);
}

/* Marks what can be told from a frame's file and symbol alone. */
static void mark_frame(const struct function_table *function_table, const struct run *run,
                       const struct frame *frame)
{
    struct source_frames *sources = frame->source_frames;
    const struct module *module = frame->module;
    /* Both sides must judge a function alike, so its file counts only if both know it. */
    const bool has_files =
        !map_get(&function_table->without_sources, sources->at[sources->count - 1].function->name);
    for (struct source_frame *source = sources->at; source < sources->at + sources->count; source++) {
        const struct function *function = source->function;
        const char *file = has_files ? source->file : NULL;
        source->is_library =
            (module && module_is_runtime(module)) || text_same(function->name, "_start") ||
            (file ? file_is_library(file) : is_library_name(function->name, function->is_rust));
        source->is_copy = is_copy(source);
        /* In a stripped library, the caller that has a name says more than an address does. */
        source->is_wrapper = source->is_library || source->is_copy ||
                             (!function->is_rust && is_test_framework(function->name)) ||
                             (file && is_vendored(file, run, module)) ||
                             (function->is_unnamed && module && strstr(module_name(module), ".so"));
    }
}

/* Adds the functions that were recognised as wrappers, and finds each stack's outermost copy. */
static void mark_stacks(struct stack_table *stack_table)
{
    bool *has_copy = mem_alloc(stack_table->frames.count, sizeof *has_copy);
    EACH(frame, stack_table->frames)
        for (size_t i = 0; i < (*frame)->source_frames->count; i++) {
            struct source_frame *source = &(*frame)->source_frames->at[i];
            source->is_wrapper |= source->function->is_wrapper;
            has_copy[(*frame)->index] |= source->is_copy;
        }
    uint32_t *copies = mem_alloc(stack_table->stacks.count + 1, sizeof *copies);
    for (uint32_t i = 1; i < stack_table->stacks.count; i++) {
        const struct stack stack = stack_table->stacks.at[i];
        copies[i] = !copies[stack.caller] && has_copy[stack.frame] ? i : copies[stack.caller];
    }
    stack_table->outermost_copies = copies;
    mem_free(has_copy);
}

void wrappers_mark(const struct function_table *function_table, const runs sides[SIDES], const strings *skips)
{
    EACH(skip, *skips) {
        const struct name_glob glob = {*skip, demangle(*skip)};
        EACH(function, function_table->functions)
            (*function)->is_skipped |= name_glob_matches_function(&glob, (*function)->name);
    }
    EACH(each, function_table->functions) {
        struct function *function = *each;
        function->is_wrapper = function->is_skipped || (function->signature != SIGNATURE_NO_RESULT &&
                                                        is_allocator_name(function->name));
    }
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side])
            EACH(frame, (*run)->stack_table.frames)
                mark_frame(function_table, *run, *frame);
    recognise_by_usage(function_table, sides);
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side])
            mark_stacks(&(*run)->stack_table);
}
