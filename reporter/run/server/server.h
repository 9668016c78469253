/* A running process whose shim answers requests that are sent to it by signal. */
#pragma once

#include "load/dump/json_lines.h"
#include "model/dump.h"

#include <sys/stat.h>

/* A dump that is read as it grows. */
struct live_dump {
    struct dump *dump;
    const char *path; /* opens it from here, even if the server has another root folder */
    struct stat status;
    struct json_lines lines;
};

struct server {
    pid_t pid;
    struct live_dump *live;
    const struct image *image;

    /* The last request. */
    uint64_t request;
    double timeout; /* seconds */
};

enum request { REQUEST_CLOSE, REQUEST_OPEN, REQUEST_TOTALS };

typedef VECTOR(struct live_dump *) live_dumps;

/* Finds the process's dump, unless one is given, and its image there. A dump that is among `known` is shared,
 * and a new one is added to them. */
FALLIBLE server_attach(struct server *server, pid_t pid, const char *dump, live_dumps *known);

/* Reads the records that have been added since the last call. */
FALLIBLE live_dump_follow(struct live_dump *live);

/* The last image that a process with this pid has started, or NULL. */
const struct image *live_dump_image(struct live_dump *live, int64_t own_pid);

/* Whether the process has this dump open. If it has, it runs under the shim. */
bool live_dump_is_held_by(const struct live_dump *live, pid_t pid);

/* The pid by which a process knows itself, which differs inside a container; or 0 if it has ended. */
int64_t process_own_pid(pid_t pid);

/* An error unless the signal would reach the shim, and so not harm the process. */
FALLIBLE server_check_listening(const struct server *server);

/* Makes that check, and sends a request that lapses after `timeout` seconds. */
FALLIBLE server_send(struct server *server, enum request request, double timeout);

/* Waits until the shim has done what was last asked. The image's `answer` then names the window. */
FALLIBLE server_await(struct server *server);
