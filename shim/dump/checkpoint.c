/* Writes the windows that have changed, the process's own window, and the checkpoint record. */
#include "dump/checkpoint.h"

#include "dump/history.h"
#include "dump/image.h"
#include "dump/json.h"
#include "dump/stacks.h"
#include "runtime/config.h"
#include "runtime/lock.h"
#include "runtime/modules.h"
#include "waste/leaks.h"
#include "windows/one_thread.h"
#include "windows/process.h"

static bool ended;
static uint64_t checkpoints;
static const struct module *last_module;

static void write_modules(void)
{
    modules_scan();
    for (const struct module *module = last_module ? last_module->next : modules_first(); module;
         module = module->next) {
        json_begin("module");
        json_number("id", module->id);
        json_text("path", module->path);
        json_text("buildId", module->build_id);
        json_end();
        last_module = module;
    }
}

static void write_row(pid_t tid, const char *name, uint64_t threads, struct counts counts)
{
    json_open(NULL, '[');
    json_number(NULL, (uint64_t)tid);
    json_text(NULL, name);
    json_number(NULL, threads);
    json_number(NULL, counts.allocs);
    json_number(NULL, counts.bytes);
    json_number(NULL, counts.frees);
    json_signed(NULL, counts_net(counts));
    json_close(']');
}

static void write_live_row(struct thread *thread, struct counts counts)
{
    threads_read_name(thread, checkpoints);
    write_row(thread->tid, thread->name, 1, counts);
}

/* Writes the rows, and returns their sum: threads run on, so a second look could give other totals. */
static struct totals write_threads(const struct window *window, bool at_end)
{
    struct totals totals = window->base;
    json_open("threads", '[');
    for (const struct exited_thread *row = window->exited; row; row = row->next)
        write_row(row->tid, row->name, row->threads, row->counts);
    for (const struct window_part *part = window->parts; part; part = part->next) {
        struct totals share = window_part_read(part);
        if (at_end && window_part_ends_with_process(part))
            share = totals_sum(one_thread_so_far(part), &share);
        totals = totals_sum(totals, &share);
        if (share.entries > 0 || counts_any(share.counts))
            write_live_row(part->thread, share.counts);
    }
    for (struct thread *thread = threads_first(); thread && window == &window_of_process;
         thread = thread->next) {
        const struct counts part = threads_counts(thread);
        totals.counts = counts_sum(totals.counts, part);
        if (counts_any(part))
            write_live_row(thread, part);
    }
    json_close(']');
    return totals;
}

static void write_totals(const struct totals *totals)
{
    json_number("ops", totals->ops);
    json_number("allocs", totals->counts.allocs);
    json_number("bytes", totals->counts.bytes);
    json_number("frees", totals->counts.frees);
    json_number("reallocs", totals->counts.reallocs);
    json_number("failed", totals->counts.failed);
    json_signed("netBytes", counts_net(totals->counts));
    if (totals->peak == PEAK_UNKNOWN)
        json_null("peakBytes");
    else
        json_signed("peakBytes", totals->peak);
    json_number("mappedBytes", totals->counts.mapped);
    json_number("ns", totals->ns);
    if (totals->probed) {
        json_number("coldAllocs", totals->cold_allocs);
        json_number("coldBytes", totals->cold_bytes);
    }
}

static void write_window(const struct window *window, const char *misuse, bool at_end)
{
    static const char *const scopes[] = {"thread", "thread", "all", "process"};
    const bool is_process = window == &window_of_process;
    json_begin("window");
    json_number("id", window->id);
    if (!is_process)
        json_text_part("name", window->name, window->length);
    json_text("scope", scopes[window->scope]);
    if (misuse)
        json_text("misuse", misuse);
    struct totals totals = write_threads(window, at_end);
    if (is_process) {
        totals.ops = 1;
        totals.ns = clock_ns() - image.began_ns;
        totals.peak = process_totals().peak;
    }
    write_totals(&totals);
    json_end();
    if (totals.peak != PEAK_UNKNOWN)
        history_write(window);
}

static bool is_closed_by_end(const struct window *window)
{
    for (const struct window_part *part = window->parts; part; part = part->next)
        if (window_part_ends_with_process(part))
            return true;
    return false;
}

/* An exec can fail, and the process then goes on. So a problem that exists only at the end is not remembered,
 * and the next checkpoint writes its window again. */
static void mark_unfinished_windows(void)
{
    for (struct window *window = windows_first(); window; window = window->next)
        if (window_misuse_at_end(window) || is_closed_by_end(window))
            window_mark_changed(window);
}

static void write_windows(bool at_end)
{
    if (at_end)
        mark_unfinished_windows();
    for (const struct window *window; (window = windows_take_changed());) {
        const char *misuse = LOAD_ACQUIRE(window->misuse);
        write_window(window, misuse || !at_end ? misuse : window_misuse_at_end(window), at_end);
    }
    if (at_end) {
        mark_unfinished_windows();
        write_window(&window_of_process, LOAD_ACQUIRE(window_of_process.misuse), at_end);
    }
}

static void write_checkpoint(struct ending ending)
{
    checkpoints++;
    image_write_faults();
    write_modules();
    write_windows(ending.kind != END_NOT_YET);
    if (config.stacks != STACKS_OFF)
        stacks_write();
    json_begin("seal");
    if (ending.kind == END_EXIT)
        json_number("exit", (uint64_t)ending.number & 0xff);
    else if (ending.kind == END_SIGNAL)
        json_number("signal", (uint64_t)ending.number);
    else if (ending.kind == END_EXEC)
        json_text("exec", base_name(ending.target));
    if (leaks_were_checked())
        json_bool("leaksChecked", true);
    json_end();
    image_write_faults();
}

static void write_ending(void *ending)
{
    ended = ((const struct ending *)ending)->kind != END_NOT_YET;
    write_checkpoint(*(const struct ending *)ending);
}

void checkpoint_end(struct ending ending)
{
    lock_run(write_ending, &ending);
}

void checkpoint_cancel_end(void)
{
    checkpoint_end((struct ending){.kind = END_NOT_YET});
}

static void write_unless_ended(void *unused)
{
    (void)unused;
    if (!ended)
        write_checkpoint((struct ending){.kind = END_NOT_YET});
}

void checkpoint_flush(void)
{
    lock_run(write_unless_ended, NULL);
}

void checkpoint_reset(void)
{
    ended = false;
    last_module = NULL;
    stacks_reset();
}
