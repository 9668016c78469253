/* Interns modules and frames, and tells the runtime and libraries from the user's code. */
#include "model/stack_table.h"

#include "base/text.h"

#include <string.h>

struct module *stack_table_module(struct stack_table *stack_table, const char *path, const char *build_id)
{
    char *identity = text_format("%s %s", build_id ? build_id : "", path);
    void **slot = map_slot(&stack_table->modules_by_identity, identity);
    if (*slot) {
        mem_free(identity);
        return *slot;
    }
    *slot = NEW(struct module, .path = text_copy(path), .build_id = text_copy(build_id),
                .index = stack_table->modules.count);
    PUSH(stack_table->modules, *slot);
    return *slot;
}

struct frame *stack_table_frame(struct stack_table *stack_table, struct module *module, uint64_t offset)
{
    void **slot = map_pair_slot(&stack_table->frames_by_place, module ? module->index + 1 : 0, offset);
    if (!*slot) {
        *slot = NEW(struct frame, .module = module, .offset = offset, .index = stack_table->frames.count);
        PUSH(stack_table->frames, *slot);
        if (module)
            PUSH(module->frames, *slot);
    }
    return *slot;
}

uint32_t stack_table_add_stack(struct stack_table *stack_table, struct stack stack)
{
    if (stack_table->stacks.count == 0)
        PUSH(stack_table->stacks, (struct stack){0});
    PUSH(stack_table->stacks, stack);
    return stack_table->stacks.count - 1;
}

const char *module_name(const struct module *module)
{
    return basename(module->path);
}

bool module_is_runtime(const struct module *module)
{
    static const char *const prefixes[] = {"libc.so",     "libc-2.",     "ld-linux",      "ld-2.",
                                           "libstdc++.",  "libc++.",     "libc++abi.",    "libgcc_s.",
                                           "libgomp.",    "libomp.",     "libstd-",       "libjemalloc.",
                                           "libtcmalloc", "libmimalloc", "libcountalloc."};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_starts(module_name(module), prefixes[i]))
            return true;
    return false;
}

bool file_is_library(const char *path)
{
    static const char *const starts[] = {"/usr/include/", "/usr/local/include/", "/usr/lib/", "/rustc/",
                                         "/rust/deps/"};
    static const char *const parts[] = {
        "/include/c++/",     "/libstdc++-v3/",   "/libcxx/",       "/rustlib/src/",   "library/alloc/src/",
        "library/core/src/", "library/std/src/", "/registry/src/", "cargo/registry/", "cargo/git/checkouts/"};
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (text_starts(path, starts[i]))
            return true;
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}

bool module_is_unwinder(const struct module *module)
{
    return text_starts(module_name(module), "libunwind") || text_starts(module_name(module), "liblzma.");
}

void stack_table_note_cut_offs(const struct stack_table *stack_table, strings *notes)
{
    EACH(stack, stack_table->stacks) {
        const struct frame *outer =
            stack->caller ? stack_table->frames.at[stack_table->stacks.at[stack->caller].frame] : NULL;
        if (!outer || !outer->is_cut_off)
            continue;
        const struct module *module = stack_table->frames.at[stack->frame]->module;
        strings_add_new(
            notes,
            outer->is_unreadable && module
                ? text_format(
                      "some stacks are cut off in %s, at a function whose unwind rule cannot be followed",
                      module_name(module))
                : "some stacks passed the depth limit of 1024 frames, and are cut off at their outer end");
    }
}
