/* Words the reasons why a process has no figures. */
#include "load/merge/processes.h"

#include "base/text.h"

#include <string.h>
#include <sys/utsname.h>

bool image_counts(const struct dump *dump, const struct image *image)
{
    while (dump->under_shell && image->parent)
        image = image->parent;
    return !dump->under_shell || !image->is_first;
}

const char *image_fault(const struct image *image, const char *kind)
{
    EACH(fault, image->faults)
        if (strcmp(fault->kind, kind) == 0)
            return fault->detail;
    return NULL;
}

/* `allocdiff window` asks for the newest windows, so a search from the end is short. */
const struct window_part *image_part(const struct image *image, const char *name)
{
    for (uint32_t id = image->parts.count; id-- > 1;)
        if (image->parts.at[id] && text_same(image->parts.at[id]->name, name))
            return image->parts.at[id];
    return NULL;
}

const char *image_problem(const struct image *image)
{
    const char *detail, *name = image->name;
    if ((detail = image_fault(image, "sanitizer")))
        return text_format(
            "%s runs under a sanitizer (in %s), which has its own malloc; measure a build without -fsanitize",
            name, detail);
    if ((detail = image_fault(image, "uncounted")))
        return detail;
    if (image_fault(image, "own-malloc"))
        return text_format(
            "%s has its own malloc, which could not be hooked, so nothing was counted; that takes "
            "symbols for both malloc and free, or link the allocator dynamically",
            name);
    if ((detail = image_fault(image, "allocator-ahead")))
        return text_format("in %s, %s provides malloc ahead of the shim, so nothing was counted; "
                           "put libcountalloc.so first in LD_PRELOAD",
                           name, detail);
    if (image_fault(image, "memory") && image_fault(image, "seccomp"))
        return text_format(
            "the shim ran out of memory in %s, under a seccomp filter; allow mmap, and raise any "
            "limit on address space (ulimit -v)",
            name);
    if ((detail = image_fault(image, "memory")))
        return text_format(
            "the shim ran out of memory in %s (%s); raise the limit on address space (ulimit -v)", name,
            detail);
    if ((detail = image_fault(image, "bad-setting")))
        return text_format("%s; correct it and record again", detail);
    return NULL;
}

/* How the process ended according to its parent, or to allocdiff; or END_NONE. */
static struct ending seen_ending(const struct dump *dump, const struct image *image)
{
    return image->pid == dump->images.at[0]->pid && dump->status.kind != END_NONE ? dump->status
                                                                                  : image->reaped;
}

const char *image_unfinished(const struct dump *dump, const struct image *image)
{
    if (image->ending.kind != END_NONE && image->parts.at[0]->figures.ops != UNKNOWN)
        return NULL;
    const struct ending seen = seen_ending(dump, image);
    const char *process = text_format("%s (pid %jd)", image->name, (intmax_t)image->pid);
    if (image_fault(image, "seccomp") && seen.kind != END_SIGNAL)
        return text_format("%s never wrote its figures, and ran under a seccomp filter; allow the calls that "
                           "countalloc(7) lists, and let it exit",
                           process);
    if (seen.kind == END_EXIT)
        return text_format("%s %s by a raw system call, as Go programs do, so it never wrote its figures; "
                           "make it leave through libc's exit",
                           process, ending_text(seen));
    if (seen.kind == END_SIGNAL)
        return text_format("%s %s before it wrote its figures; let it exit, or stop it with SIGTERM", process,
                           ending_text(seen));
    return text_format(
        "%s never wrote its figures: it still runs, or was killed, crashed or left by a raw system "
        "call, or the dump is cut off; let it exit, or stop it with SIGTERM",
        process);
}

const char *launch_name(const struct launch *launch)
{
    return launch->target ? launch->target : launch->by->name;
}

static const char *shim_path(const struct dump *dump)
{
    EACH(module, dump->stack_table->modules)
        if (text_starts(module_name(*module), "libcountalloc."))
            return (*module)->path;
    return NULL;
}

/* Why the program's file cannot load the shim, such as static linking; or NULL. Each file is read once, and
 * only on the machine that ran it. */
static const char *file_obstacle(const struct dump *dump, const char *path, struct obstacle_cache *cache)
{
    enum { FILE_LIMIT = 32 };
    struct utsname host;
    if (!path || !cache->find || uname(&host) != 0 ||
        !text_same(host.nodename, dump->images.at[0]->conditions->host.name))
        return NULL;
    void **slot = map_slot(&cache->by_path, path);
    if (!*slot && cache->files_read++ < FILE_LIMIT) {
        const char *obstacle = cache->find(path, shim_path(dump), NULL);
        *slot = (void *)(obstacle ? obstacle : "");
    }
    return *slot && **(const char **)slot ? *slot : NULL;
}

const char *launch_problem(const struct dump *dump, const struct launch *launch, struct obstacle_cache *cache)
{
    if (launch->kind == LAUNCH_FORK)
        return text_format(
            "a child that %s (pid %jd) forked never wrote anything: it is only starting, or was "
            "killed at once; let it exit",
            launch->by->name, (intmax_t)launch->by->pid);
    const char *obstacle = launch->without_shim
                               ? "lost LD_PRELOAD or COUNTALLOC_RUN from its environment; keep both variables"
                               : file_obstacle(dump, launch->path, cache);
    return text_format("%s ran without the shim: it %s, or --exclude it", launch->target,
                       obstacle ? obstacle
                                : "is static or setuid, could not be loaded, or lost the shim's variables; "
                                  "link it dynamically and keep LD_PRELOAD and COUNTALLOC_RUN");
}

struct ending processes_first_ending(const struct dump *dump)
{
    if (dump->status.kind != END_NONE)
        return dump->status;
    const struct image *last = dump->images.at[0];
    EACH(image, dump->images)
        if (last->ending.kind == END_EXEC && (*image)->pid == last->pid && (*image)->executed)
            last = *image;
    return last->ending;
}
