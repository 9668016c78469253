/* Reads a file as a list of declarations, each of which ends at a semicolon or has a block in braces. */
#include "explain/source/outline.h"

#include "base/text.h"

#include <fnmatch.h>
#include <libiberty/hashtab.h>
#include <string.h>

enum { NESTING_LIMIT = 64, STATEMENT_REACH = 4 /* lines */ };

struct reader {
    struct outline *outline;
    const struct token *at, *end;
};

/* A namespace, type or `impl`, whose declarations are being read. */
struct scope {
    const char *name;
    const char *space; /* the namespaces that it lies in, as in "outer::inner::" */
    bool is_enum;
    uint32_t members_hash;
    unsigned depth;
};

/* What the tokens before a declaration's block or semicolon say. Any of these may be NULL. */
struct header {
    const struct token *first;
    const struct token *keyword;   /* the last that opens a type or a scope */
    const struct token *type_name; /* the word that the keyword names */
    const struct token *function;  /* the word before the parameters */
    const struct token *variable;  /* the word that is declared, if it is no function */
    bool has_value;                /* an equals sign was seen */
};

static const char *name_of(const struct token *token)
{
    return token ? text_copy_part(token->at, token->length) : "";
}

static uint32_t hash_of(const struct token *first, const struct token *last, uint32_t hash)
{
    for (; first <= last; first++)
        hash = iterative_hash(first->at, first->length, hash);
    return hash;
}

static void define(struct reader *reader, const struct scope *scope, struct definition definition)
{
    definition.scope = scope->name;
    definition.space = scope->space;
    if (definition.kind != DEFINES_TYPE)
        definition.hash = hash_of(definition.first, definition.last, htab_hash_string(scope->name));
    PUSH(reader->outline->definitions, definition);
}

static const struct token *directive_name(const struct reader *reader)
{
    return reader->at + (reader->at + 1 < reader->end && reader->at[1].in_directive);
}

/* Moves past a directive, and defines it if it is a macro. */
static void read_directive(struct reader *reader)
{
    const struct token *first = reader->at;
    do
        reader->at++;
    while (reader->at < reader->end && reader->at->in_directive && !reader->at->starts_directive);
    if (reader->at - first > 2 && token_is(first + 1, "define"))
        define(
            reader, &(struct scope){.name = "", .space = ""},
            (struct definition){DEFINES_VALUE, name_of(first + 2), .first = first, .last = reader->at - 1});
}

/* Moves past the bracket that closes the one at hand. Each branch of an #if may open or close the same block,
 * so every branch starts from the depth at the #if. */
static void skip_brackets(struct reader *reader, const char *open, const char *close)
{
    size_t depth = 0, depths[NESTING_LIMIT + 1] = {0}, conditions = 0;
    while (reader->at < reader->end) {
        if (reader->at->in_directive) {
            const struct token *name = directive_name(reader);
            if (TOKEN_IS_ANY(name, "if", "ifdef", "ifndef") && conditions < NESTING_LIMIT)
                depths[++conditions] = depth;
            else if (TOKEN_IS_ANY(name, "else", "elif"))
                depth = depths[conditions];
            else if (token_is(name, "endif") && conditions > 0)
                conditions--;
            read_directive(reader);
            continue;
        }
        const struct token *token = reader->at++;
        depth += token_is(token, open);
        if (token_is(token, close) && (depth == 0 || --depth == 0))
            return;
    }
}

/* Moves past `<...>`, or to the end of the declaration if the bracket was a comparison. */
static void skip_generics(struct reader *reader)
{
    for (size_t depth = 0; reader->at < reader->end && !TOKEN_IS_ANY(reader->at, "{", ";");) {
        const struct token *token = reader->at++;
        depth += token_is(token, "<");
        if (token_is(token, ">") && token->at[-1] != '-' && --depth == 0)
            return;
    }
}

static bool is_attribute(const struct token *word)
{
    return TOKEN_IS_ANY(word, "__attribute__", "__declspec", "alignas", "decltype", "noexcept", "throw",
                        "pub");
}

