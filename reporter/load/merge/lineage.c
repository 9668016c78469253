/* Pairs each image with the record of its launch. A child may write its start before its parent writes that
 * record, so the pairing goes by pid and name, and by order only among equals. */
#include "load/merge/lineage.h"

#include "base/text.h"

#include <string.h>

/* The launches of one pid, or the shells of one image. A launch becomes NULL once it is paired with an image.
 */
struct queue {
    launch_list launches;
    uint32_t first_open;
};

struct tracer {
    struct map programs;         /* queues, by pid */
    VECTOR(struct queue *) all;  /* the same queues, in order */
    launch_list *shells;         /* by the index of the image that starts them */
    struct map unanswered_forks; /* counts, by the index of the image and a window's id, or 0 for all */
};

static struct queue *programs_of(struct tracer *tracer, int64_t pid)
{
    void **slot = map_pair_slot(&tracer->programs, (uint64_t)pid, 0);
    if (!*slot) {
        *slot = NEW(struct queue);
        PUSH(tracer->all, *slot);
    }
    return *slot;
}

/* Returns the oldest unpaired launch of this program, or of any program if `name` is NULL. */
static const struct launch **find_open(struct queue *queue, const char *name)
{
    while (queue->first_open < queue->launches.count && !queue->launches.at[queue->first_open])
        queue->first_open++;
    for (uint32_t i = queue->first_open; i < queue->launches.count; i++)
        if (queue->launches.at[i] && (!name || strcmp(queue->launches.at[i]->target, name) == 0))
            return &queue->launches.at[i];
    return NULL;
}

static const struct launch *take_open(struct queue *queue, const char *name)
{
    const struct launch **place = find_open(queue, name), *launch = place ? *place : NULL;
    if (place)
        *place = NULL;
    return launch;
}

/* A dump of the first release has no exec records, only the endings. */
static const struct launch *exec_of(const struct image *image)
{
    return image->exec ? image->exec
                       : NEW(struct launch, .kind = LAUNCH_EXEC, .by = image, .position = image->position,
                             .pid = image->pid, .target = image->ending.target);
}

static int by_position(const void *a, const void *b)
{
    return ORDER((*(const struct launch *const *)a)->position, (*(const struct launch *const *)b)->position);
}

static void queue_programs(struct tracer *tracer, const struct dump *dump)
{
    launch_list launches = {0};
    EACH(launch, dump->launches)
        if ((*launch)->kind == LAUNCH_SPAWN)
            PUSH(launches, *launch);
    EACH(image, dump->images)
        if ((*image)->ending.kind == END_EXEC)
            PUSH(launches, exec_of(*image));
    SORT(launches, by_position);
    EACH(launch, launches) {
        struct queue *queue = programs_of(tracer, (*launch)->pid);
        if ((*launch)->failed)
            take_open(queue, (*launch)->target);
        else
            PUSH(queue->launches, *launch);
    }
    mem_free(launches.at);
}

/* The names must agree, because a static program may itself exec one that does load the shim. They may differ
 * only where libc ran the file through the shell, where a descriptor was run, and where the loader was run.
 */
static const struct launch *take_program(struct tracer *tracer, const struct image *image)
{
    struct queue *queue = programs_of(tracer, image->pid);
    const struct launch *launch = take_open(queue, basename(image->executed));
    const bool may_differ = text_same(image->executed, "/bin/sh") ||
                            text_starts(image->executed, "/dev/fd/") || text_starts(image->name, "ld-");
    return launch || !may_differ ? launch : take_open(queue, NULL);
}

/* Finds the parent's latest shell record with this command. A record without a command, such as wordexp's,
 * matches any number of shells. */
static const struct launch *take_shell(struct tracer *tracer, const struct image *image)
{
    enum { SEARCH_LIMIT = 1024 };
    if (!image->shell_command || !image->parent_process)
        return NULL;
    launch_list *shells = &tracer->shells[image->parent_process->index];
    const struct launch *unknown = NULL;
    for (uint32_t i = shells->count; i-- > 0 && shells->count - i <= SEARCH_LIMIT;) {
        const struct launch *shell = shells->at[i];
        if (text_same(shell->shell_command, image->shell_command)) {
            memmove(&shells->at[i], &shells->at[i + 1], (--shells->count - i) * sizeof *shells->at);
            return shell;
        }
        unknown = unknown || shell->shell_command ? unknown : shell;
    }
    return unknown;
}

