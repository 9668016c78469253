/* Uses ptrace, as LeakSanitizer does, because a signal can be blocked and would interrupt the threads' system
 * calls. A thread cannot trace its own process, so a helper process does, and its exit resumes them all. */
#include "waste/other_threads.h"

#include "base/memory.h"
#include "base/seccomp.h"
#include "runtime/next.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { HELPER_STACK_SIZE = 256 << 10, POLL_NS = 50000, MOST_POLLS = 20000 };

static struct {
    long pid, tid; /* of the caller */
    long tasks;    /* a descriptor of its /proc/self/task */
    void (*job)(void *);
    void *arg;
    bool is_alone, has_found_more, is_done;
    struct cpu_thread thread; /* the one that was read last */
} stop;

/* A thread is listed for a while after it has ended, and the main thread until the process does. */
static bool has_ended(long tid)
{
    char byte = 0;
    const struct iovec range = {&byte, 1};
    return SYS(process_vm_readv, tid, &range, 1, &range, 1) == -ESRCH;
}

/* Visits the other threads that have not ended. Returns false if a visit did, or the list cannot be read. */
static bool each_tid(bool (*visit)(long tid, void *), void *arg)
{
    _Alignas(struct dirent64) char entries[4096];
    long length = SYS(lseek, stop.tasks, 0, SEEK_SET);
    while (length >= 0 && (length = SYS(getdents64, stop.tasks, entries, sizeof entries)) > 0)
        for (const char *at = entries; at < entries + length; at += ((const struct dirent64 *)at)->d_reclen) {
            long tid = 0;
            for (const char *digit = ((const struct dirent64 *)at)->d_name; *digit > '.'; digit++)
                tid = tid * 10 + (*digit - '0');
            if (tid != 0 && tid != stop.tid && !has_ended(tid) && !visit(tid, arg))
                return false;
        }
    return length == 0;
}

/* The ids in the list mean something else if /proc, or the helper, is in another PID namespace. */
static bool has_callers_ids(void)
{
    char name[24] = "";
    text_append_number(name, sizeof name, (uint64_t)stop.tid, 10, 1);
    return SYS(faccessat, stop.tasks, name, F_OK) != -ENOENT && !has_ended(stop.tid);
}

/* The folder has two links, and one more for each thread. */
static bool lists_one_thread(void)
{
    struct stat status;
    return SYS(fstat, stop.tasks, &status) == 0 && status.st_nlink == 3;
}

static bool is_absent(long tid, void *unused)
{
    (void)tid, (void)unused;
    return false;
}

/* Seizing fails for a thread that is seized already, and one that may not be traced is never read. This does
 * not use waitpid, which would discard a signal that the thread was about to take. */
static bool interrupt_unless_stopped(long tid, void *unused)
{
    (void)unused;
    if (cpu_read_thread(tid, &stop.thread))
        return true;
    stop.has_found_more = true;
    SYS(ptrace, PTRACE_SEIZE, tid);
    return SYS(ptrace, PTRACE_INTERRUPT, tid) == 0 || has_ended(tid);
}

/* A thread may start another before it stops, and one that waits in vfork does not stop. */
static int run_helper(void *unused)
{
    (void)unused;
    /* A process that is killed cannot be waited for while its threads are traced. */
    SYS(prctl, PR_SET_PDEATHSIG, SIGKILL);
    SYS(prlimit64, 0, RLIMIT_CORE, &(struct rlimit){0}, NULL);
    for (size_t polls = 0; polls < MOST_POLLS && !stop.is_done; polls++) {
        stop.has_found_more = false;
        if (!has_callers_ids() || !each_tid(interrupt_unless_stopped, NULL))
            break;
        if (stop.has_found_more) {
            SYS(nanosleep, &(struct timespec){.tv_nsec = POLL_NS}, NULL);
            continue;
        }
        stop.job(stop.arg);
        stop.is_done = true;
    }
    return 0;
}

/* The helper sends no SIGCHLD, and the program's own calls of wait do not see it. */
static void run_in_helper(void)
{
    const int flags = CLONE_VM | CLONE_VFORK | CLONE_FS | CLONE_FILES | CLONE_UNTRACED;
    char *stack = pages_map(HELPER_STACK_SIZE);
    if (!stack)
        return;
    /* Under Yama, this lets the process's own descendants trace it. */
    SYS(prctl, PR_SET_PTRACER, stop.pid);
    if (seccomp_allows(SYS_clone, (const long[SECCOMP_ARGUMENTS]){flags}) &&
        seccomp_allows(SYS_exit, (const long[SECCOMP_ARGUMENTS]){0})) {
        const int helper = next.clone(run_helper, stack + HELPER_STACK_SIZE, flags, NULL);
        if (helper > 0)
            SYS(wait4, helper, NULL, __WCLONE);
    }
    pages_unmap(stack, HELPER_STACK_SIZE);
}

bool other_threads_stop_for(void (*job)(void *), void *arg)
{
    stop.pid = SYS(getpid);
    stop.tid = SYS(gettid);
    stop.tasks = SYS(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    stop.job = job;
    stop.arg = arg;
    if (stop.tasks < 0)
        return false;
    stop.is_done = stop.is_alone = lists_one_thread() || (has_callers_ids() && each_tid(is_absent, NULL));
    if (stop.is_alone)
        job(arg);
    else
        run_in_helper();
    SYS(close, stop.tasks);
    return stop.is_done;
}

struct visit {
    bool (*function)(const struct cpu_thread *, bool, void *);
    void *arg;
};

static bool visit_stopped(long tid, void *arg)
{
    const struct visit *visit = arg;
    return cpu_read_thread(tid, &stop.thread) && visit->function(&stop.thread, tid == stop.pid, visit->arg);
}

bool other_threads_each(bool (*visit)(const struct cpu_thread *thread, bool is_main, void *arg), void *arg)
{
    return stop.is_alone || each_tid(visit_stopped, &(struct visit){visit, arg});
}