/* Whether a word is in capitals, as macros such as `API(int)` before a function's own name are. */
static bool is_macro_like(const struct token *word)
{
    return strspn(word->at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") >= word->length;
}

static void read_parentheses(struct reader *reader, struct header *header, const struct token *word)
{
    const struct token *open = reader->at;
    skip_brackets(reader, "(", ")");
    const bool is_pointer = reader->at - open == 4 && token_is(open + 1, "*");
    if (is_pointer)
        header->variable = open + 2;
    else if (word && !header->has_value && !header->variable && !is_attribute(word) &&
             (!header->function || is_macro_like(header->function)))
        header->function = word;
}

static void read_word(struct header *header, const struct token *token, bool after_colon)
{
    if (header->has_value)
        return;
    if (TOKEN_IS_ANY(token, "struct", "class", "union", "enum", "namespace", "impl", "trait", "mod")) {
        /* Only the first keyword counts, so `enum class X` is an enum. An earlier macro, as in `API(x)
         * struct`, was not a function after all. */
        if (!header->keyword && !after_colon && (!header->function || is_macro_like(header->function)))
            *header = (struct header){.first = header->first, .keyword = token};
    } else if (header->keyword && !after_colon && !token_is(token, "final")) {
        header->type_name = token;
    }
}

static bool is_lone_colon(const struct token *token)
{
    return token_is(token, ":") && token->at[1] != ':' && (token->at[-1] != ':');
}

static bool ends_header(const struct token *token, const struct scope *scope)
{
    return TOKEN_IS_ANY(token, "{", "}", ";") || (scope->is_enum && token_is(token, ","));
}

/* Reads up to the token that ends the header. It looks at a previous token only within the header, so it
 * never reads before the file. */
static struct header read_header(struct reader *reader, const struct scope *scope)
{
    struct header header = {.first = reader->at};
    const struct token *word = NULL;
    bool after_colon = false, is_operator = false;
    while (reader->at < reader->end && !ends_header(reader->at, scope)) {
        const struct token *token = reader->at;
        const bool is_plain = !is_operator && !header.has_value && token > header.first;
        if (token->in_directive) {
            read_directive(reader);
        } else if (token_is(token, "(")) {
            read_parentheses(reader, &header, word);
            is_operator = false;
        } else if (token_is(token, "[")) {
            skip_brackets(reader, "[", "]");
        } else if (token_is(token, "<") && is_plain) {
            skip_generics(reader);
        } else if (token->kind == TOKEN_WORD) {
            is_operator |= token_is(token, "operator");
            read_word(&header, token, after_colon);
            after_colon |= token_is(token, "where");
            word = is_operator && !token_is(token, "operator") ? word : token;
            reader->at++;
        } else {
            const bool ends_name = is_plain && (token_is(token, "=") || is_lone_colon(token));
            header.variable = ends_name && !header.variable && !header.function ? word : header.variable;
            header.has_value |= ends_name && token_is(token, "=");
            after_colon |= ends_name;
            reader->at++;
        }
    }
    header.variable = header.variable || header.function ? header.variable : word;
    return header;
}

static void read_declarations(struct reader *reader, struct scope *scope);

/* A macro's name with its arguments, which is what tells one `TEST(Suite, Name)` from another. */
static const char *call_text(const struct token *macro, const struct token *end)
{
    const struct token *last = macro;
    while (last + 1 < end && !token_is(last, ")"))
        last++;
    return text_copy_part(macro->at, (size_t)(last->at - macro->at) + last->length);
}

/* A constructor may initialise members with braces before its body. */
static void read_function(struct reader *reader, const struct scope *scope, const struct header *header)
{
    skip_brackets(reader, "{", "}");
    while (reader->at < reader->end && TOKEN_IS_ANY(reader->at, ",", "{")) {
        read_header(reader, scope);
        if (reader->at == reader->end || !token_is(reader->at, "{"))
            break;
        skip_brackets(reader, "{", "}");
    }
    /* A method that is defined outside its class has the same scope as one that is defined inside. */
    const struct token *name = header->function;
    const bool is_destructor = name > header->first && token_is(name - 1, "~");
    const struct token *start = name - is_destructor;
    const bool is_qualified =
        start - header->first >= 3 && token_is(start - 1, ":") && start[-3].kind == TOKEN_WORD;
    const bool is_from_macro = name == header->first && is_macro_like(name) && !token_is(name, scope->name);
    define(reader, is_qualified ? &(struct scope){.name = name_of(start - 3), .space = scope->space} : scope,
           (struct definition){DEFINES_FUNCTION,
                               is_from_macro ? call_text(name, reader->at)
                                             : text_format("%s%s", is_destructor ? "~" : "", name_of(name)),
                               .first = header->first, .last = reader->at - 1,
                               .is_from_macro = is_from_macro});
}

static void read_scope(struct reader *reader, struct scope *outer, const struct header *header)
{
    const bool is_type = header->keyword && TOKEN_IS_ANY(header->keyword, "struct", "class", "union", "enum");
    const bool is_named = header->keyword && !TOKEN_IS_ANY(header->keyword, "namespace", "mod");
    struct scope scope = {is_named ? name_of(header->type_name) : outer->name,
                          is_named || !header->type_name
                              ? outer->space
                              : text_format("%s%s::", outer->space, name_of(header->type_name)),
                          .is_enum = is_type && token_is(header->keyword, "enum"), .depth = outer->depth + 1};
    scope.members_hash = hash_of(header->first, reader->at++, 0);
    read_declarations(reader, &scope);
    if (!is_type)
        return;
    const bool is_typedef = token_is(header->first, "typedef") && reader->at < reader->end;
    define(reader, outer,
           (struct definition){DEFINES_TYPE, is_typedef ? name_of(reader->at) : scope.name,
                               .first = header->first, .last = reader->at - 1, .hash = scope.members_hash});
    outer->members_hash += header->type_name ? 0 : scope.members_hash;
}

/* Reads on to the end of a variable or member, past any initialiser in braces. */
static void read_value(struct reader *reader, struct scope *scope, const struct header *header)
{
    while (reader->at < reader->end && token_is(reader->at, "{")) {
        skip_brackets(reader, "{", "}");
        if (header->has_value)
            read_header(reader, scope);
    }
    /* Rust's tuple struct, as in `struct Pair(u8, u8);`, is a type without braces. */
    if (header->function && header->keyword == header->function - 1)
        define(reader, scope,
               (struct definition){DEFINES_TYPE, name_of(header->function), .first = header->first,
                                   .last = reader->at - 1,
                                   .hash = hash_of(header->first, reader->at - 1, 0)});
    if (!header->variable || header->function)
        return;
    scope->members_hash = hash_of(header->first, reader->at - 1, scope->members_hash);
    define(reader, scope,
           (struct definition){DEFINES_VALUE, name_of(header->variable), .first = header->first,
                               .last = reader->at - 1});
}

static bool is_label(const struct reader *reader)
{
    return TOKEN_IS_ANY(reader->at, "public", "private", "protected") && reader->at + 1 < reader->end &&
           token_is(reader->at + 1, ":");
}

static void read_declaration(struct reader *reader, struct scope *scope)
{
    const struct header header = read_header(reader, scope);
    const bool has_block = reader->at < reader->end && token_is(reader->at, "{") && !header.has_value;
    const bool opens_scope = header.keyword || (token_is(header.first, "extern") && !header.function);
    if (has_block && header.function && !(header.keyword && is_macro_like(header.function)))
        read_function(reader, scope, &header);
    else if (has_block && opens_scope && scope->depth < NESTING_LIMIT)
        read_scope(reader, scope, &header);
    else
        read_value(reader, scope, &header);
}

/* Reads past the brace that closes the scope. */
static void read_declarations(struct reader *reader, struct scope *scope)
{
    while (reader->at < reader->end) {
        if (reader->at->in_directive)
            read_directive(reader);
        else if (is_label(reader))
            reader->at += 2;
        else if (!TOKEN_IS_ANY(reader->at, ";", ",", "}"))
            read_declaration(reader, scope);
        else if (token_is(reader->at++, "}") && scope->depth > 0)
            return;
    }
}

const struct outline *outline_read(const char *path, const char *text)
{
    static const char sources[] = "*.@(c|cc|cp|cpp|cxx|c++|h|hh|hpp|hxx|h++|inc|inl|ipp|tcc|tpp|cu|rs)?(.in)";
    if (!text || fnmatch(sources, path, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return NULL;
    struct outline *outline = NEW(struct outline, .tokens = tokens_read(text, text_ends(path, ".rs")));
    if (outline->tokens.count == 0)
        return outline;
    struct reader reader = {outline, outline->tokens.at, outline->tokens.at + outline->tokens.count};
    read_declarations(&reader, &(struct scope){.name = "", .space = ""});
    EACH(definition, outline->definitions)
        for (uint32_t line = definition->first->line; line <= definition->last->line; line++) {
            void **slot = map_pair_slot(&outline->by_line, definition->kind, line);
            *slot = *slot ? *slot : definition;
        }
    return outline;
}

const struct definition *outline_find(const struct outline *outline, enum definition_kind kind, int64_t line)
{
    return outline ? map_pair_get(&outline->by_line, kind, (uint64_t)line) : NULL;
}

struct token_range outline_line(const struct outline *outline, int64_t line)
{
    const struct token *all = outline->tokens.at;
    size_t low = 0, high = outline->tokens.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (all[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < outline->tokens.count && all[high].line == line)
        high++;
    return all ? (struct token_range){all + low, all + high} : (struct token_range){0};
}

static bool ends_statement(const struct token *token)
{
    return token->in_directive || TOKEN_IS_ANY(token, ";", "{", "}");
}

struct token_range outline_statement(const struct outline *outline, int64_t line)
{
    struct token_range range = outline_line(outline, line);
    if (range.first == range.end || range.first->in_directive)
        return range;
    const struct token *first = outline->tokens.at, *end = first + outline->tokens.count;
    while (range.first > first && !ends_statement(range.first - 1) &&
           range.first[-1].line + STATEMENT_REACH >= line)
        range.first--;
    while (range.end < end && !ends_statement(range.end - 1) && range.end->line <= line + STATEMENT_REACH)
        range.end++;
    return range;
}

struct token_range definition_tokens(const struct definition *definition)
{
    return definition ? (struct token_range){definition->first, definition->last + 1}
                      : (struct token_range){0};
}
