/* Repeats the loader's search for each operator, leaving out the shim, and writes the result to the GOT. */
#include "hooks/allocators/plugin_operators.h"

#include "base/fault.h"
#include "elf/got.h"
#include "elf/loaded.h"
#include "runtime/next.h"
#include "runtime/tls.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static bool is_in_use;

/* The C++ runtime's own operators do what the shim's do. One that has since been loaded with RTLD_GLOBAL
 * would come first without the shim too. */
void plugin_operators_find(const struct module *module)
{
    const char *plain_new = operator_names[OPERATOR_Znwm];
    if (next.operators[OPERATOR_Znwm] || !loaded_find_symbol(module, plain_new) ||
        loaded_find_symbol(module, "_ZSt15get_new_handlerv") || next_lookup(RTLD_NEXT, plain_new))
        return;
    is_in_use = true;
    fault_set(FAULT_OWN_NEW, base_name(module->path));
}

static bool is_operator(const char *name)
{
    for (size_t i = 0; name[0] == '_' && name[1] == 'Z' && i < OPERATORS; i++)
        if (strcmp(name, operator_names[i]) == 0)
            return true;
    return false;
}

struct scope {
    const struct module *module, *opened;
    bool lacks_global;
};

/* A failed lookup takes memory for its message, so a global scope with no operator new is not asked again. */
static void *find_global(struct scope *scope, const char *name)
{
    scope->lacks_global = scope->lacks_global || !next_lookup(RTLD_NEXT, operator_names[OPERATOR_Znwm]);
    return scope->lacks_global ? NULL : next_lookup(RTLD_NEXT, name);
}

/* The loader would keep the operator's library loaded for the module's sake. It still does if the module is
 * the opened one, and links that library. */
static void *choose(const char *name, void *arg)
{
    struct scope *scope = arg;
    if (!is_operator(name))
        return NULL;
    void *global = find_global(scope, name);
    void *target = global ? global : next_lookup((void *)scope->opened->map, name);
    struct module *owner = modules_containing((uintptr_t)target);
    if (owner && owner != scope->module && (global || scope->module != scope->opened))
        STORE_RELEASE(owner->must_be_kept, true);
    return target;
}

void plugin_operators_bind(const struct module *module, const struct module *opened)
{
    if (is_in_use)
        got_redirect(module, choose, &(struct scope){module, opened, false});
}

/* This dlopen loads nothing. Inside the one that loaded the library, it could run constructors early. */
void plugin_operators_keep_loaded(void)
{
    for (struct module *module = is_in_use ? modules_first() : NULL; module;
         module = LOAD_ACQUIRE(module->next)) {
        if (!LOAD_ACQUIRE(module->must_be_kept))
            continue;
        const struct mode_saved saved = mode_enter(MODE_PRIVATE);
        (void)!dlopen(module->map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        mode_leave(saved);
        STORE_RELEASE(module->must_be_kept, false);
    }
}