/* A program without the shim leaves no record of what it starts, so that goes to whoever started it. */
static const struct launch *find_escaped_starter(struct tracer *tracer, const struct image *image)
{
    const struct launch **place = find_open(programs_of(tracer, image->pid), NULL);
    if (!place && image->parent_pid > 0 && !image->parent_process)
        place = find_open(programs_of(tracer, image->parent_pid), NULL);
    return place ? *place : NULL;
}

static struct launch_origin find_origin(struct tracer *tracer, const struct image *image)
{
    if (image->parent)
        return (struct launch_origin){image->parent, &image->forked_in, false};
    const struct launch *launch = image->is_first ? NULL : take_program(tracer, image);
    launch = launch ? launch : take_shell(tracer, image);
    launch = launch ? launch : find_escaped_starter(tracer, image);
    if (!launch || launch->by->index >= image->index)
        return (struct launch_origin){.starter = image->parent_process};
    return (struct launch_origin){launch->by, &launch->windows,
                                  launch->kind == LAUNCH_EXEC && launch->pid == image->pid};
}

static intptr_t count_fork(struct tracer *tracer, const struct image *parent, int64_t window, int step)
{
    void **slot = map_pair_slot(&tracer->unanswered_forks, parent->index, (uint64_t)window);
    *slot = (void *)((intptr_t)*slot + step);
    return (intptr_t)*slot;
}

static void count_forks(struct tracer *tracer, const struct image *parent, const window_ids *windows,
                        int step)
{
    count_fork(tracer, parent, 0, step);
    EACH(window, *windows)
        count_fork(tracer, parent, *window, step);
}

/* A fork's record has no pid, so forks and children are counted, in all and in each window. */
static bool is_unanswered(struct tracer *tracer, const struct launch *fork)
{
    bool unanswered = count_fork(tracer, fork->by, 0, 0) > 0;
    EACH(window, fork->windows)
        unanswered &= count_fork(tracer, fork->by, *window, 0) > 0;
    return unanswered;
}

static void add_lost_forks(struct tracer *tracer, const struct dump *dump, launch_list *escaped)
{
    EACH(image, dump->images)
        if ((*image)->parent)
            count_forks(tracer, (*image)->parent, &(*image)->forked_in, -1);
    EACH(launch, dump->launches)
        if ((*launch)->kind == LAUNCH_FORK)
            count_forks(tracer, (*launch)->by, &(*launch)->windows, 1);
    /* Forks inside windows are matched first, because a fork outside all windows would match any missing
     * child. */
    for (int in_windows = 1; in_windows >= 0; in_windows--)
        EACH(each, dump->launches) {
            const struct launch *launch = *each;
            if (launch->kind == LAUNCH_FORK && (launch->windows.count > 0) == in_windows &&
                is_unanswered(tracer, launch)) {
                count_forks(tracer, launch->by, &launch->windows, -1);
                PUSH(*escaped, launch);
            }
        }
}

struct lineage lineage_trace(const struct dump *dump)
{
    struct lineage lineage = {.origins = mem_alloc(dump->images.count, sizeof *lineage.origins)};
    struct tracer tracer = {.shells = mem_alloc(dump->images.count, sizeof *tracer.shells)};
    queue_programs(&tracer, dump);
    uint32_t next = 0;
    EACH(image, dump->images) {
        for (; next < dump->launches.count && dump->launches.at[next]->position < (*image)->position; next++)
            if (dump->launches.at[next]->kind == LAUNCH_SHELL)
                PUSH(tracer.shells[dump->launches.at[next]->by->index], dump->launches.at[next]);
        lineage.origins[(*image)->index] = find_origin(&tracer, *image);
    }
    EACH(queue, tracer.all) {
        for (const struct launch *launch; (launch = take_open(*queue, NULL));)
            PUSH(lineage.escaped, launch);
        mem_free((*queue)->launches.at);
        mem_free(*queue);
    }
    add_lost_forks(&tracer, dump, &lineage.escaped);
    for (uint32_t i = 0; i < dump->images.count; i++)
        mem_free(tracer.shells[i].at);
    mem_free(tracer.shells);
    mem_free(tracer.all.at);
    map_free(&tracer.programs);
    map_free(&tracer.unanswered_forks);
    return lineage;
}

void lineage_free(struct lineage *lineage)
{
    mem_free(lineage->origins);
    mem_free(lineage->escaped.at);
}
