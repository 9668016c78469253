/* Adds up the waste of stacks by line, and finds each window's part of it. */
#include "explain/profile/findings.h"

#include "explain/profile/lines.h"
#include "explain/profile/waste.h"

/* A pool is a larger change than the other cures, so it is advised only for this many blocks. */
enum { LEAST_POOL = 64, POOL_CHUNK = 64 << 10 };

struct line_total {
    int64_t allocs, bytes;
};

struct collection {
    struct lines lines;
    struct map numbers; /* of the findings, from 1, by line and kind */
    findings findings;
    VECTOR(struct line_total) line_totals; /* by the number of the line */
};

/* A library without debug information gives way to the line that called it. */
static size_t line_of(struct collection *collection, uint32_t stack)
{
    return lines_number_at(&collection->lines, cursor_blamed_line(collection->lines.stack_table, stack));
}

/* Pools are told apart by the size of their blocks too. */
static void **slot_for(struct collection *collection, const struct waste *waste)
{
    return map_pair_slot(&collection->numbers, line_of(collection, waste->stack) * WASTE_KINDS + waste->kind,
                         waste->kind == WASTE_POOL ? (uint64_t)waste->size : 0);
}

static int most_blocks_first(const void *left, const void *right)
{
    const struct waste *a = left, *b = right;
    return a->blocks != b->blocks ? ORDER(b->blocks, a->blocks) : ORDER(a->stack, b->stack);
}

static int smallest_size_first(const void *left, const void *right)
{
    return ORDER(((const struct waste *)left)->size, ((const struct waste *)right)->size);
}

static struct finding *finding_for(struct collection *collection, const struct waste *waste)
{
    void **slot = slot_for(collection, waste);
    if (!*slot) {
        PUSH(collection->findings, (struct finding){0});
        *slot = (void *)(uintptr_t)collection->findings.count;
    }
    return &collection->findings.at[(uintptr_t)*slot - 1];
}

static struct line_total *line_total(struct collection *collection, uint32_t stack)
{
    const size_t number = line_of(collection, stack);
    while (number >= collection->line_totals.count)
        PUSH(collection->line_totals, (struct line_total){0});
    return &collection->line_totals.at[number];
}

/* A pool that suits most blocks of a line serves the others too, if they have the same size. It makes
 * allocations of its own. */
static void complete_pool(struct waste *pool, const struct line_total *line)
{
    if (pool->blocks > line->allocs / 2 && (int128)line->allocs * pool->size == line->bytes)
        pool->blocks = line->allocs;
    pool->allocs = pool->blocks - (int64_t)((int128)pool->blocks *
                                            (pool->size < POOL_CHUNK ? pool->size : POOL_CHUNK) / POOL_CHUNK);
}

/* One line may serve callers whose blocks differ widely. The size to reserve leaves out the largest of them,
 * up to a twentieth of the saving. There is no size to ask for if some caller fills its blocks. */
static void choose_sizes(struct collection *collection, wastes all)
{
    int64_t *covered = mem_alloc(collection->findings.count, sizeof *covered);
    SORT(all, smallest_size_first);
    EACH(waste, all) {
        struct finding *finding = finding_for(collection, waste);
        int64_t *blocks = &covered[finding - collection->findings.at];
        if (waste->kind == WASTE_GROWTH && *blocks < finding->waste.blocks - finding->waste.blocks / 20)
            finding->waste.size = waste->size;
        *blocks += waste->blocks;
    }
    mem_free(covered);
    EACH(finding, collection->findings) {
        const struct waste unused = {WASTE_UNUSED, .stack = finding->waste.stack};
        const uintptr_t number = (uintptr_t)*slot_for(collection, &unused);
        const int64_t unwritten = number ? collection->findings.at[number - 1].waste.blocks : 0;
        if (finding->waste.kind == WASTE_OVERSIZED &&
            finding->waste.blocks + unwritten < finding->line_allocs)
            finding->waste.size = 0;
    }
}

static void add_whole(struct collection *collection, const struct window *whole, wastes all)
{
    EACH_SITE(site, group, whole) {
        struct line_total *line = line_total(collection, site->stack);
        line->allocs += site->allocs;
        line->bytes += site->bytes;
    }
    SORT(all, most_blocks_first);
    EACH(waste, all)
        waste_add(&finding_for(collection, waste)->waste, waste);
    EACH(finding, collection->findings) {
        const struct line_total *line = line_total(collection, finding->waste.stack);
        finding->line_allocs = line->allocs;
        if (finding->waste.kind == WASTE_POOL)
            complete_pool(&finding->waste, line);
    }
    choose_sizes(collection, all);
}

static void add_window(struct collection *collection, const struct window *window, wastes all)
{
    EACH(waste, all) {
        const uintptr_t number = (uintptr_t)*slot_for(collection, waste);
        if (!number)
            continue;
        struct finding *finding = &collection->findings.at[number - 1];
        if (finding->windows.count == 0 || finding->windows.at[finding->windows.count - 1].window != window)
            PUSH(finding->windows, (struct finding_window){.window = window});
        finding->windows.at[finding->windows.count - 1].allocs += waste->allocs;
        finding->windows.at[finding->windows.count - 1].bytes += waste->bytes;
    }
}

static int largest_part_first(const void *left, const void *right)
{
    const struct finding_window *a = left, *b = right;
    return a->allocs != b->allocs ? ORDER(b->allocs, a->allocs) : ORDER(b->bytes, a->bytes);
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct waste *a = &((const struct finding *)left)->waste,
                       *b = &((const struct finding *)right)->waste;
    return a->bytes != b->bytes     ? ORDER(b->bytes, a->bytes)
           : a->allocs != b->allocs ? ORDER(b->allocs, a->allocs)
           : a->kind != b->kind     ? ORDER(a->kind, b->kind)
                                    : ORDER(a->stack, b->stack);
}

static int most_allocs_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->waste.allocs != b->waste.allocs ? ORDER(b->waste.allocs, a->waste.allocs)
                                              : most_bytes_first(a, b);
}

static void complete(struct finding *finding, const struct run *run, const struct figures *whole,
                     enum weight weight)
{
    const struct waste *waste = &finding->waste;
    const bool by_bytes = weight == WEIGHT_BYTES || waste->allocs == 0;
    const int64_t part = by_bytes ? waste->bytes : waste->allocs,
                  total = by_bytes ? whole->bytes : whole->allocs;
    finding->share = part < total ? (double)part / (double)total : total > 0;
    finding->cursor = cursor_blamed_line(&run->stack_table, waste->stack);
    if (waste->original)
        finding->original = cursor_blamed_line(&run->stack_table, waste->original);
    SORT(finding->windows, largest_part_first);
}

findings findings_of(const struct run *run, const struct window *whole, const windows *selected,
                     enum weight weight)
{
    struct collection collection = {.lines.stack_table = &run->stack_table};
    struct arena scratch = {0};
    const wastes all = waste_in_window(&scratch, run, whole);
    add_whole(&collection, whole, all);
    EACH(window, *selected)
        add_window(&collection, *window, *window == whole ? all : waste_in_window(&scratch, run, *window));
    arena_clear(&scratch);
    lines_free(&collection.lines);
    map_free(&collection.numbers);

    findings kept = {0};
    EACH(finding, collection.findings)
        if (finding->windows.count > 0 &&
            (finding->waste.kind != WASTE_POOL || finding->waste.blocks >= LEAST_POOL)) {
            complete(finding, run, &whole->figures, weight);
            PUSH(kept, *finding);
        }
    SORT(kept, weight == WEIGHT_BYTES ? most_bytes_first : most_allocs_first);
    return kept;
}
