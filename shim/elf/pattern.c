/* Demangles a symbol and matches it with shared/name_glob.h. A substring test first skips most symbols. */
#include "elf/pattern.h"

#include "base/memory.h"
#include "cpu/cpu.h"
#include "shared/name_glob.h"
#include "shared/spelling.h"

#include <string.h>

/* The demangler recurses, and keeps its tables on the stack. */
struct workspace {
    struct spelling spelling;
    const char *name;
    _Alignas(64) char stack[2 << 20];
};

/* Words that a demangler writes although the symbol does not hold them. */
static const char generated_words[] =
    "std allocator basic_string basic_istream basic_ostream basic_iostream operator new delete co_await "
    "lambda closure unnamed type impl for as dyn mut const volatile unsafe extern fn shim vtable reify "
    "non-virtual covariant return thunk to transaction clone TLS init wrapper function default arg "
    "void bool wchar_t char8_t char16_t char32_t unsigned short int long __int128 float double __float128 "
    "decltype nullptr auto str usize isize u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64";

static void spell(void *arg)
{
    struct workspace *workspace = arg;
    workspace->name = spelling_of(workspace->name, &workspace->spelling);
}

const char *pattern_spell(const char *symbol)
{
    static struct workspace *workspace;
    if (!workspace && !(workspace = pages_map(sizeof *workspace)))
        return symbol;
    workspace->name = symbol;
    cpu_call_on_stack(workspace, spell, workspace->stack + sizeof workspace->stack);
    return workspace->name;
}

/* The longest word that a symbol must hold in order to match the glob. It may be empty. */
static const char *longest_word(const char *glob)
{
    const char *best = "";
    size_t best_length = 0;
    for (const char *at = glob; *at;) {
        const size_t set = name_glob_set_length(at), length = strspn(at, SPELLING_WORD_CHARACTERS);
        /* Simplifying may have cut a set short, as in `p[abc.]`. */
        if (*at == '[' && !set)
            break;
        if (length > best_length && !memmem(generated_words, sizeof generated_words, at, length)) {
            best = at;
            best_length = length;
        }
        at += set ? set : length ? length : 1;
    }
    return arena_copy(best, best_length);
}

static bool has_wildcard(const char *glob)
{
    for (const char *at = glob; *at; at++)
        if (*at == '*' || *at == '?' || name_glob_set_length(at))
            return true;
    return false;
}

bool pattern_init(struct pattern *pattern, const char *text, size_t length)
{
    *pattern = (struct pattern){.glob = arena_copy(text, length)};
    if (!pattern->glob)
        return false;
    const char *simplified = pattern_spell(pattern->glob);
    pattern->simplified = arena_copy(simplified, strlen(simplified));
    if (!pattern->simplified)
        return false;
    pattern->is_exact = !has_wildcard(pattern->glob) || !has_wildcard(pattern->simplified);
    /* Only what survives simplifying is in the names of all instances. */
    pattern->word = longest_word(pattern->simplified);
    return pattern->word;
}

bool pattern_names(const struct pattern *pattern, const char *name)
{
    return name_glob_matches_function(&(struct name_glob){pattern->glob, pattern->simplified}, name);
}

const char *pattern_match(const struct pattern *pattern, const char *symbol)
{
    if (!strstr(symbol, pattern->word))
        return NULL;
    const char *name = pattern_spell(symbol);
    return pattern_names(pattern, name) ? name : NULL;
}

/* In Rust's legacy mangling, two dots stand for `::`. */
bool pattern_has_suffix(const char *symbol, const char *suffix)
{
    const size_t length = strlen(suffix);
    for (const char *at = symbol; (at = strstr(at, suffix)); at += length)
        if (at > symbol && at[-1] != '.' && (!at[length] || at[length] == '.'))
            return true;
    return false;
}
