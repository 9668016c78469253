/* Counts blocks by their site and by what was seen of them. The reporter decides the kind of waste from that,
 * because some kinds depend on which function is blamed. One thread adds to a tally, and a checkpoint reads
 * it without stopping that thread. */
#pragma once

#include "stacks/sites.h"

/* The dump holds these numbers. */
enum seen {
    SEEN_LOST = 1,        /* at exit, nothing that is reachable pointed to it */
    SEEN_UNWRITTEN = 2,   /* the program never wrote to it */
    SEEN_DUPLICATE = 4,   /* it was a copy, and neither it nor its live original had changed at its free */
    SEEN_MOVABLE = 8,     /* its original was freed, unchanged, before the thread allocated again */
    SEEN_REPEATED = 16,   /* it held the same bytes as the site's previous block */
    SEEN_GROWN = 32,      /* realloc or memcpy moved its bytes to a larger block */
    SEEN_OUTGROWN = 64,   /* the code that allocated it had just allocated a larger block */
    SEEN_NEWEST = 128,    /* its site had not allocated since */
    SEEN_OVERSIZED = 256, /* more than half of it, at its end, was never written */
    SEEN_IN_BULK = 512,   /* it was small, and ended in a long run of frees or with the process */
    SEEN_MEMBER = 1024,   /* what it copied was only one member */
    SEEN_CHANGED = 2048,  /* it was a copy, and either it or its original changed */
    SEEN_ORIGINAL_GONE = 4096, /* it was a copy that outlived its original, and was not movable */
    SEEN_REORDERED = 8192 /* it was a copy, freed straight after one of its site that was not its neighbour */
};

enum { BULK_SIZE_LIMIT = 512 };

/* What was seen of one block. Each stack is 0 where there is none. */
struct observation {
    uint32_t seen;
    uint32_t original;  /* the stack of the block that it copied */
    uint32_t successor; /* the stack of the larger block */
    uint32_t end;       /* the stack of its free */
};

enum { ROW_BLOCKS, ROW_BYTES, ROW_UNWRITTEN_BYTES, ROW_FIGURES };

struct tally_row {
    const struct site *site;
    struct observation observation;
    uint64_t figures[ROW_FIGURES];
    uint64_t most_written, successor_size; /* the largest of each */
    uint64_t written[ROW_FIGURES];         /* to the dump; kept by dump/stacks.c */
    struct tally_row *next;
};

struct tally {
    struct table index;
    struct tally_row *rows;
};

/* Finds the row for an observation, or adds it. NULL if memory ran out. */
struct tally_row *tally_find(struct tally *tally, const struct site *site, struct observation observation);

/* Counts one block of `size` bytes, whose written bytes end at the offset `written`. `row` may be NULL. */
INLINE void tally_add(struct tally_row *row, uint64_t size, uint64_t written, uint64_t successor_size)
{
    if (UNLIKELY(!row))
        return;
    row->most_written = written > row->most_written ? written : row->most_written;
    row->successor_size = successor_size > row->successor_size ? successor_size : row->successor_size;
    row->figures[ROW_BYTES] += size;
    row->figures[ROW_UNWRITTEN_BYTES] += size - written;
    STORE_RELEASE(row->figures[ROW_BLOCKS], row->figures[ROW_BLOCKS] + 1);
}
