/* Counts the anonymous memory that the program maps. The C library's calls for its own needs, such as
 * malloc's and those for threads' stacks, never come here. */
#include "hooks/mapping.h"

#include "hooks/allocators/allocator_code.h"
#include "hooks/event.h"
#include "patch/patch.h"
#include "runtime/address_space.h"
#include "runtime/lock.h"
#include "runtime/next.h"
#include "waste/own_mappings.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* Until the program maps a file, whatever it remaps is anonymous. */
static bool has_mapped_file;

/* The functions behind the shim's are tcmalloc's, which make their system calls through `syscall`. */
static bool is_taken_over;

/* Keeps such a call from being counted twice. */
static struct mode_saved enter_next(void)
{
    return mode_enter(is_taken_over ? MODE_NESTED : 0);
}

/* Whether a call from `caller` is the program's own. */
static bool is_from_program(uintptr_t caller, int flags)
{
    return !(tls.mode & (MODE_PRIVATE | MODE_NESTED | MODE_FORWARDED | MODE_POOL)) &&
           !allocator_code_contains(caller, flags);
}

static void count_mapped(size_t size)
{
    struct thread *thread = current_thread();
    if (!thread)
        return;
    counters_add_mapped(thread->current, size);
    event_done();
}

/* The program's mappings may hold pointers to blocks. So may those of a pool, which are not counted. */
static bool maps_roots(uintptr_t caller, int flags)
{
    return UNLIKELY(config.waste) && !(tls.mode & (MODE_PRIVATE | MODE_NESTED | MODE_FORWARDED)) &&
           !allocator_code_contains(caller, flags);
}

static void note_mmap(const void *pages, size_t size, int protection, int flags, uintptr_t caller)
{
    if (UNLIKELY(config.waste) && flags & MAP_FIXED && pages != MAP_FAILED) {
        own_mappings_remove(pages, size);
        if (!(protection & PROT_READ))
            waste_protected(pages, size);
    }
    if (pages != MAP_FAILED && maps_roots(caller, flags))
        own_mappings_add(pages, size, !(flags & MAP_ANONYMOUS || protection & PROT_WRITE));
    if (!(flags & MAP_ANONYMOUS))
        STORE_RELEASE(has_mapped_file, true);
    else if (pages != MAP_FAILED && is_from_program(caller, flags))
        count_mapped(size);
}

static void move_roots(const void *old, const void *pages, size_t old_size, size_t size)
{
    if (pages == MAP_FAILED)
        return;
    own_mappings_remove(old, old_size);
    own_mappings_add(pages, size, false);
}

static void note_mremap(const void *pages, size_t old_size, size_t size, uintptr_t caller)
{
    if (pages != MAP_FAILED && size > old_size && is_from_program(caller, 0) &&
        !(LOAD_ACQUIRE(has_mapped_file) && address_space_has_file_at((uintptr_t)pages)))
        count_mapped(size - old_size);
}

void mapping_count_system_call(long number, const long *arguments, long result, uintptr_t caller)
{
    const void *pages = (const void *)result;
    if (next.mmap && number == SYS_mmap) {
        note_mmap(pages, (size_t)arguments[1], (int)arguments[2], (int)arguments[3], caller);
    } else if (next.mmap && number == SYS_mremap) {
        if (maps_roots(caller, 0))
            move_roots((const void *)arguments[0], pages, (size_t)arguments[1], (size_t)arguments[2]);
        note_mremap(pages, (size_t)arguments[1], (size_t)arguments[2], caller);
    }
}

/* Finds the real functions, and returns whether that was possible. Finding them allocates, so it has to wait
 * if the caller may be a malloc that does not come through the shim, and may hold its lock. */
static bool prepare(void)
{
    if (UNLIKELY(!next.mmap) && !(tls.mode & MODE_PRIVATE)) {
        void (*volatile const program_free)(void *) = free;
        if (program_free == event_free)
            startup_prepare();
    }
    return LIKELY(next.mmap);
}

