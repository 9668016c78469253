/* The sites of one window on both sides, as signed entries that can be grouped and summed. */
#pragma once

#include "explain/blame/edits.h"
#include "model/explanation.h"

/* One side's figures for one stack: what it allocated, what it held at the peak, or one kind of its waste. */
struct signed_site {
    struct change change; /* negative for base */
    const struct site *site;
    const struct waste *waste; /* or NULL */
    struct path *path;         /* see origins/paths.h; NULL without a diff */
    struct cursor cursor;
    uint32_t key; /* what the entries are sorted by */
    enum side side;
    bool is_base_waste; /* `side` no longer says this once the entry is added to another part */
};

struct signed_sites {
    VECTOR(struct signed_site) list;
    int64_t
        weights[SIDES]; /* each side's figures are multiplied by the other's ops; base's weight is negative */
    const struct blame *blame;
    struct arena *scratch; /* lasts until the window is explained */
    const struct stack_table *head_stacks;
    struct edits *edits;          /* or NULL */
    bool base_has_no_callers;     /* base is a budget's sites file */
    long double sizes[SITE_AXES]; /* the sums of the absolute values of the functions' changes */
};

/* Some consecutive entries. */
struct site_range {
    struct signed_site *at;
    size_t count;
};

/* One function's entries, and their sum. */
struct function_group {
    const struct function *function;
    struct site_range range;
    struct change change;
};

typedef VECTOR(struct function_group) function_groups;

/* Sorts by key. */
void site_range_sort(struct site_range range);

/* Takes the entries that share the first one's key off a sorted range. */
struct site_range site_range_take(struct site_range *range);

/* The side's entry with the most bytes, or NULL if it has none. */
const struct signed_site *site_range_heaviest(struct site_range range, enum side side);

struct change site_range_sum(struct site_range range);

/* Adds the entries for one side of the window. */
void signed_sites_add(struct signed_sites *sites, enum side side, const struct run *run,
                      const struct window *window);

/* Whether a change counts. A share of the peak also changes when other code moves the peak, so that alone
 * counts only if the peak is what is being explained. */
bool signed_sites_has_change(const struct signed_sites *sites, struct change change);

/* Ranks a change among the window's: see struct rank. */
struct rank signed_sites_rank(const struct signed_sites *sites, struct change change);

/* The axis on which a change matters most. */
enum axis signed_sites_axis(const struct signed_sites *sites, struct change change);

/* Compares changes by their absolute values, so that opposite ones sort together. It ignores the peak. */
int change_order(struct change a, struct change b);

/* The position of the innermost frame of an entry's stack. */
static inline struct cursor signed_site_innermost(const struct signed_site *entry)
{
    return (struct cursor){entry->cursor.stack_table, entry->site->stack, 0};
}
