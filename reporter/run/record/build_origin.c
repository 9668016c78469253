/* Only one side builds or runs at a time, so a file's change time (st_ctim) tells which side wrote it. */
#include "run/record/build_origin.h"

#include "base/files.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

void build_origin_begin_turn(struct build_origin *origin, enum side side)
{
    if (origin->turns.count > 0 && origin->turns.at[origin->turns.count - 1].side == side)
        return;
    /* File times come from the kernel's coarse clock. Waiting for its next tick keeps the files that the last
     * side wrote from having the time at which this turn starts. */
    struct timespec now, coarse;
    clock_gettime(CLOCK_REALTIME, &now);
    while (clock_gettime(CLOCK_REALTIME_COARSE, &coarse) == 0 && !is_before(now, coarse))
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    PUSH(origin->turns, (struct turn){side, coarse});
}

/* The side in whose turn the file last changed, or SIDES if it is older than all turns. */
static enum side writer_of(const struct build_origin *origin, const char *path)
{
    struct stat status;
    enum side writer = SIDES;
    if (stat(path, &status) == 0)
        EACH(turn, origin->turns)
            writer = is_before(status.st_ctim, turn->start) ? writer : turn->side;
    return writer;
}

struct file_origin {
    bool in_tree;
    const char *problem;
};

static struct file_origin origin_of(const struct build_origin *origin, enum side side, const char *loaded)
{
    /* A symbolic link in the tree may lead out of it. A file that has been deleted cannot be resolved, so its
     * path is used as it is. */
    char resolved[PATH_MAX];
    const char *path = realpath(loaded, resolved) ? resolved : path_resolve(NULL, loaded);
    if (path_under(path, origin->tree))
        return (struct file_origin){.in_tree = true};
    /* A copy keeps the time of the user's file, so a later one was built. */
    struct stat status;
    if (path_under(path, origin->surroundings))
        return (struct file_origin){.in_tree = stat(path, &status) != 0 ||
                                               !is_before(status.st_mtim, origin->turns.at->start)};
    const enum side other = side == BASE ? HEAD : BASE;
    if (writer_of(origin, path) == other)
        return (struct file_origin){
            .problem =
                text_format("it loaded %s, which %s wrote, so both sides would run one build; make --build "
                            "write inside the tree, as with `cmake -B build`, a relative -o or prefix, and "
                            "no shared CARGO_TARGET_DIR",
                            path, side_name(other))};
    if (path_under(path, origin->users_tree) && writer_of(origin, path) != side)
        return (struct file_origin){
            .problem =
                text_format("it loaded %s from your own work tree, which was not built for this side; name "
                            "programs and libraries by relative paths, such as ./bench and "
                            "LD_LIBRARY_PATH=., or pass --allow-same-build if both sides may share it",
                            path)};
    return (struct file_origin){0};
}

struct map build_origin_inspect(const struct build_origin *origin, enum side side, const struct run *run)
{
    struct file_origin *origins = mem_alloc(run->stack_table.modules.count, sizeof *origins);
    EACH(module, run->modules)
        origins[(*module)->index] = origin_of(origin, side, (*module)->path);
    struct map builds = {0};
    EACH(each, run->images) {
        const struct image *image = *each;
        struct image_build *build = NEW(struct image_build);
        *map_pair_slot(&builds, (uintptr_t)image, 0) = build;
        EACH(module, image->modules) {
            build->uses_tree |= origins[(*module)->index].in_tree;
            build->wrong_build = build->wrong_build ? build->wrong_build : origins[(*module)->index].problem;
        }
        /* A script from the tree counts too, though only its interpreter is a loaded module. */
        if (image->executed && !build->uses_tree)
            build->uses_tree =
                origin_of(origin, side, path_resolve(image->conditions->directory, image->executed)).in_tree;
    }
    mem_free(origins);
    return builds;
}
