/* Keeps the state of the running test, and opens and closes its window. */
#include "suites/test.h"

#include "base/memory.h"
#include "dump/image.h"
#include "process/startup.h"
#include "process/test_role.h"
#include "runtime/lock.h"
#include "suites/alone.h"
#include "suites/outside.h"
#include "suites/records.h"
#include "windows/all_threads.h"

#include <string.h>

static struct {
    struct test *test; /* the latest, or NULL */
    struct test of_framework;
    pid_t pid;               /* of the process that started it */
    uint64_t after, history; /* hashes of the names of the tests before it, and of those and its own */
    uint32_t depth;
    bool is_running, is_descendant;
} current;

struct request {
    void (*job)(struct request *request);
    struct thread *thread;
    struct test *test;
    const char *name, *group;
    uint64_t ops;
    enum test_state state;
    bool is_done;
};

/* A child of a raw clone runs no fork handlers, and so knows that it is one only by its pid. */
static void run_job(void *arg)
{
    struct request *request = arg;
    if (current.is_descendant || (current.test && current.pid != image.pid))
        return;
    request->job(request);
    const bool is_between_tests = !current.is_running && current.depth == 0;
    if (is_between_tests)
        outside_open(request->thread);
    test_role_pass_on(is_between_tests && test_role == TEST_ROLE_EXECUTABLE ? ROLE_SEARCH : ROLE_NONE);
}

static bool submit(struct request request)
{
    request.thread = current_thread();
    lock_run(run_job, &request);
    outside_update_thread();
    return request.is_done;
}

static void enter(struct request *request)
{
    if (!current.test)
        return;
    outside_close(request->thread);
    current.depth++;
    current.test->was_entered = true;
    if (current.test->window)
        all_threads_begin(current.test->window, request->thread);
}

static void leave(struct request *request)
{
    if (current.depth == 0)
        return;
    current.depth--;
    struct window *window = current.test->window;
    if (window && window->entry)
        all_threads_end(window, request->thread, request->ops);
}

static void finish(struct request *request)
{
    struct test *test = current.test;
    while (current.depth > 0)
        leave(&(struct request){.thread = request->thread, .ops = 1});
    const bool has_passed = request->state == TEST_PASSED || request->state == TEST_RETURNED;
    const enum test_state state = test && has_passed && !test->was_entered ? TEST_UNSEEN : request->state;
    /* A test function is recorded once, and again if a later call is abandoned. */
    const bool is_news =
        test && state != test->state && (test == &current.of_framework || test->state != TEST_ABANDONED);
    if (is_news && test->window)
        records_write_outcome(test->window, test->state = state);
    current.is_running = false;
}

static void add_to_history(const char *window)
{
    const char *name = strchr(window, '/');
    current.history = hash_bytes(current.after, name, strlen(name));
}

static void start(struct request *request)
{
    struct test *test = request->test;
    if (current.is_running && test != &current.of_framework)
        return;
    /* A framework does not finish a test whose set-up made it skip the rest. */
    if (current.is_running)
        finish(&(struct request){.thread = request->thread, .state = TEST_SKIPPED});
    outside_close(request->thread);
    current.test = test;
    current.pid = image.pid;
    current.is_running = request->is_done = true;
    if (test != &current.of_framework && test->pid == image.pid)
        return;
    const char *name = records_window_name(request->name);
    const bool is_wanted = alone_is_wanted(name);
    *test = (struct test){is_wanted ? window_create_unlisted(name) : NULL, .pid = image.pid};
    current.after = current.history;
    if (is_wanted || test_role != TEST_ROLE_ALONE)
        add_to_history(name);
    if (test->window)
        records_write_running(test->window, request->group, current.after);
}

static void give_name(struct request *request)
{
    const char *name = records_window_name(request->name);
    struct window *window = current.is_running ? current.test->window : NULL;
    if (window && strcmp(window->name, name) == 0)
        return;
    const char *copy = window && alone_is_wanted(name) ? arena_copy(name, strlen(name)) : NULL;
    if (copy) {
        window->name = copy;
        window->length = strlen(copy);
        add_to_history(copy);
        records_write_running(window, request->group, current.after);
        return;
    }
    if (current.is_running)
        current.history = current.after;
    start(request);
}

static void announce(struct request *request)
{
    if (test_role == TEST_ROLE_EXECUTABLE)
        records_write_test_count(request->ops);
}

void test_announce(uint64_t count)
{
    submit((struct request){announce, .ops = count});
}

void test_start(const char *name, const char *group)
{
    submit((struct request){start, .test = &current.of_framework, .name = name, .group = group});
}

bool test_start_function(struct test *test, const char *name)
{
    return submit((struct request){start, .test = test, .name = name});
}

void test_name(const char *name, const char *group)
{
    submit((struct request){give_name, .test = &current.of_framework, .name = name, .group = group});
}

void test_enter(void)
{
    submit((struct request){.job = enter});
}

void test_leave(uint64_t ops)
{
    submit((struct request){leave, .ops = ops});
}

void test_finish(enum test_state state)
{
    submit((struct request){finish, .state = state});
}

bool test_is_running(void)
{
    return current.is_running;
}

bool test_is_entered(void)
{
    return current.depth > 0 || current.is_descendant;
}

bool test_is_skipped(void)
{
    return alone_skips_others() && !current.is_descendant && current.test && !current.test->window;
}

void test_become_descendant(void)
{
    current.is_descendant = true;
}

bool test_reset(void)
{
    current.is_descendant |= current.depth > 0;
    current.test = NULL;
    current.depth = 0;
    current.is_running = false;
    return current.is_descendant;
}
