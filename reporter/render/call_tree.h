/* The stacks of many windows as one tree of calls, for the page and for folded stacks. The windows share the
 * nodes. Each window has only a list of rows: the nodes at which it allocates, with their figures. */
#pragma once

#include "explain/profile/listing.h"
#include "model/report.h"

/* A window, and the run that it is in, for each side that has stacks. Both are NULL for any other side. */
struct window_sides {
    const struct run *runs[SIDES];
    const struct window *windows[SIDES];
};

/* A budget has no stacks, so against one there is only head. */
struct window_sides sides_of_row(const struct report *report, const struct row *row);
struct window_sides sides_of_listed(const struct listing *listing, const struct window *window);

struct call_node {
    const struct source_frame *source; /* NULL at the root */
    uint32_t parent;                   /* always an earlier node */
    enum side side;                    /* whose build the source frame is from */
    uint32_t row;                      /* while a window is added, the index of its row plus 1; otherwise 0 */
};

/* Set the first field, and leave the others zero. Direct recursion is collapsed into one node. */
struct call_tree {
    bool by_line; /* a node is a line of one side's build; otherwise it is a function of either side */
    VECTOR(struct call_node) nodes; /* the root is first */
    struct map children, nodes_by_stack;
};

/* What one side of a window allocates at one node, without its callees. */
struct call_row {
    uint32_t node;  /* the root stands for what has no known stack */
    uint32_t stack; /* one of those that lead to the node */
    enum side side;
    int64_t weights[WEIGHTS]; /* 0 for a weight that the window lacks */
    int64_t reallocs;
    int64_t smallest, largest; /* of the blocks' sizes; smallest is above largest if there are none */
};

typedef VECTOR(struct call_row) call_rows;

/* Adds a window's stacks to the tree, and appends its rows to `result`. Unless `with_callers`, a stack is
 * reduced to the line that it is blamed on. The tree grows, so do not call this inside a scratch arena. */
void call_tree_add(struct call_tree *tree, enum side side, const struct run *run, const struct window *window,
                   bool with_callers, call_rows *result);

/* Returns a key for the node's function, which under `by_line` also covers its line and its side. */
uint64_t call_tree_place(const struct call_tree *tree, const struct call_node *node);

/* Whether a window that has stacks has this weight for each of them. */
bool window_has_weight(const struct run *run, const struct window *window, enum weight weight);
