/* Maps blocks of executable memory where a short jump reaches them. They are writable only during a write. */
#include "patch/pages.h"

#include "base/memory.h"

#include <sys/auxv.h>
#include <sys/mman.h>

enum { BLOCK_SIZE = 256 << 10, CODE_ALIGNMENT = 16 };

struct block {
    struct block *next;
    uintptr_t start;
    size_t used;
};

static struct block *blocks, *chosen;

static bool is_in_reach(uintptr_t start, uintptr_t near)
{
    return (start < near ? near - start : start + BLOCK_SIZE - near) <= code_reach;
}

/* The kernel takes `hint` if that place is free, and otherwise picks another. */
static uintptr_t try_mapping(uintptr_t hint, uintptr_t near)
{
    const long start = SYS(mmap, hint, BLOCK_SIZE, PROT_READ | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start < 0)
        return 0;
    if (is_in_reach((uintptr_t)start, near))
        return (uintptr_t)start;
    SYS(munmap, start, BLOCK_SIZE);
    return 0;
}

/* Searches below the function first, because the brk heap grows upwards from the executable. Above it, the
 * search starts at the far end for the same reason. */
static uintptr_t map_near(uintptr_t near)
{
    const uintptr_t origin = near & -(uintptr_t)BLOCK_SIZE;
    uintptr_t start = 0;
    for (uintptr_t distance = BLOCK_SIZE; !start && distance < code_reach && distance < origin;
         distance += BLOCK_SIZE)
        start = try_mapping(origin - distance, near);
    for (uintptr_t distance = code_reach - BLOCK_SIZE; !start && distance > 0; distance -= BLOCK_SIZE)
        start = try_mapping(origin + distance, near);
    return start;
}

uintptr_t pages_find_room(uintptr_t near)
{
    for (chosen = blocks; chosen; chosen = chosen->next)
        if (chosen->used + CODE_LIMIT <= BLOCK_SIZE && is_in_reach(chosen->start, near))
            return chosen->start + chosen->used;
    /* A search that fails takes thousands of system calls, so it is not repeated for the next function. */
    static uintptr_t failed_near;
    const uintptr_t start = failed_near && is_in_reach(failed_near, near) ? 0 : map_near(near);
    if (!start)
        failed_near = near;
    if (!start || !(chosen = arena_alloc(sizeof *chosen)))
        return 0;
    *chosen = (struct block){.next = blocks, .start = start};
    blocks = chosen;
    return start;
}

bool pages_add_code(const struct code *code)
{
    if (!pages_write_code(code, false))
        return false;
    chosen->used += (code->length + CODE_ALIGNMENT - 1) & -(size_t)CODE_ALIGNMENT;
    return true;
}

bool pages_write_code(const struct code *code, bool stays_writable)
{
    /* The pages stay executable throughout, because other threads may be running in them. */
    const uintptr_t first_page = code->address & -getauxval(AT_PAGESZ), length = code_end(code) - first_page;
    if (SYS(mprotect, first_page, length, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        return false;
    memcpy((void *)code->address, code->bytes, code->length);
    __builtin___clear_cache((char *)code->address, (char *)code_end(code));
    if (!stays_writable)
        SYS(mprotect, first_page, length, PROT_READ | PROT_EXEC);
    return true;
}
