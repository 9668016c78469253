/* Maps pages for the shim, and hands out small blocks from them. */
#include "base/memory.h"

#include "base/fault.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK_SIZE = 256 << 10, PRIVATE_HEAP_SIZE = 256 << 10, ALIGNMENT = 16 };

struct chunk {
    size_t used;
    _Alignas(ALIGNMENT) char bytes[CHUNK_SIZE - ALIGNMENT];
};

static struct chunk *current;
static _Alignas(ALIGNMENT) char private_heap[PRIVATE_HEAP_SIZE];
static size_t private_used;

void *pages_map(size_t size)
{
    const long pages =
        SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages >= 0)
        return (void *)pages;
    fault_set(FAULT_MEMORY, "mmap failed");
    return NULL;
}

void pages_unmap(void *pages, size_t size)
{
    SYS(munmap, pages, size);
}

void *arena_alloc(size_t size)
{
    size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    if (size > CHUNK_SIZE / 4)
        return pages_map(size);
    for (struct chunk *chunk = LOAD_ACQUIRE(current);;) {
        if (chunk) {
            const size_t offset = __atomic_fetch_add(&chunk->used, size, __ATOMIC_RELAXED);
            if (offset + size <= sizeof chunk->bytes)
                return chunk->bytes + offset;
        }
        struct chunk *fresh = pages_map(sizeof *fresh);
        if (!fresh)
            return NULL;
        if (__atomic_compare_exchange_n(&current, &chunk, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            chunk = fresh;
        else
            pages_unmap(fresh, sizeof *fresh);
    }
}

char *arena_copy(const char *text, size_t length)
{
    char *copy = arena_alloc(length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

const char *arena_join(const char *const *parts)
{
    size_t size = 1;
    for (const char *const *part = parts; *part; part++)
        size += strlen(*part);
    char *joined = arena_alloc(size);
    for (const char *const *part = parts; joined && *part; part++)
        text_append(joined, size, *part);
    return joined ? joined : parts[0];
}

void *private_alloc(size_t alignment, size_t size)
{
    if (alignment < ALIGNMENT)
        alignment = ALIGNMENT;
    if (size > PRIVATE_HEAP_SIZE || alignment > PRIVATE_HEAP_SIZE)
        return NULL;
    const size_t entry = sizeof size + alignment + size;
    const size_t offset = __atomic_fetch_add(&private_used, entry, __ATOMIC_RELAXED);
    if (offset + entry > PRIVATE_HEAP_SIZE)
        return NULL;
    size_t *block = (size_t *)(((uintptr_t)private_heap + offset + sizeof size + alignment - 1) & -alignment);
    block[-1] = size;
    return block;
}

bool private_owns(const void *block)
{
    return (uintptr_t)block - (uintptr_t)private_heap < PRIVATE_HEAP_SIZE;
}

size_t private_size(const void *block)
{
    return ((const size_t *)block)[-1];
}

const char *private_extent(const char **end)
{
    const size_t used = LOAD_ACQUIRE(private_used);
    *end = private_heap + (used < PRIVATE_HEAP_SIZE ? used : PRIVATE_HEAP_SIZE);
    return private_heap;
}

bool address_is_readable(uintptr_t address)
{
    /* This asks for an invalid change to the signal mask. The kernel reads the mask before it rejects the
     * request, so the error tells whether the address can be read. */
    return address >> PAGE_SHIFT && SYS(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != -EFAULT;
}
