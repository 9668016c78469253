/* Splits a batch of lines between two threads, each of which gives jansson an arena to allocate from. */
#include "load/dump/parse_batch.h"

#include <stdlib.h>
#include <string.h>

enum { TREE_CHUNK = 1 << 20, WORTH_A_THREAD = 32 << 10 };

/* jansson spends much of its time in malloc and free, so it gets an arena. Its hooks take no argument, so the
 * arena is thread-local. */
static _Thread_local struct obstack *current_trees;

static void *tree_alloc(size_t size)
{
    return current_trees ? obstack_alloc(current_trees, (int)size) : malloc(size);
}

static void tree_free(void *block)
{
    if (!current_trees)
        free(block);
}

/* This does not use base/memory, which is not thread-safe. */
static void *chunk_alloc(long size)
{
    void *chunk = malloc((size_t)size);
    if (!chunk)
        out_of_memory();
    return chunk;
}

void batch_open(struct batch *batch)
{
    json_set_alloc_funcs(tree_alloc, tree_free);
    for (struct batch_half *half = batch->halves; half < batch->halves + LENGTH(batch->halves); half++) {
        obstack_specify_allocation(&half->trees, TREE_CHUNK, 0, chunk_alloc, free);
        half->trees_start = obstack_alloc(&half->trees, 0);
    }
}

static void await_helper(struct batch *batch)
{
    if (batch->has_helper)
        pthread_join(batch->helper, NULL);
    batch->has_helper = false;
}

void batch_close(struct batch *batch)
{
    await_helper(batch);
    for (size_t i = 0; i < LENGTH(batch->halves); i++)
        obstack_free(&batch->halves[i].trees, NULL);
    mem_free(batch->lines.at);
}

static void *parse_half(void *argument)
{
    struct batch_half *half = argument;
    obstack_free(&half->trees, half->trees_start);
    current_trees = &half->trees;
    for (struct batch_line *line = half->first; line < half->end; line++) {
        const json_t *value = json_loadb(line->text, line->length, 0, NULL);
        line->object = json_is_object(value) ? value : NULL;
    }
    current_trees = NULL;
    return NULL;
}

void batch_parse(struct batch *batch, const char *text, size_t length)
{
    size_t in_first_half = 0;
    batch->lines.count = batch->taken = 0;
    for (size_t at = 0; at <= length;) {
        const char *newline = memchr(text + at, '\n', length - at);
        const size_t end = newline ? (size_t)(newline - text) : length;
        PUSH(batch->lines, (struct batch_line){text + at, end - at, NULL});
        /* This thread also has to process the records, so it parses less than half of them. */
        in_first_half += end <= length / 16 * 7;
        at = end + 1;
    }
    struct batch_half *first = &batch->halves[0], *second = &batch->halves[1];
    first->first = batch->lines.at;
    first->end = second->first = batch->lines.at + in_first_half;
    second->end = batch->lines.at + batch->lines.count;

    batch->has_helper =
        length >= WORTH_A_THREAD && pthread_create(&batch->helper, NULL, parse_half, second) == 0;
    if (!batch->has_helper)
        parse_half(second);
    parse_half(first);
}

bool batch_is_used_up(const struct batch *batch)
{
    return batch->taken == batch->lines.count;
}

const json_t *batch_next(struct batch *batch)
{
    const struct batch_line *line = &batch->lines.at[batch->taken++];
    if (line == batch->halves[1].first)
        await_helper(batch);
    return line->object;
}
