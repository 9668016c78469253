/* Builds the call tree from the outermost frame inwards. The node of each stack is cached. */
#include "render/call_tree.h"

#include "explain/profile/sites.h"

/* A frame has one level for each function that is inlined in it. A walk from a callee always reaches a frame
 * at one of its first two levels, so only those are cached. */
enum { LEVELS_REMEMBERED = 2 };

struct window_sides sides_of_row(const struct report *report, const struct row *row)
{
    struct window_sides sides = {0};
    const struct blame *blame = report_blame(report, row);
    for (enum side side = report->verdict->budget ? HEAD : BASE; blame && side < SIDES; side++) {
        sides.runs[side] = blame->runs[side];
        sides.windows[side] = blame->windows[side];
    }
    return sides;
}

struct window_sides sides_of_listed(const struct listing *listing, const struct window *window)
{
    if (listing->run->stacks == STACKS_OFF || window->problem)
        return (struct window_sides){0};
    return (struct window_sides){.runs[HEAD] = listing->run, .windows[HEAD] = window};
}

uint64_t call_tree_place(const struct call_tree *tree, const struct call_node *node)
{
    const struct source_frame *source = node->source;
    const uint32_t line = (uint32_t)source->line << 2 | (uint32_t)source->is_wrapper << 1 | node->side;
    return (uint64_t)source->function->index << 32 | (tree->by_line ? line : 0);
}

static uint32_t child_of(struct call_tree *tree, uint32_t parent, enum side side,
                         const struct source_frame *source)
{
    const struct call_node *caller = &tree->nodes.at[parent];
    if (caller->source && caller->source->function == source->function)
        parent = caller->parent;
    const struct call_node node = {source, parent, .side = side};
    void **slot = map_pair_slot(&tree->children, parent, call_tree_place(tree, &node));
    if (!*slot) {
        *slot = (void *)(uintptr_t)tree->nodes.count;
        PUSH(tree->nodes, node);
    }
    return (uint32_t)(uintptr_t)*slot;
}

/* The state of adding one window to the tree. */
struct addition {
    struct call_tree *tree;
    enum side side;
    const struct stack_table *stack_table;
    bool with_callers;
    uint32_t *known_nodes; /* the cache, by stack and level: the node plus 1, or 0 if there is none yet */
    VECTOR(struct cursor) path;
    call_rows *rows;
};

static uint32_t *known_node(const struct addition *addition, struct cursor cursor)
{
    return cursor.level < LEVELS_REMEMBERED
               ? &addition->known_nodes[(size_t)cursor.stack * LEVELS_REMEMBERED + cursor.level]
               : NULL;
}

/* Returns the stack's node, or the root if all its frames are wrappers. */
static uint32_t node_with_callers(struct addition *addition, uint32_t stack)
{
    uint32_t node = 0;
    for (struct cursor cursor = {addition->stack_table, stack, 0}; cursor.stack;
         cursor = cursor_next(cursor)) {
        const uint32_t *known = known_node(addition, cursor);
        if (known && *known) {
            node = *known - 1;
            break;
        }
        PUSH(addition->path, cursor);
    }
    while (addition->path.count > 0) {
        const struct cursor cursor = addition->path.at[--addition->path.count];
        /* The outermost wrappers, such as __libc_start_main, are in every stack, so they are left out. */
        if (node > 0 || !cursor_source(cursor)->is_wrapper)
            node = child_of(addition->tree, node, addition->side, cursor_source(cursor));
        uint32_t *known = known_node(addition, cursor);
        if (known)
            *known = node + 1;
    }
    return node;
}

static struct call_row *row_of(struct addition *addition, uint32_t stack)
{
    uint32_t node = addition->with_callers ? node_with_callers(addition, stack) : 0;
    if (node == 0 && stack != 0)
        node = child_of(addition->tree, 0, addition->side,
                        cursor_source(cursor_blamed(addition->stack_table, stack)));
    uint32_t *row = &addition->tree->nodes.at[node].row;
    if (*row == 0) {
        PUSH(*addition->rows, (struct call_row){node, stack, addition->side, .smallest = INT64_MAX});
        *row = addition->rows->count;
    }
    return &addition->rows->at[*row - 1];
}

static void add_site(struct call_row *row, const struct site *site, const struct site_group *group)
{
    row->weights[WEIGHT_ALLOCS] += site->allocs;
    row->weights[WEIGHT_BYTES] += site->bytes;
    row->weights[WEIGHT_NET] += site->bytes - site->freed_bytes;
    row->weights[WEIGHT_TEMPORARY] += site->temporary;
    row->reallocs += site->reallocs;
    if (site->allocs > 0) {
        const struct size_summary sizes = site_sizes(site, group);
        row->smallest = sizes.smallest < row->smallest ? sizes.smallest : row->smallest;
        row->largest = sizes.largest > row->largest ? sizes.largest : row->largest;
    }
}

static void add_sites(struct addition *addition, const struct window *window)
{
    int64_t allocs = window->figures.allocs, bytes = window->figures.bytes;
    EACH_SITE(site, group, window) {
        add_site(row_of(addition, site->stack), site, *group);
        allocs -= site->allocs;
        bytes -= site->bytes;
    }
    if (allocs > 0 || bytes > 0) {
        struct call_row *rest = row_of(addition, 0);
        rest->weights[WEIGHT_ALLOCS] += allocs > 0 ? allocs : 0;
        rest->weights[WEIGHT_BYTES] += bytes > 0 ? bytes : 0;
    }
    const struct heap_history *history = window_history(window);
    if (history)
        EACH(held, history->at_peak)
            row_of(addition, held->stack)->weights[WEIGHT_PEAK] += held->bytes;
}

void call_tree_add(struct call_tree *tree, enum side side, const struct run *run, const struct window *window,
                   bool with_callers, call_rows *result)
{
    if (tree->nodes.count == 0)
        PUSH(tree->nodes, (struct call_node){0});
    const struct stack_table *stack_table = &run->stack_table;
    void **known = map_pair_slot(&tree->nodes_by_stack, (uintptr_t)stack_table, side);
    if (!*known)
        *known = mem_alloc(stack_table->stacks.count, LEVELS_REMEMBERED * sizeof(uint32_t));
    struct addition addition = {tree, side, stack_table, with_callers, *known, .rows = result};
    const size_t first = result->count;
    add_sites(&addition, window);
    mem_free(addition.path.at);

    bool has_weight[WEIGHTS];
    for (enum weight weight = 0; weight < WEIGHTS; weight++)
        has_weight[weight] = window_has_weight(run, window, weight);
    for (size_t i = first; i < result->count; i++) {
        tree->nodes.at[result->at[i].node].row = 0;
        for (enum weight weight = 0; weight < WEIGHTS; weight++)
            result->at[i].weights[weight] *= has_weight[weight];
    }
}

bool window_has_weight(const struct run *run, const struct window *window, enum weight weight)
{
    if (weight == WEIGHT_TEMPORARY)
        return run_has_lifetimes(run);
    if (weight == WEIGHT_PEAK)
        return run->stacks >= STACKS_LIVE && (window->figures.peak == 0 || window_history(window));
    return weight != WEIGHT_NET || run->stacks >= STACKS_LIVE;
}
