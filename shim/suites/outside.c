/* Opens and closes the executable's own window. */
#include "suites/outside.h"

#include "process/startup.h"
#include "runtime/lock.h"
#include "suites/bookkeeping.h"
#include "suites/records.h"
#include "windows/all_threads.h"

static struct window *window;
static struct counts before_group;

struct request {
    struct thread *thread;
    bool is_in_test, since_start;
};

static void start(void *arg)
{
    const struct request *request = arg;
    if (!(window = window_create_unlisted(records_window_name(NULL))))
        return;
    records_write_outside(window, request->is_in_test);
    all_threads_begin(window, request->thread);
    if (request->since_start)
        all_threads_backdate(window);
}

void outside_start(bool is_in_test, bool since_start)
{
    lock_run(start, &(struct request){current_thread(), is_in_test, since_start});
    outside_update_thread();
}

void outside_open(struct thread *caller)
{
    if (window && !window->entry)
        all_threads_begin(window, caller);
}

void outside_close(struct thread *caller)
{
    if (window && window->entry)
        all_threads_end(window, caller, 1);
}

void outside_end(struct thread *caller)
{
    outside_close(caller);
    window = NULL;
}

/* `name` is NULL at the start of the group. */
static void mark_group(void *name)
{
    if (!window || !window->entry)
        return;
    const struct counts now =
        counts_sum(window_totals(window).counts, all_threads_so_far(window, tls.thread).counts);
    if (name)
        records_write_group(name, counts_since(now, before_group));
    before_group = now;
}

void outside_begin_group(void)
{
    lock_run(mark_group, NULL);
}

void outside_end_group(const char *name)
{
    lock_run(mark_group, (void *)(name ? name : ""));
}

void outside_update_thread(void)
{
    bookkeeping_leave_out_of(window && window->entry ? window : NULL);
}

bool outside_reset(void)
{
    const bool had_window = window;
    window = NULL;
    outside_update_thread();
    return had_window;
}
