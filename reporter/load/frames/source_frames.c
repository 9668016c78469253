/* Interns functions by name, and expands each frame into the functions that are inlined at it. */
#include "load/frames/source_frames.h"

#include "base/text.h"
#include "load/symbols/demangle.h"
#include "load/symbols/sources.h"

#include <fnmatch.h>
#include <string.h>

static struct function *function_named(struct function_table *function_table, const char *name, bool is_rust)
{
    void **slot = map_slot(&function_table->by_name, name);
    if (!*slot) {
        *slot =
            NEW(struct function, .name = name, .is_rust = is_rust, .index = function_table->functions.count);
        PUSH(function_table->functions, *slot);
    }
    return *slot;
}

struct function *function_table_named(struct function_table *function_table, const char *name)
{
    return function_named(function_table, name, false);
}

/* Test frameworks number the bodies of their tests, and an edit above one changes its number. */
static const char *without_counter(const char *name)
{
    static const char numbered[] =
        "@(DOCTEST_ANON_FUNC_|*(_)C_A_T_C_H+(_)T_E_S_T+(_)|CATCH2_INTERNAL_TEST_)[0-9]*";
    if (!strstr(name, "T_") || fnmatch(numbered, name, FNM_EXTMATCH) != 0)
        return name;
    const char *counter = strpbrk(strstr(name, "T_"), "0123456789");
    return text_format("%.*sN%s", (int)(counter - name), name, counter + strspn(counter, "0123456789"));
}

static struct function *function_for_symbol(struct function_table *function_table, const char *symbol)
{
    void **slot = map_slot(&function_table->by_symbol, symbol);
    if (!*slot)
        *slot = function_named(function_table, without_counter(demangle(symbol)), spelling_is_rust(symbol));
    return *slot;
}

/* The function that the frame's code belongs to, whatever is inlined in it. */
static struct function *outer_function(struct function_table *function_table, const struct frame *frame)
{
    const char *symbol = frame->symbol;
    if (!symbol && frame->locations.count > 0)
        symbol = frame->locations.at[frame->locations.count - 1].function;
    if (symbol)
        return function_for_symbol(function_table, symbol);
    const char *name = frame->is_cut_off ? "(stack cut off)" : "(generated code)";
    if (frame->module)
        name = text_format("%s+0x%jx", module_name(frame->module),
                           (uintmax_t)(frame->start ? frame->start : frame->offset));
    struct function *function = function_named(function_table, name, false);
    function->is_unnamed = true;
    return function;
}

static void add_source_frames(struct function_table *function_table, struct frame *frame, enum side side)
{
    struct function *outer = outer_function(function_table, frame);
    const size_t levels = frame->locations.count;
    /* Inlined functions can be matched only if both sides know of them. */
    const bool expand = levels > 0 && !map_get(&function_table->without_sources, outer->name);
    const size_t count = expand ? levels : 1;
    frame->source_frames =
        mem_alloc(1, sizeof *frame->source_frames + count * sizeof *frame->source_frames->at);
    frame->source_frames->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct location at =
            levels > 0 ? frame->locations.at[levels - count + i] : (struct location){0};
        struct function *function =
            i + 1 < count && at.function ? function_for_symbol(function_table, at.function) : outer;
        frame->source_frames->at[i] = (struct source_frame){function, at.file, at.line, .frame = frame};
        struct line_layout *layout = &function->layouts[side];
        layout->first = at.line > 0 && (!layout->first || at.line < layout->first) ? at.line : layout->first;
        layout->last = at.line > layout->last ? at.line : layout->last;
        function->seen[side] = true;
        function->has_debug_information |= at.function != NULL;
        if (at.signature && function->signature != SIGNATURE_ALLOCATOR)
            function->signature = at.signature;
    }
}

static void add_to_patterns(const struct frame *frame, enum side side, struct map *counted)
{
    const struct source_frames *sources = frame->source_frames;
    for (const struct source_frame *source = sources->at; source < sources->at + sources->count; source++) {
        struct line_layout *layout = &source->function->layouts[side];
        void **slot = map_pair_slot(counted, (uintptr_t)layout, (uint64_t)source->line);
        const uint64_t mixed = (uint64_t)(source->line - layout->first + 1) * UINT64_C(0x9e3779b97f4a7c15);
        layout->pattern += !*slot && source->line > 0 ? mixed ^ mixed >> 29 : 0;
        *slot = layout;
    }
}

/* Adds a note for each module that lacks debug information. In a run with tests, only the tests' modules get
 * one, since other programs such as rustdoc are in no report. */
static void add_notes(struct run *run)
{
    bool *is_shown = mem_alloc(run->stack_table.modules.count, sizeof *is_shown);
    EACH(window, run->windows)
        EACH(part, (*window)->parts)
            if ((*window)->name.is_test)
                EACH(module, (*part)->image->modules)
                    is_shown[(*module)->index] = true;
    EACH(module, run->stack_table.modules) {
        const char *note = (*module)->missing && (!run->has_tests || is_shown[(*module)->index])
                               ? text_format("%s: %s", module_name(*module), (*module)->missing)
                               : NULL;
        EACH(old, run->notes)
            note = text_same(*old, note) ? NULL : note;
        if (note)
            PUSH(run->notes, note);
    }
}

struct function_table *source_frames_resolve(const runs sides[SIDES], const strings *debug_folders)
{
    struct function_table *function_table = NEW(struct function_table);
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side]) {
            sources_find(&(*run)->stack_table, false, debug_folders);
            add_notes(*run);
            EACH(frame, (*run)->stack_table.frames)
                if ((*frame)->locations.count == 0)
                    *map_slot(&function_table->without_sources,
                              outer_function(function_table, *frame)->name) = *frame;
        }
    for (enum side side = 0; side < SIDES; side++)
        EACH(run, sides[side])
            EACH(frame, (*run)->stack_table.frames)
                add_source_frames(function_table, *frame, side);
    struct map counted = {0};
    for (enum side side = 0; side < SIDES && sides[BASE].count > 0; side++)
        EACH(run, sides[side])
            EACH(frame, (*run)->stack_table.frames)
                add_to_patterns(*frame, side, &counted);
    map_free(&counted);
    return function_table;
}
