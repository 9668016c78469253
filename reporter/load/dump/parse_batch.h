/* Many lines of JSON parsed at once, on two threads: parsing is most of the time that a large dump takes. */
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <obstack.h>
#include <pthread.h>

struct batch_line {
    const char *text;
    size_t length;
    const json_t *object; /* NULL if the text is not one */
};

/* The lines that one thread parses. */
struct batch_half {
    struct obstack trees;
    void *trees_start;
    struct batch_line *first, *end;
};

struct batch {
    VECTOR(struct batch_line) lines;
    uint32_t taken;
    struct batch_half halves[2];
    pthread_t helper;
    bool has_helper; /* the helper may still be at work on the second half */
};

void batch_open(struct batch *batch);

/* Parses the text's lines into a batch whose earlier lines have all been taken. The text must not change
 * until its own lines have been taken, or the batch is closed. */
void batch_parse(struct batch *batch, const char *text, size_t length);
bool batch_is_used_up(const struct batch *batch);

/* The next line's object, or NULL if it has none. It lasts until the next parse, and must not be freed. */
const json_t *batch_next(struct batch *batch);

void batch_close(struct batch *batch);
