/* Shortens the name of the outermost library function beneath the blamed frame, and adds what it did. */
#include "load/frames/operation.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char *last_part(const char *name)
{
    for (const char *colons; (colons = strstr(name, "::"));)
        name = colons + 2;
    return name;
}

static bool contains_any(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words;
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    return at ? text_format("%.*s%s%s", (int)(at - text), text, new, at + strlen(old)) : text;
}

/* The mangled name, which still has the parameters, or NULL. */
static const char *symbol_of(const struct source_frame *source)
{
    const struct frame *frame = source->frame;
    const size_t level = (size_t)(source - frame->source_frames->at);
    return level + 1 < frame->source_frames->count ? frame->locations.at[level].function : frame->symbol;
}

/* In a mangled name, `RKS` is a constant reference to a class that was named earlier, here its own. */
static bool takes_own_type(const char *symbol)
{
    static const char *const starts[] = {"C1ERKS", "C2ERKS", "C4ERKS", "aSERKS"};
    for (size_t i = 0; symbol && i < LENGTH(starts); i++) {
        const char *at = strstr(symbol, starts[i]);
        if (at &&
            strcmp(at + strlen(starts[i]) + strspn(at + strlen(starts[i]), "0123456789ABCDEF"), "_") == 0)
            return true;
    }
    return false;
}

static const char *cpp_operation(const struct source_frame *source)
{
    const char *name = replaced(replaced(source->function->name, "::__cxx11", ""), "::__1::", "::");
    const char *method = last_part(name), *type = text_copy_part(name, (size_t)(method - name) - 2);
    const bool is_constructor = text_same(last_part(type), method);
    type = replaced(type, "std::basic_", "std::");
    if (takes_own_type(symbol_of(source)))
        return text_format("%s copy", type);
    return is_constructor ? text_format("%s constructor", type) : text_format("%s::%s", type, method);
}

/* `alloc::vec::Vec::push` becomes `Vec::push`, and `<alloc::string::String as Clone>::clone` becomes
 * `String::clone`. A method of any type at all, such as `<T as ToString>::to_string`, keeps its own name. */
static const char *rust_operation(const char *name)
{
    const char *method = last_part(name), *owner = text_copy_part(name, (size_t)(method - name) - 2);
    const char *impl = strstr(owner, "<impl "), *target = impl ? strstr(impl, " for ") : NULL;
    owner = target ? target + strlen(" for ") : impl ? impl + strlen("<impl ") : owner + strspn(owner, "<&");
    owner = last_part(text_copy_part(owner, strcspn(owner, " >")));
    if (text_same(owner, "vec") && text_same(method, "from_elem"))
        return "vec!";
    if (text_same(owner, "fmt") && text_starts(method, "format"))
        return "format!";
    return isalpha((unsigned char)owner[0]) && owner[1] ? text_format("%s::%s", owner, method) : method;
}

const char *operation_beneath(const struct stack_table *stack_table, uint32_t stack)
{
    static const char *const growing[] = {
        "realloc",          "grow",       "rehash", "_M_mutate", "_M_default_append",
        "_M_push_back_aux", "_slow_path", NULL};
    const struct source_frame *blamed = cursor_source(cursor_blamed(stack_table, stack)), *outermost = NULL;
    bool grew = false;
    for (struct cursor cursor = {stack_table, stack, 0}; cursor_source(cursor) != blamed;
         cursor = cursor_next(cursor)) {
        const struct source_frame *source = cursor_source(cursor);
        const char *name = source->function->name;
        grew |= contains_any(last_part(name), growing);
        if (source->is_library && strstr(name, "::") && !text_starts(name, "__rustc::") &&
            *last_part(name) != '{')
            outermost = source;
    }
    if (!outermost)
        return NULL;
    const char *name =
        outermost->function->is_rust ? rust_operation(outermost->function->name) : cpp_operation(outermost);
    return grew && !contains_any(name, growing) ? text_format("%s growth", name) : name;
}
