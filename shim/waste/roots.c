/* glibc keeps a thread's descriptor (struct pthread) beside its static thread-local storage. Both are at the
 * top of its stack, except in the main thread. */
#include "waste/roots.h"

#include "base/memory.h"
#include "runtime/address_space.h"
#include "stacks/walk.h"
#include "waste/other_threads.h"
#include "waste/own_mappings.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier): an address in the main stack

/* The offset of the links by which glibc lists its descriptors. */
#ifdef __x86_64__
enum { LIST_OFFSET = 0x2c0, TLS_IS_BELOW_DESCRIPTOR = true };
#else
enum { LIST_OFFSET = 0xc0, TLS_IS_BELOW_DESCRIPTOR = false };
#endif

/* A descriptor's `cancelhandling` gets this bit once its thread has been joined, or has ended detached. */
enum { STATE_OFFSET = LIST_OFFSET + 0x48, STATE_TERMINATED = 0x20 };

/* At least the size of a descriptor, and the spare static TLS that dlopen may use. */
enum { DESCRIPTOR_SIZE = 2560, TLS_SURPLUS = 2048 };

enum { MAIN_STACK_REACH = 64 << 20, SHALLOW_STACK = 64 << 10 };

/* The thread that is exiting. */
static struct cpu_thread caller;
static bool caller_is_main;

static const struct link_map *module_at(uintptr_t address)
{
    struct mapping mapping;
    return modules_find_mapping(address, &mapping) ? mapping.map : NULL;
}

static const struct link_map *libc_module(void)
{
    return module_at((uintptr_t)gnu_get_libc_version);
}

/* What the steps of one visit share. */
struct visit {
    root_visitor *range;
    size_t tls_size; /* at least that of a thread's static TLS */
};

/* A thread may have been stopped in dlclose, after it has unmapped the module. */
static const Elf64_Phdr *segments_of(const struct module *module, size_t *count)
{
    struct mapping mapping;
    const bool is_mapped = module->map && modules_find_mapping((uintptr_t)module->map->l_ld, &mapping) &&
                           address_is_readable(mapping.start);
    *count = 0;
    return is_mapped ? modules_program_headers(module->map, count) : NULL;
}

static size_t static_tls_size(void)
{
    size_t size = TLS_SURPLUS;
    for (const struct module *module = modules_first(); module; module = module->next) {
        size_t count;
        const Elf64_Phdr *segments = segments_of(module, &count);
        for (size_t i = 0; i < count; i++)
            size += segments[i].p_type == PT_TLS ? segments[i].p_memsz + segments[i].p_align : 0;
    }
    return size;
}

static void visit_descriptor(const struct visit *visit, uintptr_t descriptor)
{
    visit->range(descriptor - (TLS_IS_BELOW_DESCRIPTOR ? visit->tls_size : 0),
                 descriptor + DESCRIPTOR_SIZE + (TLS_IS_BELOW_DESCRIPTOR ? 0 : visit->tls_size), false);
}

struct links {
    const struct links *next, *previous;
};

/* Whether two words of any memory start a step along a doubly linked list of descriptors. */
static bool leads_to_descriptor(const struct links *links)
{
    const uintptr_t next = (uintptr_t)links->next;
    return next % sizeof *links == 0 && address_is_readable(next) && links->next->previous == links &&
           address_is_readable(next - LIST_OFFSET + STATE_OFFSET);
}

/* The descriptor of a thread that has ended holds its result until it is joined. No symbol names glibc's
 * lists of descriptors, so this takes every list whose head is in the range for one. */
static void visit_unjoined_threads(const struct visit *visit, uintptr_t start, uintptr_t end)
{
    for (start = (start + sizeof start - 1) & -sizeof start; start + sizeof(struct links) <= end;
         start += sizeof start) {
        const struct links *head = (const struct links *)start;
        for (const struct links *at = head; at->next != head && leads_to_descriptor(at); at = at->next) {
            const uintptr_t descriptor = (uintptr_t)at->next - LIST_OFFSET;
            if (!(*(const int *)(descriptor + STATE_OFFSET) & STATE_TERMINATED))
                visit_descriptor(visit, descriptor);
        }
    }
}

