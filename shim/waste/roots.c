/* glibc keeps a thread's descriptor (struct pthread) beside its static thread-local storage. Both are at the
 * top of its stack, except in the main thread. The descriptor of another thread is found by asking the kernel
 * for the head of its robust futex list, which is a member of it. */
#include "waste/roots.h"

#include "base/memory.h"
#include "runtime/address_space.h"
#include "runtime/lock.h"
#include "stacks/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier): an address in the main stack

#ifdef __x86_64__
enum { ROBUST_HEAD_OFFSET = 0x2e0, TLS_IS_BELOW_DESCRIPTOR = true };
#else
enum { ROBUST_HEAD_OFFSET = 0xe0, TLS_IS_BELOW_DESCRIPTOR = false };
#endif

/* At least the size of a descriptor, and the spare static TLS that dlopen may use. */
enum { DESCRIPTOR_SIZE = 2560, TLS_SURPLUS = 2048 };

enum { MAIN_STACK_REACH = 64 << 20 };

struct mapped_range {
    uintptr_t start, end;
    struct mapped_range *next;
};

static struct mapped_range *mappings, *spare;

static void add_range(void *arg)
{
    struct mapped_range *range = spare ? spare : arena_alloc(sizeof *range);
    if (!range)
        return;
    spare = range->next;
    *range = *(const struct mapped_range *)arg;
    range->next = mappings;
    mappings = range;
}

static void remove_range(void *arg)
{
    const struct mapped_range *gone = arg;
    struct mapped_range rest = {0};
    bool is_done = false;
    for (struct mapped_range **link = &mappings, *range; !is_done && (range = *link);) {
        is_done = range->start <= gone->start && range->end >= gone->end;
        if (range->start < gone->start && range->end > gone->end)
            rest = (struct mapped_range){.start = gone->end, .end = range->end};
        if (range->start < gone->start && range->end > gone->start)
            range->end = gone->start;
        else if (range->start >= gone->start && range->start < gone->end)
            range->start = gone->end;
        if (range->start < range->end) {
            link = &range->next;
            continue;
        }
        *link = range->next;
        range->next = spare;
        spare = range;
    }
    if (rest.end)
        add_range(&rest);
}

static struct mapped_range whole_pages(const void *start, size_t size)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    return (struct mapped_range){.start = (uintptr_t)start,
                                 .end = ((uintptr_t)start + size + page - 1) & -page};
}

void roots_add_mapping(const void *start, size_t size)
{
    struct mapped_range range = whole_pages(start, size);
    lock_run(add_range, &range);
}

void roots_remove_mapping(const void *start, size_t size)
{
    struct mapped_range range = whole_pages(start, size);
    lock_run(remove_range, &range);
}

static const struct link_map *module_at(uintptr_t address)
{
    struct mapping mapping;
    return modules_find_mapping(address, &mapping) ? mapping.map : NULL;
}

/* Returns at least the size of a thread's static TLS. */
static size_t visit_modules(const struct link_map *libc, const struct link_map *allocator,
                            root_visitor *visit)
{
    const struct link_map *shim = module_at((uintptr_t)visit_modules);
    size_t tls_size = TLS_SURPLUS;
    modules_scan();
    for (const struct module *module = modules_first(); module; module = module->next) {
        size_t count = 0;
        const Elf64_Phdr *segments = module->map ? modules_program_headers(module->map, &count) : NULL;
        for (size_t i = 0; i < count; i++) {
            const uintptr_t start = module->bias + segments[i].p_vaddr;
            if (segments[i].p_type == PT_TLS)
                tls_size += segments[i].p_memsz + segments[i].p_align;
            if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_W && module->map != shim &&
                module->map != allocator)
                visit(start, start + segments[i].p_memsz, module->map == libc);
        }
    }
    return tls_size;
}

/* The frames of exit and of the shim lie over those of functions that have returned, and have gaps in which
 * their pointers survive. So the live stack starts at the caller of exit. This visits that frame's registers,
 * and returns its stack pointer. */
