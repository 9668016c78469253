/* A body is edited if no body in base's version of the changed files has the same tokens. So comments, white
 * space and moves do not count. A test that cannot be found in the source counts as not edited. */
#include "run/suites/edited.h"

#include "base/files.h"
#include "base/text.h"
#include "explain/blame/edits.h"
#include "load/merge/tests.h"
#include "run/suites/framework.h"
#include "run/suites/scanning.h"

#include <libiberty/hashtab.h>
#include <string.h>

enum { HEADER_TOKEN_LIMIT = 200 };

/* Something in the source that may be the definition of a test. */
struct body {
    struct test_source source;
    const struct definition *function; /* if it was found in the outline; or NULL */
    uint32_t hash;
};

typedef VECTOR(struct body) bodies;

/* The hash of the tokens from `first` to the end of the block that follows, or 0 if no block follows. */
static uint32_t hash_through_block(const struct token *first, const struct token *end)
{
    uint32_t hash = 1;
    size_t depth = 0;
    for (const struct token *token = first; token < end; token++) {
        if (depth == 0 && (token_is(token, ";") || token - first > HEADER_TOKEN_LIMIT))
            break;
        hash = iterative_hash(token->at, token->length, hash);
        depth += token_is(token, "{");
        if (token_is(token, "}") && (depth == 0 || --depth == 0))
            return hash;
    }
    return 0;
}

/* A macro with one of these words in its name, or a Rust attribute that mentions tests. */
static bool may_start_test(const struct token *token, const struct token *end)
{
    if (token->in_directive)
        return false;
    if (token->kind == TOKEN_WORD)
        return scan_macro(token->at, "TEST") || scan_macro(token->at, "SCENARIO");
    return token_is(token, "#") && token + 2 < end && !token_is(token + 2, "cfg") &&
           memmem(token->at, strcspn(token->at, "]"), "test", strlen("test"));
}

/* The Rust modules that are open at a place in a file. */
struct open_module {
    const char *path; /* as in "outer::inner::" */
    size_t depth;     /* of braces, outside it */
};

static void add_file(bodies *found, const char *path, const struct outline *outline)
{
    VECTOR(struct open_module) modules = {0};
    const struct token *const end = outline->tokens.at + outline->tokens.count;
    size_t depth = 0;
    EACH(token, outline->tokens) {
        const struct open_module *inner = modules.count > 0 ? &modules.at[modules.count - 1] : NULL;
        const char *module = inner ? inner->path : "";
        if (token_is(token, "mod") && token + 2 < end && token_is(token + 2, "{"))
            PUSH(modules, (struct open_module){
                              text_format("%s%.*s::", module, (int)token[1].length, token[1].at), depth});
        else if (token_is(token, "{"))
            depth++;
        else if (token_is(token, "}") && depth > 0 && --depth == (inner ? inner->depth : SIZE_MAX))
            modules.count--;
        else if (may_start_test(token, end))
            PUSH(*found, (struct body){{path, module, token->at}, .hash = hash_through_block(token, end)});
    }
    EACH(definition, outline->definitions)
        if (definition->kind == DEFINES_FUNCTION)
            PUSH(*found, (struct body){{path, "", definition->first->at}, definition, definition->hash});
}

static bodies bodies_of(const struct hunks *hunks, enum side side)
{
    struct edits *edits = edits_new(hunks);
    bodies found = {0};
    EACH(path, hunks->paths[side]) {
        const struct outline *outline = edits_file(edits, side, path_resolve(hunks->root, *path))->outline;
        if (outline && outline->tokens.count > 0)
            add_file(&found, *path, outline);
    }
    return found;
}

static void **slot_of(struct map *map, const struct body *body)
{
    return map_pair_slot(map, body->hash,
                         htab_hash_string(body->source.modules) * 2ULL + (body->function != NULL));
}

static bodies find_edited(const struct hunks *hunks)
{
    const bodies base = bodies_of(hunks, BASE), head = bodies_of(hunks, HEAD);
    struct map known = {0};
    EACH(body, base)
        *slot_of(&known, body) = body;
    bodies edited = {0};
    EACH(body, head)
        if (body->hash && !*slot_of(&known, body))
            PUSH(edited, *body);
    map_free(&known);
    return edited;
}

/* The code under test may have a function of the same name in another namespace, so a bare name matches only
 * a bare one. */
static bool has_name(const struct definition *function, const char *test)
{
    const char *written = text_format("%s%s", function->space, edits_full_name(function));
    return text_same(test, written) ||
           (strstr(written, "::") && text_ends(test, text_format("::%s", written)));
}

/* A function has the test's name, or a macro makes it from its first argument: Check appends "_fn" to that,
 * and Boost.Test "::test_method". */
static bool defines_function(const struct body *body, const char *test)
{
    if (body->function)
        return has_name(body->function, test);
    const char *const suffixes[] = {"::test_method", "_fn"};
    const char *arguments = scan_macro(body->source.text, "TEST");
    size_t length = strlen(test);
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        length -= text_ends(test, suffixes[i]) ? strlen(suffixes[i]) : 0;
    const char *colon = memrchr(test, ':', length), *name = colon ? colon + 1 : test;
    return scan_identifier(arguments, name, (size_t)(test + length - name)) != NULL;
}

/* Whether a file seems to belong to an executable: its path has the executable's name in it, or the reverse.
 */
static bool is_related(const char *path, const char *executable)
{
    const char *file = scan_underscored(path), *name = scan_underscored(executable), *base = basename(file);
    return strstr(file, name) || strstr(name, text_copy_part(base, strcspn(base, ".")));
}

static bool defines(const struct body *body, const struct test *test, bool is_ambiguous)
{
    const char *prefix = test->suite->prefix, *name = test->window + strlen(prefix);
    const struct framework *framework = framework_named(test->suite->framework);
    const char *executable = text_copy_part(prefix + strlen("test:"), strlen(prefix) - strlen("test:/"));
    return (framework ? !body->function && framework->defines(&body->source, executable, name)
                      : defines_function(body, name)) &&
           (!is_ambiguous || is_related(body->source.path, executable));
}

void edited_mark_tests(const struct run *run, const struct hunks *hunks)
{
    const bodies edited = hunks ? find_edited(hunks) : (bodies){0};
    /* The names that tests of several executables have. The project's own program has a `main` too. */
    struct map first_of = {0}, shared = {0};
    *map_slot(&shared, "main") = &shared;
    EACH(window, run->windows) {
        const struct test *test = (*window)->test;
        const char *name = test ? test->window + strlen(test->suite->prefix) : NULL;
        void **first = name ? map_slot(&first_of, name) : NULL;
        if (first && *first && *first != test)
            *map_slot(&shared, name) = &shared;
        else if (first)
            *first = (void *)test;
    }
    EACH(window, run->windows) {
        struct test *test = (*window)->test;
        struct arena scratch = {0};
        USE_ARENA(&scratch);
        for (size_t i = 0; test && i < edited.count && !test->is_edited; i++)
            test->is_edited =
                defines(&edited.at[i], test, map_get(&shared, test->window + strlen(test->suite->prefix)));
        arena_clear(&scratch);
    }
    map_free(&first_of);
    map_free(&shared);
}
