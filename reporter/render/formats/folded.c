/* Folded stacks for flamegraph.pl and speedscope: one count a line for a run, and two for a comparison. */
#include "base/text.h"
#include "render/call_tree.h"
#include "render/format.h"

#include <math.h>
#include <string.h>

/* A semicolon would start another frame, and flamegraph.pl would take a number at the end for a count. */
static void write_name(FILE *out, const char *name)
{
    name = text_plain(name);
    const char *space = strrchr(name, ' ');
    const bool ends_in_number = space && !space[1 + strspn(space + 1, "0123456789.")];
    for (; *name; name++)
        fputc(*name == ';' ? ',' : name == space && ends_in_number ? '_' : *name, out);
}

static void write_path(FILE *out, const struct call_tree *tree, const char *window, uint32_t node)
{
    strings path = {0};
    for (; node > 0; node = tree->nodes.at[node].parent)
        PUSH(path, tree->nodes.at[node].source->function->name);
    write_name(out, window);
    while (path.count > 0) {
        fputc(';', out);
        write_name(out, path.at[--path.count]);
    }
}

static int by_node(const void *a, const void *b)
{
    return ORDER(((const struct call_row *)a)->node, ((const struct call_row *)b)->node);
}

/* Scales a count of base's to head's number of ops. A peak does not grow with the ops, so it is not scaled.
 */
static long double scaled(int64_t count, enum weight weight, const struct window_sides *sides)
{
    const struct window *base = sides->windows[BASE], *head = sides->windows[HEAD];
    if (weight == WEIGHT_PEAK || !base || !head || base->figures.ops <= 0 || head->figures.ops <= 0)
        return (long double)count;
    return (long double)((int128)count * head->figures.ops) / (long double)base->figures.ops;
}

static void write_window(const struct destination *destination, struct call_tree *tree, const char *name,
                         struct window_sides sides, bool is_comparison)
{
    call_rows stacks = {0};
    bool has_weight = true;
    for (enum side side = 0; side < SIDES; side++)
        if (sides.windows[side]) {
            call_tree_add(tree, side, sides.runs[side], sides.windows[side], true, &stacks);
            has_weight &= window_has_weight(sides.runs[side], sides.windows[side], destination->weight);
        }
    SORT(stacks, by_node);
    USE_ARENA(destination->scratch);
    for (size_t i = 0; has_weight && i < stacks.count;) {
        const uint32_t node = stacks.at[i].node;
        int64_t counts[SIDES] = {0};
        /* The format has no negative counts. A stack's net bytes are negative if the window
         * freed blocks that the stack had allocated before. */
        for (; i < stacks.count && stacks.at[i].node == node; i++)
            if (stacks.at[i].weights[destination->weight] > 0)
                counts[stacks.at[i].side] = stacks.at[i].weights[destination->weight];
        if (counts[BASE] == 0 && counts[HEAD] == 0)
            continue;
        write_path(destination->out, tree, name, node);
        if (is_comparison) {
            const long double count = scaled(counts[BASE], destination->weight, &sides);
            fprintf(destination->out, " %.*Lf", count == truncl(count) ? 0 : 3, count);
        }
        fprintf(destination->out, " %jd\n", (intmax_t)counts[HEAD]);
    }
    arena_clear(destination->scratch);
    mem_free(stacks.at);
}

void folded_verdict(const struct destination *destination, const struct report *report)
{
    struct call_tree tree = {.by_line = false};
    EACH(row, report->verdict->rows)
        write_window(destination, &tree, (*row)->key, sides_of_row(report, *row), !report->verdict->budget);
}

void folded_listing(const struct destination *destination, const struct listing *listing)
{
    struct call_tree tree = {.by_line = false};
    EACH(listed, listing->windows)
        if (listed->is_judged)
            write_window(destination, &tree, listed->window->name.key,
                         sides_of_listed(listing, listed->window), false);
}
