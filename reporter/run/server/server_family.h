/* Measures the descendants of a server for as long as a window is open in it. One that is already running
 * gets a window of its own. One that starts later counts from its start, and is asked for its totals at the
 * end. */
#pragma once

#include "base/process_tree.h"
#include "run/server/server.h"

struct member {
    struct server server; /* its pid is 0 if it is not running */
    const char *window;   /* the shim's name for its window, or NULL */
    struct error *error;
};

/* A process that is running, and is not on record in the dump. */
struct outsider {
    pid_t pid;
    int64_t own_pid;
    const char *name;
};

struct family {
    /* The caller fills these in. */
    struct server server;
    const char *window;          /* the shim's name for the server's window */
    size_t opened_at, closed_at; /* the positions of the server's two answers in the dump */
    const process_list *servers; /* all that are being measured; none counts as another's descendant */
    double timeout;

    VECTOR(struct member) members;
    VECTOR(struct outsider) outsiders;
    strings unmeasured; /* a sentence for each descendant that could not be measured */
};

/* Call these just after the server's own window has opened, and just after it has closed. They record each
 * descendant in the dump, and fail only if the dump cannot be read or added to. */
FALLIBLE family_open(struct family *family);
FALLIBLE family_close(struct family *family);
