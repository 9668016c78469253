/* Most modules are passed over after a look at their imports. Only one that may hold an allocator has its
 * symbols read, and only one that does hold one makes the shim load the instruction decoder. */
#include "hooks/allocators/attach.h"

#include "base/fault.h"
#include "base/memory.h"
#include "hooks/allocators/binding.h"
#include "hooks/allocators/linked.h"
#include "hooks/allocators/plugin_operators.h"
#include "hooks/allocators/pools.h"
#include "hooks/allocators/rust.h"
#include "patch/loader.h"
#include "patch/patch.h"
#include "process/allocator.h"
#include "process/startup.h"
#include "runtime/config.h"
#include "runtime/lock.h"
#include "waste/copies.h"

#include <link.h>

struct pass {
    struct survey *surveys; /* of the modules that have something to hook */
    const char *problem;    /* why nothing can be hooked, or NULL */
    bool imports_dlmopen;
};

static bool has_run;
static size_t namespaces_at_start; /* of those that the loader does not list, which are auditors' */

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

static bool has_loaded_more(void)
{
    static unsigned long long seen;
    const unsigned long long before = seen;
    dl_iterate_phdr(read_load_count, &seen);
    return seen != before;
}

static bool is_new(const struct module *module)
{
    return module->map && !module->is_surveyed;
}

/* A module that is loaded at start-up cannot bypass the shim, and another namespace is then an auditor's. */
static void check_bypass(const struct module *module)
{
    if (has_run && module->is_apart)
        fault_set(
            FAULT_UNCOUNTED,
            arena_join((const char *[]){
                base_name(module->path),
                " was loaded with dlmopen, and the shim could not follow that; load it with dlopen", NULL}));
    else if (has_run)
        binding_check(module);
}

/* dlopen appends the library that it was called for to the loader's list, and then its dependencies. */
static void rebind_opened_modules(void)
{
    const struct module *opened = NULL;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct module *module = modules_is_vdso(map) ? NULL : modules_find(map);
        if (!module || !is_new(module))
            continue;
        opened = opened ? opened : module;
        module->is_deep = binding_is_deep(module);
        if (!module->is_deep)
            plugin_operators_find(module);
    }
    for (const struct module *module = modules_first(); module; module = module->next)
        if (is_new(module) && module->is_deep)
            binding_redirect_deep(module, opened);
        else if (is_new(module) && !module->is_apart)
            plugin_operators_bind(module, opened);
}

static void survey_new_module(struct module *module, struct pass *pass)
{
    module->is_surveyed = true;
    struct survey survey = survey_module(module);
    pass->imports_dlmopen |= survey.imports_dlmopen;
    if (survey.imports_internal_name && !module->is_apart)
        binding_redirect_internal_names(module);
    linked_check_symbols(&survey);
    const bool watches_rust = rust_needs_watching(&survey);
    struct survey *kept = watches_rust || linked_needs_hooks(&survey) ? arena_alloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = survey;
        kept->next = pass->surveys;
        pass->surveys = kept;
    }
}

static void survey_new_modules(void *pass)
{
    modules_scan();
    if (has_run)
        rebind_opened_modules();
    for (struct module *module = modules_first(); module; module = module->next) {
        if (!is_new(module))
            continue;
        check_bypass(module);
        if (!module->is_apart)
            survey_new_module(module, pass);
        if (config.waste && !module->is_apart && module->map->l_ld != _DYNAMIC)
            copies_redirect(module);
        module->is_surveyed = true;
    }
}

static void hook_surveyed_modules(void *arg)
{
    const struct pass *pass = arg;
    for (const struct survey *survey = pass->surveys; survey; survey = survey->next) {
        if (linked_needs_hooks(survey))
            linked_hook(survey, pass->problem);
        rust_watch(survey, pass->problem);
    }
}

/* Another namespace has a C library of its own, whose malloc is hooked as a linked allocator is. */
static void hook_module_apart(struct module *module)
{
    if (!module->is_apart || !is_new(module))
        return;
    struct pass pass = {0};
    survey_new_module(module, &pass);
    hook_surveyed_modules(&pass);
}

/* Modules in another namespace do not call the shim's __gmon_start__. If this fails, check_bypass says so. */
static void watch_namespaces(void *unused)
{
    (void)unused;
    static struct loader_watcher watcher;
    if (!watcher.loaded) {
        watcher.loaded = hook_module_apart;
        loader_watch(&watcher);
    }
}

static void declare_pools(void *unused)
{
    (void)unused;
    pools_declare(config.pools);
}

void allocators_attach(void)
{
    if (!has_loaded_more())
        return;
    startup_prepare();
    if (config.waste)
        copies_prepare();
    struct pass pass = {0};
    if (!fault_invalidates_counts())
        lock_run(survey_new_modules, &pass);
    if (pass.surveys) {
        pass.problem = patch_prepare();
        lock_run(hook_surveyed_modules, &pass);
        for (const struct survey *survey = pass.surveys; survey; survey = survey->next)
            rust_try(survey);
    }
    if (pass.imports_dlmopen && !patch_prepare())
        lock_run(watch_namespaces, NULL);
    if (!has_run) {
        namespaces_at_start = modules_count_unlisted_namespaces();
        allocator_report_bypass();
        if (config.pools)
            lock_run(declare_pools, NULL);
    }
    has_run = true;
}

static void check_unseen_modules(void *unused)
{
    (void)unused;
    for (const struct module *module = modules_scan() ? modules_first() : NULL; module; module = module->next)
        if (is_new(module) && modules_is_complete(module->map))
            check_bypass(module);
    if (modules_count_unlisted_namespaces() > namespaces_at_start)
        fault_set(FAULT_UNCOUNTED,
                  "it loaded a library with dlmopen, which the shim can follow only from glibc 2.35; "
                  "load it with dlopen");
}

__attribute__((destructor)) void allocators_check_unseen(void)
{
    if (has_run && !fault_invalidates_counts() && startup_owns_state())
        lock_run(check_unseen_modules, NULL);
}
