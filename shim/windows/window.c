/* Keeps the list of windows, their parts, and which of them a checkpoint has yet to write. */
#include "windows/window.h"

#include "base/memory.h"

#include <string.h>

static const char open_at_end[] = "still open when its thread or process ended";
static const char never_resumed[] = "a pause was never resumed";

struct registry {
    struct table by_name;
    const struct registry *inherited;
};

struct window window_of_process = {.scope = SCOPE_PROCESS};

static struct {
    struct registry registry;
    struct table parts; /* by window and thread */
    struct window *first, *last;
    struct window *changed, *taken;
    uint32_t count;
    uint64_t exit_count;
} windows;

struct name name_of(const char *text)
{
    struct name name = {.text = text};
    if (!text || !*text)
        name = (struct name){.text = "(no name)", .misuse = "its name is null or empty"};
    name.length = strnlen(name.text, WINDOW_NAME_LIMIT);
    if (name.text[name.length])
        name.misuse = "its name is longer than 4096 bytes";
    name.hash = hash_bytes(0, name.text, name.length);
    return name;
}

bool window_is(const struct window *window, const struct name *name)
{
    return window->length == name->length && memcmp(window->name, name->text, name->length) == 0;
}

/* The table's key is the hash and a counter, which resolves collisions. `*key` is left at the first unused
 * counter. */
static struct window *look_up(const struct registry *registry, const struct name *name, uintptr_t *key)
{
    struct window *window;
    for (*key = 1; (window = table_find(&registry->by_name, name->hash, *key)); ++*key)
        if (window_is(window, name))
            break;
    return window;
}

struct window *window_find(const struct name *name)
{
    uintptr_t key;
    return look_up(&windows.registry, name, &key);
}

static struct window *create(const struct name *name)
{
    struct window *window = arena_alloc(sizeof *window);
    const char *copy = arena_copy(name->text, name->length);
    if (!window || !copy)
        return NULL;
    *window = (struct window){.name = copy,
                              .length = name->length,
                              .id = ++windows.count,
                              .target = {window, .best = &window->best_history}};
    *(windows.last ? &windows.last->next : &windows.first) = window;
    windows.last = window;
    if (strncmp(copy, "process:", strlen("process:")) == 0)
        window_misuse(window, "names that start with process: are reserved");
    return window;
}

struct window *window_obtain(const struct name *name, enum scope scope)
{
    uintptr_t key;
    struct window *window = look_up(&windows.registry, name, &key);
    if (!window &&
        !((window = create(name)) && table_put(&windows.registry.by_name, name->hash, key, window)))
        return NULL;
    if (name->misuse)
        window_misuse(window, name->misuse);
    if (window->scope == SCOPE_UNDECIDED)
        window->scope = scope;
    else if (scope != SCOPE_UNDECIDED && scope != window->scope)
        window_misuse(window, "begun both for one thread and for all threads");
    return window;
}

struct window *window_create_unlisted(const char *name)
{
    struct window *window = create(&(struct name){name, .length = strlen(name)});
    if (window) {
        window->scope = SCOPE_ALL;
        window->ends_with_process = true;
    }
    return window;
}

struct window_part *window_obtain_part(struct window *window, struct thread *thread)
{
    struct window_part *part = table_find(&windows.parts, (uintptr_t)window, (uintptr_t)thread);
    if (!part) {
        part = arena_alloc(sizeof *part);
        if (!part || !table_put(&windows.parts, (uintptr_t)window, (uintptr_t)thread, part))
            return NULL;
        *part = (struct window_part){.window = window, .thread = thread, .next = window->parts};
        STORE_RELEASE(window->parts, part);
    }
    if (!part->used) {
        part->used = true;
        part->target = &window->target;
        part->next_used = thread->used;
        thread->used = part;
    }
    return part;
}

struct window *windows_first(void)
{
    return windows.first;
}

