/* Demangles a symbol with libiberty, and simplifies the result. */
#include "spelling.h"

#include <string.h>

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The hash that ends a name in Rust's legacy mangling, or NULL. */
static const char *rust_hash(const char *symbol)
{
    const char *hash = starts(symbol, "_ZN") ? strstr(symbol, "17h") : NULL;
    for (const char *later = hash; later; later = strstr(later + 1, "17h"))
        hash = later;
    return hash && strspn(hash + 3, "0123456789abcdef") == 16 ? hash : NULL;
}

bool spelling_is_rust(const char *symbol)
{
    return starts(symbol, "_R") || rust_hash(symbol);
}

/* The length of a symbol without .cold, .isra.0, .llvm.123, @VERSION and the like. A legacy Rust symbol
 * has dots in its name too, so there the suffix starts after the hash. */
static size_t length_without_suffix(const char *symbol)
{
    const char *hash = rust_hash(symbol), *from = hash ? hash : symbol + (*symbol != '\0');
    return (size_t)(from - symbol) + strcspn(from, ".@");
}

/* Just past the bracket that closes the one at `at`. */
static const char *past_brackets(const char *at)
{
    size_t depth = 0;
    do {
        if (starts(at, "->"))
            at++;
        else if (strchr("<([{", *at))
            depth++;
        else if (strchr(">)]}", *at))
            depth--;
        at++;
    } while (*at && depth > 0);
    return at;
}

/* The length of an operator's name, or 0. The brackets in `operator<<` and `operator()` open no list. */
static size_t operator_length(const char *at)
{
    const size_t word = strlen("operator");
    if (!starts(at, "operator") || strspn(at + word, SPELLING_WORD_CHARACTERS) > 0)
        return 0;
    return word + (starts(at + word, "()") ? 2 : strspn(at + word, "<>=-*"));
}

/* Appends as much as fits to a buffer of SPELLING_LIMIT bytes. */
static void append(char *buffer, size_t *used, const char *text, size_t length)
{
    if (length > SPELLING_LIMIT - 1 - *used)
        length = SPELLING_LIMIT - 1 - *used;
    /* The Rust demangler gives an empty name as NULL. */
    if (length > 0)
        memcpy(buffer + *used, text, length);
    *used += length;
    buffer[*used] = '\0';
}

static const char *simplify(const char *name, char *out)
{
    size_t used = 0;
    *out = '\0';
    for (const char *at = name; *at;) {
        const bool follows_name = at > name && !strchr(" <&(:", at[-1]);
        const size_t kept = operator_length(at);
        if (kept) {
            append(out, &used, at, kept);
            at += kept + starts(at + kept, " <");
            at = *at == '<' ? past_brackets(at) : at;
        } else if (starts(at, "(anonymous namespace)::")) {
            at += strlen("(anonymous namespace)::");
        } else if (starts(at, "{lambda") || starts(at, "{closure") || starts(at, "{{closure")) {
            const char *label = at[1] == 'l' ? "{lambda}" : "{closure}";
            append(out, &used, label, strlen(label));
            at = past_brackets(at);
        } else if (starts(at, "::<") && !starts(at, "::<impl ")) {
            at = past_brackets(at + 2);
        } else if (starts(at, "[abi:") || (follows_name && (*at == '<' || *at == '('))) {
            at = past_brackets(at);
            at += starts(at, " const::") ? strlen(" const") : 0;
        } else {
            append(out, &used, at++, 1);
        }
    }
    return out;
}

#ifdef WITHOUT_LIBIBERTY

const bool spelling_can_demangle = false;

static bool demangle(struct spelling *room)
{
    (void)room;
    return false;
}

#else

#include <libiberty/demangle.h>

const bool spelling_can_demangle = true;

static void collect(const char *text, size_t length, void *arg)
{
    struct spelling *room = arg;
    append(room->demangled, &room->length, text, length);
}

/* A symbol in Rust's legacy mangling is a valid C++ symbol too, so Rust's demangler is tried first. */
static bool demangle(struct spelling *room)
{
    room->length = 0;
    if (rust_demangle_callback(room->bare, DMGL_ANSI, collect, room))
        return room->length > 0;
    room->length = 0;
    return cplus_demangle_v3_callback(room->bare, DMGL_ANSI, collect, room) && room->length > 0;
}

#endif

const char *spelling_of(const char *symbol, struct spelling *room)
{
    /* Debug information gives plain names, which may still have template arguments. */
    const bool mangled = starts(symbol, "_Z") || starts(symbol, "_R");
    if (!mangled && strpbrk(symbol, "<:("))
        return simplify(symbol, room->bare);
    size_t used = 0;
    append(room->bare, &used, symbol, length_without_suffix(symbol));
    return mangled && demangle(room) ? simplify(room->demangled, room->bare) : room->bare;
}
