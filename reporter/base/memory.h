/* Memory, growable arrays and formatted strings. allocdiff is short-lived, so it frees only what is large and
 * needed briefly. If memory runs out, it exits with status 2. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

__attribute__((noreturn)) void out_of_memory(void);

/* Returns zeroed memory. */
__attribute__((returns_nonnull)) void *mem_alloc(size_t count, size_t size);
#define NEW(type, ...) ((type *)mem_copy(&(type){__VA_ARGS__}, sizeof(type)))
__attribute__((returns_nonnull)) void *mem_copy(const void *bytes, size_t size);
__attribute__((returns_nonnull)) void *mem_resize(void *block, size_t count, size_t size);
void mem_free(void *block);

struct block_links {
    struct block_links *previous, *next;
};

/* Blocks that are freed together. A zeroed arena is empty. It must not move while it holds blocks. */
struct arena {
    struct block_links blocks;
};

/* Until the end of the enclosing braces, every new block belongs to the arena `owner`. If that is NULL, they
 * last until exit, as they do by default. A block stays in its arena when it is resized, but an empty vector
 * or map has no block yet. So fill a result that is to outlive the arena after the braces, or under another
 * USE_ARENA.
 */
#define USE_ARENA(owner)                                                                      \
    __attribute__((cleanup(arena_leave), unused)) struct arena *const OUTER_ARENA(__LINE__) = \
        arena_enter(owner)
#define OUTER_ARENA(line) OUTER_ARENA_AT(line)
#define OUTER_ARENA_AT(line) outer_arena_##line
struct arena *arena_enter(struct arena *arena);
void arena_leave(struct arena *const *outer);

/* Frees all the arena's blocks. It can then be used again. */
void arena_clear(struct arena *arena);

char *text_copy(const char *text);
char *text_copy_part(const char *text, size_t length);
PRINTF_LIKE(1) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *text_format_list(const char *format, va_list arguments);

/* A growable array. A zeroed one is empty. */
#define VECTOR(type)              \
    struct {                      \
        type *at;                 \
        uint32_t count, capacity; \
    }

#define PUSH(vector, ...)                                                                                 \
    do {                                                                                                  \
        if ((vector).count == (vector).capacity)                                                          \
            (vector).at = vector_grow((vector).at, &(vector).capacity, sizeof(__typeof__(*(vector).at))); \
        (vector).at[(vector).count] = __VA_ARGS__;                                                        \
        (vector).count++;                                                                                 \
    } while (0)
__attribute__((returns_nonnull)) void *vector_grow(void *elements, uint32_t *capacity, size_t size);

/* Loops with `item` pointing at each element. */
#define EACH(item, vector)                               \
    for (__typeof__(*(vector).at) *(item) = (vector).at; \
         (vector).count > 0 && (item) < (vector).at + (vector).count; (item)++)

#define SORT(vector, compare) \
    vector_sort((vector).at, (vector).count, sizeof(__typeof__(*(vector).at)), compare)
void vector_sort(void *elements, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Compares two numbers, and gives -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef VECTOR(const char *) strings;