static void visit_modules(const struct visit *visit, const struct link_map *allocator)
{
    const struct link_map *shim = module_at((uintptr_t)visit_modules), *libc = libc_module();
    for (const struct module *module = modules_first(); module; module = module->next) {
        if (module->map == shim || module->map == allocator)
            continue;
        const bool lists_threads =
            module->bias == _r_debug.r_ldbase || text_starts_with(base_name(module->path), "libpthread");
        size_t count;
        const Elf64_Phdr *segments = segments_of(module, &count);
        for (size_t i = 0; i < count; i++) {
            if (segments[i].p_type != PT_LOAD || !(segments[i].p_flags & PF_W))
                continue;
            const uintptr_t start = module->bias + segments[i].p_vaddr, end = start + segments[i].p_memsz;
            visit->range(start, end, module->map == libc);
            if (lists_threads)
                visit_unjoined_threads(visit, start, end);
        }
    }
}

/* The frames of exit and of the shim lie over those of functions that have returned, and have gaps in which
 * their pointers survive. So the live stack and the registers are those of the caller of exit. */
NOINLINE void roots_capture_caller(void)
{
    const struct link_map *libc = libc_module();
    static struct walk walk;
    cpu_capture(&walk.captured);
    walk_from_registers(&walk, WALK_DEPTH_LIMIT);
    /* A coroutine's stack, whose outermost frame is libc's, or a signal stack may be an array in the main
     * one. Live frames then lie below it as well, so all of it is visited. */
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
        const uintptr_t value = walk.registers.known >> number & 1 ? walk.registers.at[number] : 0;
        const bool is_saved = value && walk.registers.unread >> number & 1 && address_is_readable(value);
        caller.registers[number] = is_saved ? *(const uintptr_t *)value : value;
    }
    const uintptr_t live = walk.registers.at[REGISTER_SP];
    caller.size = sizeof walk.registers.at;
    caller.descriptor = (uintptr_t)pthread_self();
    caller.live_stack = has_switched && (uintptr_t)__libc_stack_end - live < MAIN_STACK_REACH ? 0 : live;
    caller_is_main = SYS(gettid) == SYS(getpid);
}

/* The vector that points at a thread's dynamic TLS has entries of two words, and its length two words before
 * it. The loader maps the main thread's for itself, so nothing else leads to the blocks that a forked child
 * has inherited there. */
static void visit_tls_vector(const struct visit *visit, uintptr_t descriptor)
{
#ifdef __x86_64__
    const uintptr_t place = descriptor + sizeof place;
#else
    const uintptr_t place = descriptor + ((uintptr_t)__builtin_thread_pointer() - (uintptr_t)pthread_self());
#endif
    const uintptr_t *vector = *(const uintptr_t *const *)place;
    if (address_is_readable((uintptr_t)(vector - 2)))
        visit->range((uintptr_t)vector, (uintptr_t)(vector + 2 * (vector[-2] + 1)), false);
}

/* If a thread is running on some other stack than its own, all of its own is visited. */
static bool visit_thread(const struct cpu_thread *thread, bool is_main, void *arg)
{
    const struct visit *visit = arg;
    const uintptr_t descriptor = thread->descriptor, live = thread->live_stack;
    visit->range((uintptr_t)thread->registers, (uintptr_t)thread->registers + thread->size, false);
    visit_descriptor(visit, descriptor);
    if (is_main)
        visit_tls_vector(visit, descriptor);
    /* Reading /proc takes longer with each thread, and most stacks are shallow enough to need no bounds. */
    struct address_range stack = {.start = live};
    if ((is_main || descriptor - live > visit->tls_size + SHALLOW_STACK) &&
        !address_space_find(descriptor, &stack))
        return false;
    /* The only thread of a forked child has the process's id, whichever stack it is on. */
    if (is_main && !(stack.start <= live && live < descriptor)) {
        if (!address_space_find((uintptr_t)__libc_stack_end, &stack))
            return false;
    } else {
        stack.end = descriptor;
    }
    visit->range(stack.start <= live && live < stack.end ? live : stack.start, stack.end, false);
    return true;
}

bool roots_each(const struct link_map *allocator, root_visitor *visit_range)
{
    modules_scan();
    struct visit visit = {visit_range, static_tls_size()};
    visit_modules(&visit, allocator);
    size_t count;
    const struct address_range *mappings = own_mappings_list(&count);
    for (size_t i = 0; i < count; i++)
        visit_range(mappings[i].start, mappings[i].end, false);

    /* libc's own lists pass through memory of the shim: that of open streams, and the environment. */
    const char *private_end, *private_start = private_extent(&private_end);
    visit_range((uintptr_t)private_start, (uintptr_t)private_end, false);
    size_t variables = 0;
    while (environ && environ[variables])
        variables++;
    visit_range((uintptr_t)environ, (uintptr_t)environ + variables * sizeof *environ, false);

    return visit_thread(&caller, caller_is_main, &visit) && other_threads_each(visit_thread, &visit);
}
