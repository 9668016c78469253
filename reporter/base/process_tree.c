/* Reads the parent of every process from /proc, because not every kernel lists the children of one. */
#include "base/process_tree.h"

#include "base/files.h"
#include "base/text.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process whose main thread has ended shows as a zombie while its other threads run. */
char *process_status(pid_t pid)
{
    char *text;
    size_t length;
    if (file_read(text_format("/proc/%d/status", pid), 1 << 20, &text, &length))
        return NULL;
    if (!strstr(text, "\nState:\tZ") || !strstr(text, "\nThreads:\t1\n"))
        return text;
    mem_free(text);
    return NULL;
}

/* The file starts "PID (NAME) STATE PARENT", and the name may hold any character. */
static void add_process(process_list *all, const char *path)
{
    char *text = NULL;
    size_t length;
    const char *open = file_read(path, 1 << 16, &text, &length) ? NULL : strchr(text, '(');
    const char *close = open ? strrchr(open, ')') : NULL;
    const pid_t pid = close ? (pid_t)strtol(text, NULL, 10) : 0;
    if (close && strlen(close) > strlen(") S ") && (close[2] != 'Z' || process_status(pid)))
        PUSH(*all, (struct process_info){pid, (pid_t)strtol(close + 3, NULL, 10),
                                         text_copy_part(open + 1, (size_t)(close - open - 1))});
    mem_free(text);
}

static bool process_list_has(const process_list *list, pid_t pid)
{
    EACH(process, *list)
        if (process->pid == pid)
            return true;
    return false;
}

process_list process_tree_descendants(pid_t ancestor, const process_list *spared)
{
    process_list all = {0}, found = {0};
    glob_t paths = {0};
    glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        add_process(&all, paths.gl_pathv[i]);
    globfree(&paths);
    for (size_t next = 0; next <= found.count; next++) {
        const pid_t parent = next == 0 ? ancestor : found.at[next - 1].pid;
        EACH(process, all)
            if (process->parent == parent && !process_list_has(spared, process->pid)) {
                PUSH(found, *process);
                /* A pid that was reused during the scan must not lead the search round in a circle. */
                process->parent = -1;
            }
    }
    mem_free(all.at);
    return found;
}

void process_tree_kill(const process_list *spared)
{
    /* A process may fork between the scan and its signal, so scan again until there is no new one. */
    process_list killed = {0};
    for (bool found_new = true; found_new;) {
        const process_list living = process_tree_descendants(getpid(), spared);
        found_new = false;
        EACH(process, living)
            if (!process_list_has(&killed, process->pid)) {
                kill(process->pid, SIGKILL);
                PUSH(killed, *process);
                found_new = true;
            }
    }
}

const char *process_list_text(const process_list *list)
{
    enum { SHOWN = 5 };
    strings parts = {0};
    for (size_t i = 0; i < list->count && i < SHOWN; i++)
        PUSH(parts, text_format("%s (pid %d)", list->at[i].name, list->at[i].pid));
    if (list->count > SHOWN)
        PUSH(parts, text_format("and %u more", list->count - SHOWN));
    return text_join(&parts, ", ");
}
