/* Keeps the blocks of each arena in a circular, doubly linked list, so that one block can be freed or resized
 * by itself. */
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct block_links) % _Alignof(max_align_t) == 0,
               "blocks must stay aligned: pad the links");

/* Holds whatever is allocated outside USE_ARENA, until the program exits. */
static struct arena lasting;
static struct arena *current = &lasting;

void out_of_memory(void)
{
    fputs("allocdiff: out of memory; raise the limit, or record fewer windows or stacks\n", stderr);
    exit(2);
}

void *mem_resize(void *block, size_t count, size_t size)
{
    struct block_links *links = block ? (struct block_links *)block - 1 : NULL, *list = &current->blocks;
    if ((size > 0 && count > SIZE_MAX / 2 / size) || !(links = realloc(links, sizeof *links + count * size)))
        out_of_memory();
    if (!block)
        *links = (struct block_links){list->previous ? list->previous : list, list};
    links->previous->next = links->next->previous = links;
    return links + 1;
}

void *mem_alloc(size_t count, size_t size)
{
    return memset(mem_resize(NULL, count, size), 0, count * size);
}

void *mem_copy(const void *bytes, size_t size)
{
    return memcpy(mem_resize(NULL, 1, size), bytes, size);
}

void mem_free(void *block)
{
    if (block) {
        struct block_links *links = (struct block_links *)block - 1;
        links->previous->next = links->next;
        links->next->previous = links->previous;
        free(links);
    }
}

void arena_clear(struct arena *arena)
{
    for (struct block_links *links = arena->blocks.next, *next; links && links != &arena->blocks;
         links = next) {
        next = links->next;
        free(links);
    }
    *arena = (struct arena){0};
}

struct arena *arena_enter(struct arena *arena)
{
    struct arena *outer = current;
    current = arena ? arena : &lasting;
    return outer;
}

void arena_leave(struct arena *const *outer)
{
    current = *outer;
}

char *text_copy(const char *text)
{
    return text ? mem_copy(text, strlen(text) + 1) : NULL;
}

char *text_copy_part(const char *text, size_t length)
{
    return memcpy(mem_alloc(length + 1, 1), text, length);
}

char *text_format_list(const char *format, va_list arguments)
{
    char *formatted;
    if (vasprintf(&formatted, format, arguments) < 0)
        out_of_memory();
    char *text = text_copy(formatted);
    free(formatted);
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *vector_grow(void *elements, uint32_t *capacity, size_t size)
{
    if (*capacity > UINT32_MAX / 2)
        out_of_memory();
    *capacity = *capacity ? 2 * *capacity : 1;
    return mem_resize(elements, *capacity, size);
}

void vector_sort(void *elements, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(elements, count, size, compare);
}