/* Makes a system call's result look like that of libc's wrapper. */
static void *address_or_failure(long result)
{
    if (result >= 0)
        return (void *)result;
    errno = (int)-result;
    return MAP_FAILED;
}

static void *count_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (!prepare())
        return address_or_failure(SYS(mmap, address, size, protection, flags, fd, offset));
    const struct mode_saved saved = enter_next();
    void *pages = next.mmap(address, size, protection, flags, fd, offset);
    mode_leave(saved);
    note_mmap(pages, size, protection, flags, CALLER);
    return pages;
}

struct remapping {
    void *old;
    size_t old_size, size;
    int flags;
    void *wanted, *pages;
    int error;
};

/* Under the lock, so that neither the search for leaks nor another thread's mmap comes between the steps. */
static void remap_roots(void *arg)
{
    struct remapping *call = arg;
    call->pages = next.mremap(call->old, call->old_size, call->size, call->flags, call->wanted);
    call->error = errno;
    move_roots(call->old, call->pages, call->old_size, call->size);
}

static void *count_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *const wanted = va_arg(rest, void *);
    va_end(rest);
    if (!prepare())
        return address_or_failure(
            SYS(mremap, old, old_size, size, flags, flags & MREMAP_FIXED ? wanted : NULL));
    struct remapping call = {old, old_size, size, flags, wanted, NULL, 0};
    if (maps_roots(CALLER, 0)) {
        lock_run(remap_roots, &call);
        errno = call.error;
    } else {
        const struct mode_saved saved = enter_next();
        call.pages = next.mremap(old, old_size, size, flags, wanted);
        mode_leave(saved);
    }
    note_mremap(call.pages, old_size, size, CALLER);
    return call.pages;
}

static void note_break_moved(const char *old_end, intptr_t increment, uintptr_t caller)
{
    if (increment > 0 && maps_roots(caller, 0))
        own_mappings_add(old_end, (size_t)increment, false);
    if (increment < 0 && UNLIKELY(config.waste))
        own_mappings_remove(old_end + increment, (size_t)-increment);
    if (increment > 0 && is_from_program(caller, 0))
        count_mapped((size_t)increment);
}

extern void *__sbrk(intptr_t increment); // NOLINT(bugprone-reserved-identifier): libc's other name for sbrk

static void *count_sbrk(intptr_t increment)
{
    if (!prepare())
        return __sbrk(increment);
    void *old_end = next.sbrk(increment);
    if (old_end != MAP_FAILED)
        note_break_moved(old_end, increment, CALLER);
    return old_end;
}

EXPORT void *mmap(void *, size_t, int, int, int, off_t) __attribute__((alias("count_mmap")));
EXPORT void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("count_mmap")));
EXPORT void *mremap(void *, size_t, size_t, int, ...) __attribute__((alias("count_mremap")));
EXPORT void *sbrk(intptr_t) __attribute__((alias("count_sbrk")));

EXPORT int brk(void *end)
{
    const intptr_t increment = (intptr_t)end - (intptr_t)__sbrk(0);
    if (!prepare())
        return __sbrk(increment) == MAP_FAILED ? -1 : 0;
    const int result = next.brk(end);
    if (result == 0)
        note_break_moved((const char *)end - increment, increment, CALLER);
    return result;
}

const char *mapping_take_over(const struct symbol *function)
{
    /* mmap and mmap64 are one function, or two that do the same. */
    static uintptr_t first_mmap;
    is_taken_over = true;
    if (strcmp(function->name, "mmap") == 0 || strcmp(function->name, "mmap64") == 0) {
        void *unused;
        const uintptr_t other = first_mmap;
        first_mmap = other ? other : function->address;
        return function->address == other
                   ? NULL
                   : patch_replace(function, (void *)count_mmap, other ? &unused : (void **)&next.mmap);
    }
    if (strcmp(function->name, "mremap") == 0)
        return patch_replace(function, (void *)count_mremap, (void **)&next.mremap);
    if (strcmp(function->name, "sbrk") == 0)
        return patch_replace(function, (void *)count_sbrk, (void **)&next.sbrk);
    return NULL;
}
