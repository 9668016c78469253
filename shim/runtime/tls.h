/* The shim's one thread-local. */
#pragma once

#include "base/common.h"

struct counters;
struct thread;

/* Reasons why an allocator call on this thread is not an ordinary event. */
enum mode {
    MODE_PRIVATE = 1,    /* the shim is calling libc: serve it from the private heap */
    MODE_NESTED = 2,     /* the allocator is calling itself: pass it through */
    MODE_FORWARDED = 4,  /* inside another library's operator new: see `forwarded_size` */
    MODE_AFTER_EXIT = 8, /* the dump is already finished: write a checkpoint after each event */
    MODE_POOL = 16,      /* inside a declared pool: what it takes from the heap is a refill */
};

struct tls {
    struct counters *fast; /* where the hot path counts, or `counters_idle` to keep calls off it */
    struct thread *thread; /* NULL until the thread's first event */
    size_t forwarded_size; /* a request this large is the forwarded call itself, and is counted there */
    unsigned mode;
    bool locked;        /* this thread holds the shim's lock */
    bool outside_tests; /* its events may be a test framework's: see suites/bookkeeping.h */
};

_Static_assert(sizeof(struct tls) <= 32, "static TLS comes out of every thread's stack: use struct thread");

extern INTERNAL __thread struct tls tls __attribute__((tls_model("initial-exec")));

/* Counters that accept no path, so that "not set up" needs no test of its own. Never written. */
extern INTERNAL struct counters counters_idle;

/* What `mode_leave` puts back. */
struct mode_saved {
    struct counters *fast;
    unsigned mode;
};

INLINE struct mode_saved mode_enter(enum mode mode)
{
    const struct mode_saved saved = {tls.fast, tls.mode};
    tls.fast = &counters_idle;
    tls.mode |= mode;
    /* The compiler believes that dlsym and its like never call back into this library. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return saved;
}

INLINE void mode_leave(struct mode_saved saved)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    tls.mode = saved.mode;
    tls.fast = saved.fast;
}
