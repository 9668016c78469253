/* Shortens the name of the outermost library function beneath the blamed frame, and adds what it did. */
#include "load/frames/operation.h"

#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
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

static const char *cpp_operation(const struct source_frame *source)
{
    const char *name = replaced(replaced(source->function->name, "::__cxx11", ""), "::__1::", "::");
    const char *method = last_part(name), *type = text_copy_part(name, (size_t)(method - name) - 2);
    const bool is_constructor = text_same(last_part(type), method) || text_same(method, "_M_construct");
    type = replaced(type, "std::basic_", "std::");
    if (source->is_copy)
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

/* The outermost library function or copy beneath the blamed frame, or NULL. */
static const struct source_frame *outermost_operation(const struct stack_table *stack_table, uint32_t stack)
{
    const struct source_frame *blamed = cursor_source(cursor_blamed(stack_table, stack)), *outermost = NULL;
    for (struct cursor at = {stack_table, stack, 0}; at.stack && cursor_source(at) != blamed;
         at = cursor_next(at)) {
        const struct source_frame *source = cursor_source(at);
        const char *name = source->function->name;
        if ((source->is_library || source->is_copy) && strstr(name, "::") &&
            !text_starts(name, "__rustc::") && *last_part(name) != '{')
            outermost = source;
    }
    return outermost;
}

bool operation_grows(const struct stack_table *stack_table, uint32_t stack)
{
    static const char *const growing[] = {
        "realloc",          "grow",       "rehash", "_M_mutate", "_M_default_append",
        "_M_push_back_aux", "_slow_path", NULL};
    const struct source_frame *blamed = cursor_source(cursor_blamed(stack_table, stack));
    for (struct cursor at = {stack_table, stack, 0}; at.stack && cursor_source(at) != blamed;
         at = cursor_next(at))
        if (contains_any(last_part(cursor_source(at)->function->name), growing))
            return true;
    return false;
}

/* Whether a method adds to a container of the caller's. Others, such as std::regex's constructor, may grow a
 * container of their own, in which the caller cannot reserve. */
static bool adds_elements(const char *method)
{
    static const char verbs[] = "?(try_)@(push|emplace|insert|append|extend|resize|reserve|write|put|collect|"
                                "from_iter|entry|or_insert|getline|read_|add|operator@(+=|<<|>>|[[]]))*";
    return fnmatch(verbs, method, FNM_EXTMATCH) == 0;
}

const char *operation_beneath(const struct stack_table *stack_table, uint32_t stack)
{
    const struct source_frame *outermost = outermost_operation(stack_table, stack);
    if (!outermost)
        return NULL;
    const char *name =
        outermost->function->is_rust ? rust_operation(outermost->function->name) : cpp_operation(outermost);
    return adds_elements(last_part(outermost->function->name)) && operation_grows(stack_table, stack)
               ? text_format("%s growth", name)
               : name;
}
