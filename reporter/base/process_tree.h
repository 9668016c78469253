/* The living descendants of a process, as /proc shows them. */
#pragma once

#include "base/memory.h"

#include <sys/types.h>

struct process_info {
    pid_t pid, parent;
    const char *name; /* the kernel's, of at most 15 bytes */
};

typedef VECTOR(struct process_info) process_list;

/* Lists the descendants, with every parent before its children. Leaves out zombies, and the processes in
 * `spared` with their own descendants. */
process_list process_tree_descendants(pid_t ancestor, const process_list *spared);

/* Kills every descendant of allocdiff except the processes in `spared` and their own descendants. */
void process_tree_kill(const process_list *spared);

/* Names the first few processes, as in "nginx (pid 12), nginx (pid 13)". */
const char *process_list_text(const process_list *list);

/* The text of /proc/PID/status, or NULL if the process has ended. */
char *process_status(pid_t pid);