static NOINLINE uintptr_t visit_registers(const struct link_map *libc, root_visitor *visit)
{
    static struct walk walk;
    cpu_capture(&walk.captured);
    walk_from_registers(&walk, WALK_DEPTH_LIMIT);
    /* A coroutine's stack, whose outermost frame is libc's, or a signal stack may be an array in the main
     * one. Live frames then lie below it as well, and 0 is returned. */
    bool has_switched = walk.frame_count > 0 && walk.found[walk.frame_count - 1]->module &&
                        walk.found[walk.frame_count - 1]->module->map == libc;
    for (size_t i = 0; i < walk.frame_count; i++)
        has_switched |= walk.found[i]->rule.is_signal_frame;
    size_t depth = 0;
    while (
        depth + 1 < walk.frame_count &&
        (walk.found[depth]->in_shim || (walk.found[depth]->module && walk.found[depth]->module->map == libc)))
        depth++;
    walk_from_registers(&walk, depth);
    for (unsigned number = 0; number < REGISTERS; number++) {
        const uintptr_t *value = &walk.registers.at[number];
        const uintptr_t place = walk.registers.unread >> number & 1 ? *value : (uintptr_t)value;
        if (walk.registers.known >> number & 1)
            visit(place, place + sizeof place, false);
    }
    const uintptr_t live = walk.registers.at[REGISTER_SP];
    return has_switched && (uintptr_t)__libc_stack_end - live < MAIN_STACK_REACH ? 0 : live;
}

/* `live` is the stack pointer of the calling thread, and 0 for another. That may be running, and its
 * registers cannot be read, so all of its stack is visited: the dead part has copies of them. */
static bool visit_thread(uintptr_t descriptor, bool is_main, uintptr_t live, size_t tls_size,
                         root_visitor *visit)
{
    const uintptr_t end = descriptor + DESCRIPTOR_SIZE;
    visit(descriptor - (TLS_IS_BELOW_DESCRIPTOR ? tls_size : 0),
          end + (TLS_IS_BELOW_DESCRIPTOR ? 0 : tls_size), false);
    struct address_range stack;
    if (!address_space_find(descriptor, &stack))
        return false;
    /* The only thread of a forked child has the process's id, whichever stack it is on. */
    if (is_main && !(stack.start <= live && live < descriptor)) {
        if (!address_space_find((uintptr_t)__libc_stack_end, &stack))
            return false;
    } else {
        stack.end = descriptor;
    }
    visit(stack.start <= live && live < stack.end ? live : stack.start, stack.end, false);
    return true;
}

static bool visit_other_thread(const char *name, size_t tls_size, root_visitor *visit, bool *found_any)
{
    long tid = 0;
    for (; *name >= '0' && *name <= '9'; name++)
        tid = tid * 10 + (*name - '0');
    if (tid == 0 || tid == SYS(gettid))
        return true;
    uintptr_t head = 0, head_size;
    *found_any = true;
    long result;
    /* Without a list, the thread has yet to start, which is waited for, or else it has ended. */
    for (size_t tries = 0;
         (result = SYS(get_robust_list, tid, &head, &head_size)) == 0 && !head && tries < 100; tries++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    if (result == -ESRCH || (result == 0 && !head))
        return true;
    return result == 0 && (visit_thread(head - ROBUST_HEAD_OFFSET, tid == SYS(getpid), 0, tls_size, visit) ||
                           SYS(tgkill, SYS(getpid), tid, 0) == -ESRCH);
}

static bool visit_other_threads(size_t tls_size, root_visitor *visit, bool *found_any)
{
    const long fd = SYS(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    _Alignas(struct dirent64) char entries[4096];
    bool found_all = true;
    long length;
    while ((length = SYS(getdents64, fd, entries, sizeof entries)) > 0)
        for (const char *at = entries; at < entries + length; at += ((const struct dirent64 *)at)->d_reclen)
            found_all &=
                visit_other_thread(((const struct dirent64 *)at)->d_name, tls_size, visit, found_any);
    SYS(close, fd);
    return found_all && length == 0;
}

bool roots_each(const struct link_map *allocator, root_visitor *visit, bool *has_other_threads)
{
    const struct link_map *libc = module_at((uintptr_t)gnu_get_libc_version);
    const size_t tls_size = visit_modules(libc, allocator, visit);
    for (const struct mapped_range *range = mappings; range; range = range->next)
        visit(range->start, range->end, false);

    /* libc's own lists pass through memory of the shim: that of open streams, and the environment. */
    const char *private_end, *private_start = private_extent(&private_end);
    visit((uintptr_t)private_start, (uintptr_t)private_end, false);
    size_t variables = 0;
    while (environ && environ[variables])
        variables++;
    visit((uintptr_t)environ, (uintptr_t)environ + variables * sizeof *environ, false);

    return visit_thread((uintptr_t)pthread_self(), SYS(gettid) == SYS(getpid), visit_registers(libc, visit),
                        tls_size, visit) &&
           visit_other_threads(tls_size, visit, has_other_threads);
}
