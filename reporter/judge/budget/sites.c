/* Writes and reads the file. It has a row for each line that allocates, but no line numbers, so that an edit
 * which only moves code leaves it alone. */
#include "judge/budget/sites.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SITES_VERSION = 1, SITES_LIMIT = 32 << 20, FIGURES = AXIS_PEAK + 1 };

/* No sum of a window's figures may pass this, so that attribution can multiply it by ops. */
#define VOLUME_LIMIT (INT64_C(1) << 62)

static const char *const figure_keys[FIGURES] = {"allocs", "bytes", "netBytes", "peakBytes"};

static const char *path_beside(const char *budget)
{
    const size_t length = strlen(budget) - (text_ends(budget, ".json") ? strlen(".json") : 0);
    return text_format("%.*s.sites.json", (int)length, budget);
}

const struct window *kept_sites_window(const struct kept_sites *kept, const struct name *name)
{
    return map_get(&kept->windows, name_without_hash(name));
}

static struct error *not_a_sites_file(const char *path, const char *problem)
{
    return error_new("%s: %s, so it cannot say what grew; write it again with --update", path, problem);
}

/* The caller releases the document. */
static struct error *parse_document(const char *path, const char *text, size_t length, json_t **document)
{
    json_error_t problem;
    *document = json_loadb(text + file_mark_length(text), length - file_mark_length(text), 0, &problem);
    if (!*document)
        return not_a_sites_file(text_format("%s:%d", path, problem.line), problem.text);
    if (json_integer_value(json_object_get(*document, "version")) != SITES_VERSION ||
        !json_is_object(json_object_get(*document, "windows")))
        return not_a_sites_file(path, "it is not a sites file of version 1");
    return NULL;
}

/* A stack of one frame, which stands for one line of the function. */
static uint32_t add_stack(struct stack_table *stack_table, struct function *function)
{
    struct frame *frame = stack_table_frame(stack_table, NULL, stack_table->frames.count);
    frame->source_frames = mem_alloc(1, sizeof *frame->source_frames + sizeof *frame->source_frames->at);
    frame->source_frames->count = 1;
    frame->source_frames->at[0] = (struct source_frame){function, .frame = frame};
    function->seen[BASE] = true;
    return stack_table_add_stack(stack_table, (struct stack){0, frame->index});
}

/* A figure that a row lacks makes that axis unknown for the window. Returns false if the row is malformed. */
static bool read_figures(const json_t *row, int64_t figures[static FIGURES], bool known[static FIGURES],
                         int64_t *volume)
{
    for (size_t i = 0; i < FIGURES; i++) {
        const json_t *value = json_object_get(row, figure_keys[i]);
        figures[i] = json_integer_value(value);
        known[i] &= json_is_integer(value);
        if (figures[i] <= -VOLUME_LIMIT || (i <= AXIS_BYTES && (figures[i] < 0 || !known[i])) ||
            labs(figures[i]) >= VOLUME_LIMIT - *volume)
            return false;
        *volume += labs(figures[i]);
    }
    return json_is_string(json_object_get(row, "function"));
}

/* NULL if it is malformed. */
static struct window *read_window(const json_t *entry, struct stack_table *stack_table,
                                  struct function_table *function_table)
{
    const json_t *sites = json_object_get(entry, "sites");
    struct figures sum = figures_unknown(json_integer_value(json_object_get(entry, "ops")));
    struct site_group *group = NEW(struct site_group);
    struct heap_history *history = NEW(struct heap_history);
    int64_t totals[FIGURES] = {0}, figures[FIGURES], volume = 0;
    bool known[FIGURES] = {true, true, true, true};
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *row = json_array_get(sites, i);
        if (!read_figures(row, figures, known, &volume))
            return NULL;
        const char *name = text_copy(json_string_value(json_object_get(row, "function")));
        const uint32_t stack = add_stack(stack_table, function_table_named(function_table, name));
        PUSH(group->sites, (struct site){stack, .allocs = figures[AXIS_ALLOCS], .bytes = figures[AXIS_BYTES],
                                         .freed_bytes = figures[AXIS_BYTES] - figures[AXIS_NET]});
        PUSH(history->at_peak, (struct held_change){stack, figures[AXIS_PEAK]});
        for (size_t axis = 0; axis < FIGURES; axis++)
            totals[axis] += figures[axis];
    }
    sum.allocs = totals[AXIS_ALLOCS];
    sum.bytes = totals[AXIS_BYTES];
    sum.net = known[AXIS_NET] ? totals[AXIS_NET] : UNKNOWN;
    sum.peak = known[AXIS_PEAK] ? totals[AXIS_PEAK] : UNKNOWN;
    PUSH(history->points, (struct heap_point){.net = sum.peak});
    struct window_part *part = NEW(struct window_part, .figures = sum, .history = history);
    struct window *window = NEW(struct window, .figures = sum);
    PUSH(part->groups, group);
    PUSH(window->parts, part);
    return sum.ops > 0 && json_is_array(sites) ? window : NULL;
}