void window_mark_changed(struct window *window)
{
    /* Pairs with windows_take_changed: either the checkpoint sees the new figures, or this sees its cleared
     * flag.
     */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (LIKELY(LOAD_ACQUIRE(window->changed)) ||
        __atomic_exchange_n(&window->changed, true, __ATOMIC_ACQ_REL))
        return;
    window->next_changed = LOAD_ACQUIRE(windows.changed);
    while (!__atomic_compare_exchange_n(&windows.changed, &window->next_changed, window, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

struct window *windows_take_changed(void)
{
    /* One batch for each checkpoint, oldest first, so that busy threads cannot keep a checkpoint going. */
    static struct window end_of_batch;
    if (!windows.taken) {
        windows.taken = &end_of_batch;
        struct window *window = __atomic_exchange_n(&windows.changed, NULL, __ATOMIC_ACQUIRE);
        while (window) {
            struct window *older = window->next_changed;
            window->next_changed = windows.taken;
            windows.taken = window;
            window = older;
        }
    }
    struct window *window = windows.taken;
    windows.taken = window->next_changed;
    if (window == &end_of_batch)
        return NULL;
    __atomic_store_n(&window->changed, false, __ATOMIC_SEQ_CST);
    return window;
}

void window_misuse(struct window *window, const char *misuse)
{
    if (!LOAD_ACQUIRE(window->misuse))
        STORE_RELEASE(window->misuse, misuse);
    if (window != &window_of_process)
        window_mark_changed(window);
}

struct totals window_part_read(const struct window_part *part)
{
    for (;;) {
        const uint32_t version = LOAD_ACQUIRE(part->version);
        const struct totals totals = part->versions[version % 2];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (LOAD_ACQUIRE(part->version) == version)
            return totals;
    }
}

struct totals window_totals(const struct window *window)
{
    struct totals totals = window->base;
    for (const struct window_part *part = window->parts; part; part = part->next) {
        const struct totals share = window_part_read(part);
        totals = totals_sum(totals, &share);
    }
    return totals;
}

static const char *window_part_misuse_at_end(const struct window_part *part)
{
    if (LOAD_ACQUIRE(part->depth) > 0 && !part->window->ends_with_process)
        return open_at_end;
    const struct thread *thread = part->thread;
    return thread->pauses > 0 && part->ended_in_pause == thread->pause_serial ? never_resumed : NULL;
}

const char *window_misuse_at_end(const struct window *window)
{
    const char *misuse = window->entry && !window->ends_with_process ? open_at_end : NULL;
    for (const struct window_part *part = window->parts; part && !misuse; part = part->next)
        misuse = window_part_misuse_at_end(part);
    return misuse;
}

static void add_exited_thread(struct window *window, const struct thread *thread, const struct totals *totals)
{
    window->base = totals_sum(window->base, totals);
    const bool own_row = windows.exit_count <= EXITED_ROW_LIMIT;
    struct exited_thread *row = window->exited;
    if (own_row || !row || row->tid) {
        if (!(row = arena_alloc(sizeof *row)))
            return;
        if (own_row) {
            row->tid = thread->tid;
            memcpy(row->name, thread->name, sizeof row->name);
        }
        row->next = window->exited;
        window->exited = row;
    }
    row->threads++;
    row->counts = counts_sum(row->counts, totals->counts);
}

void windows_retire(struct thread *thread)
{
    windows.exit_count++;
    heap_log_retire(thread);
    for (struct window_part *part = thread->used, *next; part; part = next) {
        const char *misuse = window_part_misuse_at_end(part);
        if (misuse)
            window_misuse(part->window, misuse);
        const struct totals totals = window_part_read(part);
        add_exited_thread(part->window, thread, &totals);
        next = part->next_used;
        *part = (struct window_part){.window = part->window, .thread = thread, .next = part->next};
    }
    const struct totals whole = {.counts = threads_counts(thread)};
    add_exited_thread(&window_of_process, thread, &whole);
}

void windows_reset(void)
{
    struct registry *inherited = arena_alloc(sizeof *inherited);
    if (inherited)
        *inherited = windows.registry;
    memset(&windows, 0, sizeof windows);
    windows.registry.inherited = inherited;
    window_of_process = (struct window){.scope = SCOPE_PROCESS};
}

bool window_was_inherited(const struct name *name)
{
    for (const struct registry *old = windows.registry.inherited; old; old = old->inherited) {
        uintptr_t key;
        const struct window *window = look_up(old, name, &key);
        if (window && window_misuse_at_end(window) == open_at_end)
            return true;
    }
    return false;
}
