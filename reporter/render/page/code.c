/* Numbers the functions, files and places that the page refers to, and writes them with their source. */
#include "render/page/code.h"

#include "base/json.h"
#include "base/text.h"
#include "explain/blame/edits.h"
#include "explain/blame/line_groups.h"
#include "load/frames/operation.h"
#include "load/frames/source_text.h"
#include "render/wording/phrases.h"

#include <string.h>

enum { LINES_AROUND = 4, LINE_SHOWN = 200, NAME_SHOWN = 1000 };

/* A source file, or the module of code that has no debug information. */
struct file {
    const char *path;
    const char *text;      /* or NULL */
    VECTOR(int64_t) lines; /* of its places */
};

struct place {
    size_t function, file;
    const struct source_frame *source;
    int64_t lines_in_head[SIDES]; /* see line_number_in_head; 0 for a side that does not use the place */
};

struct page_code {
    const char *source_root;
    struct edits *trees;
    struct call_tree tree;
    strings functions;
    VECTOR(struct file) files;
    VECTOR(struct place) places;
    struct map function_numbers, file_numbers[SIDES], place_numbers; /* each gives the number plus 1 */
    struct map nodes_seen;
    json_t *operations; /* by node */
};

struct page_code *page_code_new(const char *source_root, const struct hunks *trees)
{
    return NEW(struct page_code, .source_root = source_root, .trees = edits_new(trees), .tree.by_line = true,
               .operations = json_object());
}

struct call_tree *page_code_tree(struct page_code *code)
{
    return &code->tree;
}

static size_t function_number(struct page_code *code, const struct function *function)
{
    void **slot = map_pair_slot(&code->function_numbers, function->index, 0);
    if (!*slot) {
        PUSH(code->functions, function->name);
        *slot = (void *)(uintptr_t)code->functions.count;
    }
    return (uintptr_t)*slot - 1;
}

static const char *text_of(const struct page_code *code, enum side side, const struct source_frame *source)
{
    if (code->trees && source->file)
        return edits_file(code->trees, side, source->file)->text;
    return source_line(code->source_root, source) ? source_text_of(source->file) : NULL;
}

/* The sides share a file if its text is the same in both. */
static size_t file_number(struct page_code *code, enum side side, const struct source_frame *source)
{
    const struct module *module = source->function->is_unnamed ? NULL : source->frame->module;
    const char *path = source->file ? source->file : module ? module_name(module) : "";
    void **slot = map_slot(&code->file_numbers[side], path);
    if (!*slot) {
        const char *text = text_of(code, side, source);
        *slot = map_get(&code->file_numbers[side == BASE ? HEAD : BASE], path);
        if (!*slot || !text_same(code->files.at[(uintptr_t)*slot - 1].text, text)) {
            PUSH(code->files, (struct file){phrase_path(code->source_root, path), .text = text});
            *slot = (void *)(uintptr_t)code->files.count;
        }
    }
    return (uintptr_t)*slot - 1;
}

size_t page_code_place(struct page_code *code, enum side side, const struct source_frame *source)
{
    const size_t file = file_number(code, side, source);
    void **slot = map_pair_slot(&code->place_numbers,
                                call_tree_place(&code->tree, &(struct call_node){.source = source}), file);
    if (!*slot) {
        PUSH(code->places, (struct place){function_number(code, source->function), file, .source = source});
        PUSH(code->files.at[file].lines, source->line);
        *slot = (void *)(uintptr_t)code->places.count;
    }
    const size_t number = (uintptr_t)*slot - 1;
    int64_t *line_in_head = &code->places.at[number].lines_in_head[side];
    if (!*line_in_head)
        *line_in_head = line_number_in_head(code->trees ? code->trees->hunks : NULL, side, source);
    return number;
}

void page_code_add_operation(struct page_code *code, const struct run *run, const struct call_row *row)
{
    if (row->node == 0 || !code->tree.nodes.at[row->node].source->is_wrapper)
        return;
    void **seen = map_pair_slot(&code->nodes_seen, row->node, 0);
    if (*seen)
        return;
    *seen = code;
    const char *operation = operation_beneath(&run->stack_table, row->stack);
    if (operation)
        json_object_set_new(code->operations, text_format("%u", row->node), json_text(text_plain(operation)));
}

static json_t *line_json(const char *start)
{
    struct writer line;
    FILE *out = writer_open(&line);
    for (size_t i = 0; i <= LINE_SHOWN && !strchr("\r\n", start[i]); i++)
        start[i] == '\t' ? fputs("    ", out) : fputc(start[i], out);
    return json_text(text_plain(text_cut(writer_close(&line), LINE_SHOWN)));
}

static int lowest_first(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Returns the source lines around a file's places, as an object whose keys are line numbers. */
static json_t *lines_json(struct file *file)
{
    json_t *lines = json_object();
    const char *at = file->text ? file->text : "";
    int64_t number = 1;
    SORT(file->lines, lowest_first);
    EACH(wanted, file->lines)
        for (; *at && number - LINES_AROUND <= *wanted; number++) {
            if (number + LINES_AROUND >= *wanted)
                json_object_set_new(lines, text_format("%jd", (intmax_t)number), line_json(at));
            at = strchrnul(at, '\n');
            at += *at == '\n';
        }
    return lines;
}

/* Each node is two numbers: its index less its parent's, and the number of its place. */
static void write_nodes(struct page_code *code, FILE *out)
{
    fputs("[0,0", out);
    for (uint32_t i = 1; i < code->tree.nodes.count; i++) {
        const struct call_node *node = &code->tree.nodes.at[i];
        fprintf(out, ",%u,%zu", i - node->parent, page_code_place(code, node->side, node->source));
    }
    fputc(']', out);
}

static void write_places(const struct page_code *code, FILE *out)
{
    fputc('[', out);
    EACH(place, code->places)
        fprintf(out, "%s[%zu,%zu,%jd,%d,%jd,%jd]", place == code->places.at ? "" : ",", place->function,
                place->file, (intmax_t)(place->source->file ? place->source->line : 0),
                place->source->is_wrapper, (intmax_t)place->lines_in_head[BASE],
                (intmax_t)place->lines_in_head[HEAD]);
    fputc(']', out);
}

static void write_files(struct page_code *code, FILE *out, struct arena *scratch)
{
    struct json_stream stream = json_stream_open(out, NULL, NULL);
    EACH(file, code->files) {
        USE_ARENA(scratch);
        json_stream_add(&stream, json_pack("{so so}", "path", json_text(text_plain(file->path)), "lines",
                                           lines_json(file)));
        arena_clear(scratch);
    }
    json_stream_close(&stream);
}

static void write_functions(const struct page_code *code, FILE *out)
{
    struct json_stream stream = json_stream_open(out, NULL, NULL);
    EACH(name, code->functions)
        json_stream_add(&stream, json_text(text_plain(text_cut(*name, NAME_SHOWN))));
    json_stream_close(&stream);
}

void page_code_write(struct page_code *code, FILE *out, struct arena *scratch)
{
    /* The nodes come first, because they add places, files and functions. */
    fputs("{\"nodes\": ", out);
    write_nodes(code, out);
    fputs(",\n\"places\": ", out);
    write_places(code, out);
    fputs(",\n\"files\": ", out);
    write_files(code, out, scratch);
    fputs(",\"functions\": ", out);
    write_functions(code, out);
    fputs(",\"operations\": ", out);
    json_dumpf(code->operations, out, JSON_COMPACT);
    fputc('}', out);
    json_decref(code->operations);
}