struct error *sites_parse(const char *path, const char *text, size_t length,
                          struct function_table *function_table, const struct kept_sites **result)
{
    struct kept_sites *kept = NEW(struct kept_sites, .run = {.path = path});
    json_t *document, *entry;
    struct error *error = parse_document(path, text, length, &document);
    json_t *all = error ? NULL : json_object_get(document, "windows");
    const char *key;
    json_object_foreach(all, key, entry)
        if (!error && !(*map_slot(&kept->windows, text_copy(key)) =
                            read_window(entry, &kept->run.stack_table, function_table)))
            error =
                not_a_sites_file(path, text_format("the figures of %s are malformed", text_cut(key, 200)));
    json_decref(document);
    *result = error ? NULL : kept;
    return error;
}

const struct kept_sites *sites_read(const struct verdict *verdict, struct function_table *function_table,
                                    strings *notes)
{
    const char *path = path_beside(verdict->budget);
    if (verdict->runs[HEAD].at[0]->stacks == STACKS_OFF)
        return NULL;
    if (access(path, F_OK) != 0) {
        if (verdict->result == RESULT_REGRESSED)
            PUSH(*notes,
                 text_format(
                     "the sites are all that a window allocates; to see only what grew, run --update on a "
                     "passing dump with stacks, and commit %s",
                     path));
        return NULL;
    }
    char *text;
    size_t length;
    const struct kept_sites *kept = NULL;
    const struct error *error = file_read(path, SITES_LIMIT, &text, &length);
    if (error || (error = sites_parse(path, text, length, function_table, &kept)))
        PUSH(*notes, error->message);
    return kept;
}

/* What one line of a function allocates. */
struct line_sum {
    const struct source_frame *source;
    int64_t figures[FIGURES];
};

struct line_sums {
    const struct stack_table *stack_table;
    VECTOR(struct line_sum *) list;
    struct map by_line;
};

static uint64_t position_of(const struct source_frame *source)
{
    return source->file ? (uint64_t)source->line : source->frame->offset;
}

static int64_t *figures_for(struct line_sums *sums, uint32_t stack)
{
    const struct source_frame *source = cursor_source(cursor_blamed(sums->stack_table, stack));
    void **slot = map_pair_slot(&sums->by_line, source->function->index, position_of(source));
    if (!*slot) {
        *slot = NEW(struct line_sum, .source = source);
        PUSH(sums->list, *slot);
    }
    return ((struct line_sum *)*slot)->figures;
}

static int by_function_and_line(const void *left, const void *right)
{
    const struct source_frame *a = (*(struct line_sum *const *)left)->source,
                              *b = (*(struct line_sum *const *)right)->source;
    const int order = strcmp(a->function->name, b->function->name);
    return order ? order : ORDER(position_of(a), position_of(b));
}

