/* Finds a framework by a text that only its code contains, so that a stripped executable is recognised too.
 */
#include "suites/detection.h"

#include "base/memory.h"

#include <string.h>

/* A larger segment in a library belongs to a compiler or the like, and would take long to search. */
enum { LIBRARY_SEGMENT_LIMIT = 16 << 20 };

static const struct framework *const frameworks[] = {
    &framework_googletest, &framework_catch2_v2, &framework_catch2_v3, &framework_doctest, &framework_libtest,
    &framework_boost,      &framework_cmocka,    &framework_check,     &framework_glib,    &framework_unity,
    &framework_benchmark,  &framework_criterion, &framework_cpputest};

/* For each of those, the module that has its marker, or NULL. */
static const struct module *homes[LENGTH(frameworks)];

static bool matches(const char *pattern, const char *symbol)
{
    for (; *pattern && *pattern != '*' && *pattern != '$'; pattern++)
        if (*pattern != *symbol++)
            return false;
    return *pattern == '$' ? !*symbol : !*pattern || strstr(symbol, pattern + 1);
}

static bool matches_any(const char *const *patterns, const char *symbol)
{
    for (; symbol && patterns && *patterns; patterns++)
        if (matches(*patterns, symbol))
            return true;
    return false;
}

static bool is_library_of(const struct framework *framework, const struct module *module)
{
    const char *name = base_name(module->path);
    return !module->is_program && framework->library &&
           (strstr(name, framework->library) ||
            (framework == &framework_googletest && strstr(name, "libgmock")));
}

/* Constants lie with the code only if the module has no read-only segment that is not executable. */
static bool has_constant(const struct module *module, const char *text)
{
    size_t count;
    const Elf64_Phdr *segments = modules_program_headers(module->map, &count);
    Elf64_Word flags = PF_R | PF_X;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_flags == PF_R)
            flags = PF_R;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags == flags &&
            (module->is_program || segment->p_filesz <= LIBRARY_SEGMENT_LIMIT) &&
            memmem((const char *)(module->bias + segment->p_vaddr), segment->p_filesz, text, strlen(text)))
            return true;
    return false;
}

/* A project may build a framework into a library of its own, with any name. */
static bool may_hold(const struct framework *framework, const struct module *module)
{
    return module->map && (module->is_program ||
                           (!framework->library_has_other_uses &&
                            (is_library_of(framework, module) || !framework_is_system_library(module))));
}

static bool has_library(const struct framework *framework)
{
    const struct module *module = modules_first();
    while (module && !is_library_of(framework, module))
        module = module->next;
    return module;
}

const struct framework *detection_find(void)
{
    const struct framework *first = NULL;
    for (size_t i = 0; i < LENGTH(frameworks); i++) {
        if (frameworks[i]->library_has_other_uses && !has_library(frameworks[i]))
            continue;
        for (const struct module *module = modules_first(); module && !homes[i]; module = module->next)
            if (may_hold(frameworks[i], module) && has_constant(module, frameworks[i]->marker))
                homes[i] = module;
        first = first || !homes[i] || frameworks[i]->marker_is_weak ? first : frameworks[i];
    }
    return first;
}

struct search {
    const struct framework *framework;
    struct table hooked; /* by address, because a constructor has two names */
    bool is_followed;
    const char *refusal;
};

static bool accept_call(struct hooked_call *call, const uintptr_t *arguments)
{
    (void)call, (void)arguments;
    return true;
}

static void ignore_return(struct hooked_call *call, const uintptr_t *result)
{
    (void)call, (void)result;
}

static void hook_if_matching(const struct symbol *symbol, void *arg)
{
    struct search *search = arg;
    for (const struct framework_hook *wanted = search->framework->hooks; wanted->pattern; wanted++) {
        /* A name with a dot is that of a fragment or a clone, whose arguments may differ. Only ThinLTO's
         * suffix leaves a function as it was. */
        if (!matches(wanted->pattern, symbol->name) ||
            (strchr(symbol->name, '.') && !strstr(symbol->name, ".llvm.") &&
             !strstr(symbol->name, ".lto_priv.")))
            continue;
        if (wanted->is_present)
            *wanted->is_present = true;
        if (wanted->address)
            *wanted->address = symbol->address;
        const bool is_new =
            (wanted->enter || wanted->leave) && !table_find(&search->hooked, symbol->address, 0);
        struct hook *hook = is_new && !strstr(symbol->name, ".cold") ? arena_alloc(sizeof *hook) : NULL;
        if (!hook)
            continue;
        *hook = (struct hook){.enter = wanted->enter ? wanted->enter : accept_call,
                              .leave = wanted->leave ? wanted->leave : ignore_return};
        table_put(&search->hooked, symbol->address, 0, hook);
        const char *refusal = calls_hook(symbol, hook);
        if (wanted->enter == search->framework->hooks->enter) {
            search->is_followed |= !refusal;
            search->refusal = refusal ? refusal : search->refusal;
        }
    }
}

static void hook_framework(const struct framework *framework, const struct module *home,
                           struct detection *detection)
{
    struct search search = {.framework = framework};
    bool home_is_stripped = false;
    for (const struct module *module = modules_first(); module; module = module->next) {
        if (!module->map || !(module->is_program || module == home || is_library_of(framework, module)))
            continue;
        const bool is_stripped = symbols_each(module, hook_if_matching, &search) == SYMBOLS_EXPORTED;
        home_is_stripped |= is_stripped && module == home;
        detection->program_is_stripped |= is_stripped && module->is_program;
    }
    if (search.is_followed) {
        detection->followed = detection->followed ? detection->followed : framework;
    } else if (search.refusal || (home_is_stripped && !framework->marker_is_weak)) {
        detection->is_hidden = true;
        detection->refusal = search.refusal;
    }
}

struct detection detection_hook(void)
{
    struct detection detection = {0};
    for (size_t i = 0; i < LENGTH(frameworks); i++)
        if (homes[i] && frameworks[i]->hooks)
            hook_framework(frameworks[i], homes[i], &detection);
    return detection;
}

bool detection_has_hooks(void)
{
    for (size_t i = 0; i < LENGTH(frameworks); i++)
        if (homes[i] && frameworks[i]->hooks)
            return true;
    return false;
}

bool detection_has_bookkeeping(void)
{
    for (size_t i = 0; i < LENGTH(frameworks); i++)
        if (homes[i] && frameworks[i]->own_functions)
            return true;
    return false;
}

enum frame_owner detection_owner_of(const struct frame *frame)
{
    static const char *const standard[] = {"_ZNS",           "_ZNKS",     "_ZS",        "_ZN9__gnu_cxx",
                                           "_ZNK9__gnu_cxx", "_ZN5boost", "_ZNK5boost", NULL};
    if (frame->symbol && strcmp(frame->symbol, "exit") == 0)
        return OWNER_NOBODY;
    bool is_helper = framework_is_system_library(frame->module) || matches_any(standard, frame->symbol) ||
                     (frame->symbol && strcmp(frame->symbol, "_start") == 0);
    for (size_t i = 0; i < LENGTH(frameworks); i++) {
        const struct framework *framework = frameworks[i];
        if (!homes[i])
            continue;
        if (matches_any(framework->own_functions, frame->symbol) ||
            (!framework->library_has_other_uses && is_library_of(framework, frame->module) &&
             (frame->module == homes[i] || framework_is_system_library(frame->module))))
            return OWNER_FRAMEWORK;
        is_helper |= matches_any(framework->helpers, frame->symbol);
    }
    return is_helper ? OWNER_CALLER : OWNER_PROJECT;
}
