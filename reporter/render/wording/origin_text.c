/* Lays out changes in columns, with the callers and the source under each. */
#include "render/wording/origin_text.h"

#include "render/wording/phrases.h"

#include <fnmatch.h>

enum { CALLERS_SHOWN = 6, LINES_SHOWN = 5, NAME_SHOWN = 300, SOURCE_SHOWN = 160 };

const char *origin_text_name(const struct function *function)
{
    return text_plain(text_cut(function->name, NAME_SHOWN));
}

const char *origin_text_amount(const char *count, enum axis axis)
{
    static const char *const units[SITE_AXES] = {"allocs", "B", "B held", "B at the peak"};
    const bool is_one = axis == AXIS_ALLOCS && text_same(count + (*count == '+' || *count == '-'), "1");
    return text_format("%s %s", count, is_one ? "alloc" : units[axis]);
}

struct change_table change_table_open(const char *root)
{
    return (struct change_table){{.indent = "  ", .alignment = "rrrr"}, root, .shows = {true, true}};
}

static const char *amount_text(const struct change_table *changes, const struct cause_amounts *amounts,
                               enum axis axis)
{
    const long double amount = cause_amount(amounts, axis);
    return origin_text_amount(changes->is_whole ? number_visible(amount) : number_signed(amount), axis);
}

void change_table_add(struct change_table *changes, const struct cause_amounts *amounts, const char *place)
{
    table_line(&changes->table, NULL);
    EACH_SITE_AXIS(axis)
        table_cell(&changes->table,
                   amounts && changes->shows[axis] ? amount_text(changes, amounts, axis) : "");
    table_cell(&changes->table, place);
}

void change_table_below(struct change_table *changes, const char *text)
{
    change_table_add(changes, NULL, text_format("  %s", text));
}

/* The length of a chain without the frames in which a test framework only starts the test. */
static size_t length_within_test(const call_chain *chain)
{
    static const char runner[] = "@(main|RUN_ALL_TESTS|@(testing|Catch|doctest|boost)::*)";
    size_t length = chain->count;
    while (length > 1 && fnmatch(runner, chain->at[length - 1]->function->name, FNM_EXTMATCH) == 0)
        length--;
    return length + 1 == chain->count ? chain->count : length;
}

void change_table_callers(struct change_table *changes, const call_chain *chain)
{
    const size_t length = length_within_test(chain);
    strings callers = {0};
    for (size_t i = 1; i < length && i <= CALLERS_SHOWN; i++)
        PUSH(callers, origin_text_name(chain->at[i]->function));
    if (length > CALLERS_SHOWN + 1)
        PUSH(callers, "...");
    if (callers.count > 0)
        change_table_below(changes, text_format("<- %s", text_join(&callers, " <- ")));
}

void change_table_lines(struct change_table *changes, const struct blame *blame, const line_deltas *lines)
{
    if (lines->count < 2 || !lines->at->source->file)
        return;
    for (const struct line_delta *line = lines->at; line < lines->at + lines->count; line++) {
        if (line == lines->at + LINES_SHOWN) {
            const size_t more = lines->count - LINES_SHOWN;
            change_table_below(changes, text_format("and %zu more line%s", more, plural(more)));
            return;
        }
        const struct cause_amounts amounts = cause_amounts_of(blame, line->change);
        strings parts = {0};
        EACH_SITE_AXIS(axis)
            if (changes->shows[axis] && cause_amount(&amounts, axis) != 0)
                PUSH(parts, amount_text(changes, &amounts, axis));
        const char *place = text_same(line->source->file, lines->at->source->file)
                                ? text_format("line %jd", (intmax_t)line->source->line)
                                : phrase_place(changes->root, line->source);
        change_table_below(changes, text_format("%s%s: %s", place, line->side == BASE ? " in base" : "",
                                                text_join(&parts, ", ")));
    }
}

static void add_source(struct change_table *changes, int64_t line, const char *text, const char *remark)
{
    if (text)
        change_table_below(changes, text_format("%jd | %s%s", (intmax_t)line,
                                                text_plain(text_cut(text, SOURCE_SHOWN)), remark));
}

static void add_declaration(struct change_table *changes, const struct edit *edit)
{
    const char *name = text_plain(text_cut(edit->name, NAME_SHOWN));
    const char *what = edit->sizes[HEAD]
                           ? text_format("%s went from %s to %s B", name, number_visible(edit->sizes[BASE]),
                                         number_visible(edit->sizes[HEAD]))
                           : text_format("uses %s", name);
    if (edit->path)
        what = text_format("%s  %s:%jd%s", what, text_plain(phrase_path(changes->root, edit->path)),
                           (intmax_t)edit->line, edit->side == BASE ? " in base" : "");
    change_table_below(changes, text_format("%s%s", what, edit->text ? "  (changed here)" : ""));
    add_source(changes, edit->line, edit->text, edit->side == BASE ? "  (removed)" : "");
}

void change_table_edits(struct change_table *changes, const struct origin *origin)
{
    const struct edit *edit = origin->edit;
    if (edit)
        add_source(changes, edit->line, edit->text, edit->side == BASE ? "  (removed)" : "");
    if (origin->declaration)
        add_declaration(changes, origin->declaration);
}

const char *origin_text_place(const char *root, const struct source_frame *source, enum side side)
{
    const char *place = phrase_place(root, source);
    return text_format("%s%s%s%s", origin_text_name(source->function), *place ? "  " : "", place,
                       side == BASE && source->file ? " in base" : "");
}

const char *origin_text_mark(const struct origin *origin)
{
    return origin->mark == MARK_LINE       ? "  (changed here)"
           : origin->mark == MARK_FUNCTION ? "  (function changed)"
                                           : "";
}

const char *origin_text_operation(const char *operation)
{
    return operation ? text_format("  [%s]", text_plain(text_cut(operation, NAME_SHOWN))) : "";
}