static json_t *window_json(const struct run *run, const struct window *window)
{
    struct line_sums sums = {.stack_table = &run->stack_table};
    EACH_SITE(site, group, window) {
        int64_t *figures = figures_for(&sums, site->stack);
        figures[AXIS_ALLOCS] += site->allocs;
        figures[AXIS_BYTES] += site->bytes;
        figures[AXIS_NET] += site->bytes - site->freed_bytes;
    }
    const struct heap_history *history = window_history(window);
    if (history)
        EACH(held, history->at_peak)
            if (held->stack)
                figures_for(&sums, held->stack)[AXIS_PEAK] += held->bytes;
    SORT(sums.list, by_function_and_line);
    const size_t count = history ? FIGURES : run->stacks >= STACKS_LIVE ? AXIS_NET + 1 : AXIS_BYTES + 1;
    json_t *sites = json_array();
    EACH(sum, sums.list) {
        json_t *row = json_pack("{so}", "function", json_text((*sum)->source->function->name));
        for (size_t i = 0; i < count; i++)
            json_object_set_new(row, figure_keys[i], json_integer((*sum)->figures[i]));
        json_array_append_new(sites, row);
    }
    map_free(&sums.by_line);
    return json_pack("{sI so}", "ops", (json_int_t)window->figures.ops, "sites", sites);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorted, with a row to a line, so that it merges and reads well in a diff. */
static const char *document_text(json_t *all)
{
    strings keys = {0};
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
        PUSH(keys, json_object_iter_key(at));
    SORT(keys, by_text);
    struct writer writer;
    FILE *out = writer_open(&writer);
    fprintf(out, "{\"version\": %d, \"windows\": {", SITES_VERSION);
    EACH(key, keys) {
        const json_t *entry = json_object_get(all, *key), *sites = json_object_get(entry, "sites");
        json_t *name = json_text(*key);
        fputs(key == keys.at ? "\n  " : ",\n  ", out);
        json_dumpf(name, out, JSON_ENCODE_ANY);
        json_decref(name);
        fprintf(out, ": {\"ops\": %jd, \"sites\": [",
                (intmax_t)json_integer_value(json_object_get(entry, "ops")));
        for (size_t i = 0; i < json_array_size(sites); i++) {
            fputs(i == 0 ? "\n    " : ",\n    ", out);
            json_dumpf(json_array_get(sites, i), out, JSON_ENCODE_ANY);
        }
        fputs("\n  ]}", out);
    }
    fputs("\n}}\n", out);
    return writer_close(&writer);
}

/* Returns the windows of the old sites file that the budget still limits, and that `fresh` lacks. Returns
 * none if the file cannot be parsed. */
static json_t *still_covered(const struct budget *budget, const char *text, size_t length,
                             const json_t *fresh)
{
    json_t *document = NULL, *entry, *kept = json_object();
    json_t *all =
        text && !parse_document("", text, length, &document) ? json_object_get(document, "windows") : NULL;
    const char *key;
    json_object_foreach(all, key, entry) {
        const struct name name = name_parse(key);
        bool is_covered = false;
        for (size_t i = 0; i < budget->entries.count && !is_covered && !json_object_get(fresh, key); i++)
            is_covered = !budget->entries.at[i].dropped && name_matches(&name, budget->entries.at[i].pattern);
        if (is_covered)
            json_object_set(kept, key, entry);
    }
    json_decref(document);
    return kept;
}

void sites_update(const struct budget *budget, const struct verdict *verdict, strings *notes)
{
    const char *path = path_beside(budget->path);
    const struct run *run = verdict->runs[HEAD].at[0];
    char *old = NULL;
    size_t length = 0;
    if (access(path, F_OK) != 0 || file_read(path, SITES_LIMIT, &old, &length))
        old = NULL;
    if (run->stacks == STACKS_OFF) {
        if (old)
            PUSH(*notes,
                 text_format("%s is left as it was, because the dump has no stacks; record with `allocdiff "
                             "run --stacks`",
                             path));
        return;
    }
    json_t *fresh = json_object();
    EACH(row, verdict->rows)
        if ((*row)->presence == MATCHED && !(*row)->regressed)
            json_object_set_new(fresh, text_utf8(name_without_hash(&(*row)->name)),
                                window_json(run, (*row)->repeats[HEAD][0]));
    json_object_update_new(fresh, still_covered(budget, old, length, fresh));
    const char *text = document_text(fresh);
    const bool is_empty = json_object_size(fresh) == 0;
    json_decref(fresh);
    if (text_same(old, text) || (is_empty && !old))
        return;
    const struct error *error =
        strlen(text) > SITES_LIMIT
            ? error_new("%s: not written, because it would pass %d MB; use --filter, or several budgets",
                        path, SITES_LIMIT >> 20)
            : file_replace(path, text);
    if (error)
        PUSH(*notes, error->message);
    else
        PUSH(*notes,
             text_format("%s: written; commit it with the budget, and a failure will say what grew", path));
}
