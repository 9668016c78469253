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
    struct table tallies; /* by window and thread */
    struct window *first, *last;
    struct window *changed, *taken;
    uint32_t count;
    uint64_t departures;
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

/* Names that share a hash take successive second keys; `*key` is left at the first free one. */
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

static struct window *create(const struct name *name, uintptr_t key)
{
    struct window *window = arena_alloc(sizeof *window);
    const char *copy = arena_copy(name->text, name->length);
    if (!window || !copy)
        return NULL;
    *window = (struct window){
        .name = copy, .length = name->length, .id = ++windows.count, .destination.window = window};
    if (!table_put(&windows.registry.by_name, name->hash, key, window))
        return NULL;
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
    if (!window && !(window = create(name, key)))
        return NULL;
    if (name->misuse)
        window_misuse(window, name->misuse);
    if (window->scope == SCOPE_UNDECIDED)
        window->scope = scope;
    else if (scope != SCOPE_UNDECIDED && scope != window->scope)
        window_misuse(window, "begun both for one thread and for all threads");
    return window;
}

struct tally *window_tally(struct window *window, struct thread *thread)
{
    struct tally *tally = table_find(&windows.tallies, (uintptr_t)window, (uintptr_t)thread);
    if (!tally) {
        tally = arena_alloc(sizeof *tally);
        if (!tally || !table_put(&windows.tallies, (uintptr_t)window, (uintptr_t)thread, tally))
            return NULL;
        *tally = (struct tally){.window = window, .thread = thread, .next = window->tallies};
        PUBLISH(window->tallies, tally);
    }
    if (!tally->used) {
        tally->used = true;
        tally->destination = &window->destination;
        tally->next_used = thread->used;
        thread->used = tally;
    }
    return tally;
}

struct window *windows_first(void)
{
    return windows.first;
}

void window_mark_changed(struct window *window)
{
    /* Pairs with windows_take_changed: either the seal sees the new figures, or this sees its cleared flag.
     */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (LIKELY(OBSERVE(window->changed)) || __atomic_exchange_n(&window->changed, true, __ATOMIC_ACQ_REL))
        return;
    window->next_changed = OBSERVE(windows.changed);
    while (!__atomic_compare_exchange_n(&windows.changed, &window->next_changed, window, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

struct window *windows_take_changed(void)
{
    /* One batch for each seal, oldest first, so that busy threads cannot keep a seal going. */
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
    if (!OBSERVE(window->misuse))
        PUBLISH(window->misuse, misuse);
    if (window != &window_of_process)
        window_mark_changed(window);
}

void tally_add(struct tally *tally, const struct totals *more)
{
    const uint32_t version = tally->version;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    tally->versions[(version + 1) % 2] = totals_sum(tally->versions[version % 2], more);
    PUBLISH(tally->version, version + 1);
    if (tally->thread->pauses > 0)
        tally->ended_in_pause = tally->thread->pause_serial;
    window_mark_changed(tally->window);
}

struct totals tally_read(const struct tally *tally)
{
    for (;;) {
        const uint32_t version = OBSERVE(tally->version);
        const struct totals totals = tally->versions[version % 2];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (OBSERVE(tally->version) == version)
            return totals;
    }
}

struct totals window_totals(const struct window *window)
{
    struct totals totals = window->base;
    for (const struct tally *tally = window->tallies; tally; tally = tally->next) {
        const struct totals part = tally_read(tally);
        totals = totals_sum(totals, &part);
    }
    return totals;
}

static const char *tally_misuse_at_end(const struct tally *tally)
{
    if (OBSERVE(tally->depth) > 0)
        return open_at_end;
    const struct thread *thread = tally->thread;
    return thread->pauses > 0 && tally->ended_in_pause == thread->pause_serial ? never_resumed : NULL;
}

const char *window_misuse_at_end(const struct window *window)
{
    const char *misuse = window->span ? open_at_end : NULL;
    for (const struct tally *tally = window->tallies; tally && !misuse; tally = tally->next)
        misuse = tally_misuse_at_end(tally);
    return misuse;
}

static void depart(struct window *window, const struct thread *thread, const struct totals *totals)
{
    window->base = totals_sum(window->base, totals);
    const bool own_row = windows.departures <= DEPARTED_ROW_LIMIT;
    struct departed *row = window->departed;
    if (own_row || !row || row->tid) {
        if (!(row = arena_alloc(sizeof *row)))
            return;
        if (own_row) {
            row->tid = thread->tid;
            memcpy(row->name, thread->name, sizeof row->name);
        }
        row->next = window->departed;
        window->departed = row;
    }
    row->threads++;
    row->counts = counts_sum(row->counts, totals->counts);
}

void windows_retire(struct thread *thread)
{
    windows.departures++;
    for (struct tally *tally = thread->used, *next; tally; tally = next) {
        const char *misuse = tally_misuse_at_end(tally);
        if (misuse)
            window_misuse(tally->window, misuse);
        const struct totals totals = tally_read(tally);
        depart(tally->window, thread, &totals);
        next = tally->next_used;
        *tally = (struct tally){.window = tally->window, .thread = thread, .next = tally->next};
    }
    const struct totals whole = {.counts = threads_counts(thread)};
    depart(&window_of_process, thread, &whole);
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
