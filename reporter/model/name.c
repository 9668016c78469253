/* Splits a window's name into its parts, and matches globs against them. */
#include "model/name.h"

#include "base/text.h"

#include <string.h>

struct name name_parse(const char *full)
{
    size_t key_length = strlen(full);
    for (size_t end = key_length; end > 0 && full[end - 1] == ']';) {
        const char *open = memrchr(full, '[', end - 1);
        if (!open || memchr(open, ']', (size_t)(full + end - 1 - open)))
            break;
        for (end = (size_t)(open - full); end > 0 && full[end - 1] == ' ';)
            end--;
        if (end > 0 && full[end] == ' ')
            key_length = end;
    }
    return (struct name){.full = full, .key = full[key_length] ? text_copy_part(full, key_length) : full};
}

struct name name_of_process(const char *executable)
{
    const char *name = text_format("process:%s", executable);
    return (struct name){.full = name, .key = name};
}

const char *name_without_hash(const struct name *name)
{
    enum { HASH_DIGITS = 16 };
    const char *dash = text_starts(name->key, "process:") ? strrchr(name->key, '-') : NULL;
    const bool has_hash =
        dash && strlen(dash + 1) == HASH_DIGITS && strspn(dash + 1, "0123456789abcdef") == HASH_DIGITS;
    return has_hash ? text_copy_part(name->key, (size_t)(dash - name->key)) : name->key;
}

/* The parenthesis that opens the parameters, or the end of the key. */
static const char *parameters_start(const struct name *name)
{
    const char *key = name->key;
    const size_t length = strlen(key);
    if (name->is_test || !text_ends(key, ")"))
        return key + length;
    size_t depth = 0;
    for (size_t i = length; i-- > 1;) {
        depth += key[i] == ')';
        if (key[i] == '(' && --depth == 0)
            return key + i;
    }
    return key + length;
}

const char *name_path(const struct name *name)
{
    const char *end = parameters_start(name);
    return *end ? text_copy_part(name->key, (size_t)(end - name->key)) : name->key;
}

const char *name_parameters(const struct name *name)
{
    const char *start = parameters_start(name);
    return *start ? text_copy_part(start + 1, strlen(start) - 2) : "";
}

const char *name_method(const struct name *name)
{
    const char *slash = name->is_test ? strchr(name->key, '/')
                                      : memrchr(name->key, '/', (size_t)(parameters_start(name) - name->key));
    return slash ? slash + 1 : name->key;
}

strings name_tags(const struct name *name)
{
    /* The key of a renamed test is its old name, and no prefix of its new one. */
    return name->is_test || name->key == name->full ? (strings){0}
                                                    : text_split(name->full + strlen(name->key), "[]");
}

bool name_matches(const struct name *name, const char *glob)
{
    if (glob_matches(glob, name->key) || (name->full != name->key && glob_matches(glob, name->full)))
        return true;
    const char *path = name_path(name);
    if (path == name->key && (path = name_without_hash(name)) == name->key)
        return false;
    const bool matches = glob_matches(glob, path);
    mem_free((char *)path);
    return matches;
}

bool name_matches_any(const struct name *name, const strings *globs)
{
    EACH(glob, *globs)
        if (name_matches(name, *glob))
            return true;
    return false;
}
