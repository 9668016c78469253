#include "stacks/gate.h"

#include "base/fault.h"
#include "base/here.h"
#include "base/lock.h"

#include <time.h>

enum { FORK_PATIENCE_MS = 200 };

static unsigned forks_under_way, jobs_under_way;

struct turn {
    void (*job)(void *);
    void *arg;
    bool patient, taken;
};

static void take_turn(void *arg)
{
    struct turn *turn = arg;
    turn->taken = !turn->patient || OBSERVE(forks_under_way) == 0;
    if (turn->taken) {
        PUBLISH(jobs_under_way, jobs_under_way + 1);
        turn->job(turn->arg);
        PUBLISH(jobs_under_way, jobs_under_way - 1);
    }
}

void gate_run(void (*job)(void *), void *arg)
{
    /* The wait is bounded, because the fork may itself be waiting for a lock that this thread holds. */
    struct turn turn = {job, arg, .patient = !here.locked && !here.forking};
    for (unsigned waited = 0;; waited++) {
        turn.patient &= waited < FORK_PATIENCE_MS;
        lock_run(take_turn, &turn);
        if (turn.taken)
            return;
        SYS(nanosleep, (&(struct timespec){.tv_nsec = 1000000}), NULL);
    }
}

static void announce_fork(void *unused)
{
    (void)unused;
    __atomic_add_fetch(&forks_under_way, 1, __ATOMIC_RELAXED);
}

void gate_before_fork(void)
{
    here.forking = true;
    lock_run(announce_fork, NULL);
}

void gate_after_fork(void)
{
    here.forking = false;
    __atomic_sub_fetch(&forks_under_way, 1, __ATOMIC_RELEASE);
}

bool gate_reset(void)
{
    here.forking = false;
    forks_under_way = 0;
    if (jobs_under_way > 0)
        fault_set(FAULT_NO_STACKS, "the process was forked while another thread was in libunwind");
    return jobs_under_way == 0;
}
