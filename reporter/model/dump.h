/* One dump file, as its checkpoints left it. countalloc-dump(5) describes the records. */
#pragma once

#include "base/ending.h"
#include "base/error.h"
#include "base/number.h"
#include "model/hook_request.h"
#include "model/sites.h"
#include "model/stack_table.h"
#include "model/test_suite.h"

enum { DUMP_VERSION = 1 };

/* A window's totals. Any of them but `ops` may be UNKNOWN. */
struct figures {
    int64_t ops, allocs, bytes, frees, reallocs, failed, net, peak, mapped, ns;
    int64_t cold_allocs, cold_bytes;
};

struct thread_row {
    const char *name;
    int64_t tid, threads; /* tid 0 stands for several that have gone */
    int64_t allocs, bytes, frees, net;
};

/* One window in one image. */
struct window_part {
    const struct image *image;
    const char *name; /* NULL for the process's own */
    const char *misuse;
    bool all_threads, is_probed;
    bool is_for_test;       /* a test record or an outside record has its id */
    bool is_whole_process;  /* it holds all that the image had done when it was written */
    struct figures figures; /* ops is UNKNOWN until the window's record is sealed */
    VECTOR(struct thread_row) threads;
    VECTOR(struct site_group *) groups;
    struct heap_history *history; /* or NULL; see window_history */
    int64_t id;
};

struct host {
    const char *name, *processor, *architecture, *kernel;
    int64_t logical_cores;
};

struct conditions {
    strings command;
    const char *command_digest, *directory, *environment, *libc, *allocator;
    bool randomized, terminal, pin_time, pin_random;
    struct host host; /* only in the first image */
};

struct fault {
    const char *kind, *detail;
};

typedef VECTOR(int64_t) window_ids;

/* The start of another program or process, as the image that made it recorded it. */
struct launch {
    enum launch_kind { LAUNCH_EXEC, LAUNCH_SPAWN, LAUNCH_FORK, LAUNCH_SHELL } kind;
    const struct image *by;
    size_t position;           /* among the dump's records */
    int64_t pid;               /* or 0 if it is not known */
    const char *target, *path; /* the program's base name, and its file; either may be NULL */
    const char *shell_command; /* a hash, or NULL */
    bool failed, without_shim;
    window_ids windows; /* the all-thread windows that were open */
};

typedef VECTOR(const struct launch *) launch_list;

/* The shim's acknowledgement of a signal request. */
struct answer {
    int64_t request;
    const char *window;
    bool refused;
    size_t position;
};

/* What `allocdiff window` says of one descendant of its server. */
struct descendant {
    const struct image *owner; /* the server's */
    const char *owner_window, *name;
    const struct image *image; /* NULL if it has none */
    const char *window;        /* NULL for its whole life */
    const char *problem;       /* why it was not measured, or NULL */
};

/* What `allocdiff window` says of a window that it asked for. */
struct label {
    const char *name;
    int64_t ops;
    const char *problem;     /* or NULL */
    const char *measurement; /* shared by the labels of one `allocdiff window`; or NULL */
};

/* Each mode records all that the one before it does. */
enum stacks_mode { STACKS_OFF, STACKS_ON, STACKS_LIVE, STACKS_WASTE };

/* A process, from one fork or exec to the next. */
struct image {
    const char *id, *name;
    int64_t pid;
    const char *executed;       /* the path given to exec; NULL if forked */
    const struct image *parent; /* if forked */
    const struct conditions *conditions;
    enum stacks_mode stacks;
    int64_t signal; /* that toggles windows, or 0 */
    bool is_first, is_sealed;
    bool checked_leaks;
    bool lacks_lifetimes;     /* some of its sites were written without `temporary` and the like */
    const char *first_window; /* the first that was begun, or NULL */
    struct ending ending;
    VECTOR(struct fault) faults;
    VECTOR(struct module *) modules;
    VECTOR(struct window_part *) parts; /* by id; the first is the process's, and some may be NULL */
    struct map labels;                  /* by the shim's name for the window */

    struct suite *suite;     /* if it is a test executable under --tests */
    int64_t outside_id;      /* the id of its window for what it does outside the tests, or 0 */
    bool outside_is_in_test; /* a test started it, and that window is its share of the test */
    bool is_tool;            /* under --tests, it is neither the project's nor a test's, and has no stacks */
    bool is_handed_over;     /* in an older dump: allocdiff took its place to run its tests */
    /* Its place among the other images; see load/merge/lineage.h. */
    size_t index, position;             /* among the dump's images, and among its records */
    int64_t parent_pid;                 /* as of its last exec; UNKNOWN in a dump of the first release */
    const struct image *parent_process; /* the image that had that pid, unless this one was forked */
    const char *shell_command;          /* a hash, if it is /bin/sh */
    window_ids forked_in;               /* the parent's all-thread windows that were open */
    const struct launch *exec;          /* its last attempt, or NULL */
    struct ending reaped;               /* how its parent saw it end */
    struct answer answer;               /* to the last request */
    struct map companion_windows;       /* the descendant that each window is for, by the shim's name */
    strings missed_variables;           /* those that getenv did not find */
};

struct dump {
    const char *path, *run;
    struct stack_table *stack_table;
    VECTOR(struct image *) images; /* in order of starting */
    struct map images_by_id;
    struct map images_by_pid; /* the latest of each */
    launch_list launches;     /* in order, without the execs */
    VECTOR(struct descendant *) descendants;
    struct hook_requests hook_requests;
    size_t record_count;

    /* From allocdiff, if it started the run. */
    struct ending status;
    int64_t interrupted_by; /* the signal that asked allocdiff to stop during the run, or 0 */
    bool awaits_end;        /* the header promises an `end` record, which has not been read yet */
    bool under_shell;       /* the first image is a shell that is no part of the work */
    const char *session;    /* shared by runs that were interleaved */
};
