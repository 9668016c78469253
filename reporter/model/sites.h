/* What each stack allocated in a window. A site is one stack together with its figures. */
#pragma once

#include "base/number.h"

/* The sizes of a site's allocations, where they were not all alike. At least `lead` of them had the size
 * `usual`. */
struct size_summary {
    int64_t smallest, largest, usual, lead;
};

struct site {
    uint32_t stack;
    uint32_t sizes; /* 1 more than an index into the group's, or 0 */
    int64_t allocs, bytes, freed_bytes;
    int64_t temporary, reallocs; /* 0 unless run_has_lifetimes */
};

/* What the shim can see of a block. Dumps hold these numbers, and countalloc-dump(5) defines each. */
enum seen {
    SEEN_LOST = 1,
    SEEN_UNWRITTEN = 2,
    SEEN_DUPLICATE = 4,
    SEEN_MOVABLE = 8,
    SEEN_REPEATED = 16,
    SEEN_GROWN = 32,
    SEEN_OUTGROWN = 64,
    SEEN_NEWEST = 128,
    SEEN_OVERSIZED = 256,
    SEEN_IN_BULK = 512,
    SEEN_MEMBER = 1024,
    SEEN_CHANGED = 2048,
    SEEN_ORIGINAL_GONE = 4096,
    SEEN_REORDERED = 8192
};

/* Blocks of one stack, of which --stacks=waste saw the same. */
struct observation {
    uint32_t stack, seen;
    uint32_t original, successor,
        end; /* the stacks of what they copied, what replaced them, and their free; or 0 */
    int64_t blocks, bytes, unwritten_bytes;
    int64_t most_written, size; /* the latter of the largest successor */
};

/* A change in the bytes that one stack holds. Stack 0 stands for blocks whose stack is not known. */
struct held_change {
    uint32_t stack;
    int64_t bytes;
};

typedef VECTOR(struct held_change) held_changes;

/* A moment in an entry of a window. Its figures count from the start of the entry. */
struct heap_point {
    int64_t bytes, net; /* allocated so far, and held */
    size_t change_end;  /* how many of the history's changes lead up to it; for the peak, see `at_peak` */
};

/* The heap over the course of a window's highest entry. */
struct heap_history {
    int64_t ops, peak_at; /* of that entry, and the bytes that it had allocated at the peak */
    VECTOR(struct heap_point) points;
    held_changes changes;
    uint32_t peak_point; /* the index of the point whose net is the window's peak */

    /* What each stack held at that point, once each. They sum to the peak. A stack's figure is negative if
     * the entry freed blocks that the stack had allocated before the entry began. */
    held_changes at_peak;
};

/* Sites that belong to the same windows. */
struct site_group {
    VECTOR(struct site) sites;
    VECTOR(struct size_summary) sizes;
    VECTOR(struct observation) observations; /* their stacks' sites may be in other groups */
    VECTOR(int64_t) windows;                 /* their ids, until the seal */
    int128 volume; /* all the sites' figures added up, which no sum of some of them can pass */
};
