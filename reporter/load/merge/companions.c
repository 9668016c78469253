/* Finds each window's descendants, and sums them into its companion. */
#include "load/merge/companions.h"

#include "base/text.h"
#include "load/merge/lineage.h"
#include "load/merge/processes.h"
#include "load/merge/windows.h"

#include <string.h>

/* The companions that a process adds to. A child's list ends in its parent's. */
struct membership {
    struct window *companion;
    const struct membership *rest;
};

struct builder {
    struct map owners;     /* merged windows, by the address of one of their parts */
    struct map companions; /* by the address of their owner */
    struct obstacle_cache *obstacles;
};

struct name companion_name(const struct name *owner)
{
    const char *path = name_path(owner);
    const size_t length = strlen(path);
    struct name name = *owner;
    name.key = text_format("%s/children%s", path, owner->key + length);
    name.full =
        owner->full == owner->key ? name.key : text_format("%s/children%s", path, owner->full + length);
    return name;
}

static struct window *new_companion(const struct window *owner)
{
    return NEW(struct window, .name = companion_name(&owner->name), .owner = owner,
               .test = owner->problem ? NULL : owner->test);
}

static void finish(struct window *companion, const struct window *owner)
{
    /* The later stages expect every window that can be judged to have a part. */
    if (companion->parts.count == 0 && owner->parts.count > 0)
        PUSH(companion->parts, NEW(struct window_part, .image = owner->parts.at[0]->image));
    companion->problem = owner->problem ? owner->problem : companion->problem;
    companion->figures.ops = owner->figures.ops;
    /* The descendants' time is part of their owner's, or goes on after it, so a companion has none. */
    companion->figures.ns = UNKNOWN;
    window_finish(companion);
}

static void **slot_for(struct map *map, const void *address)
{
    return map_pair_slot(map, (uintptr_t)address, 0);
}

/* The companion of the window that has this part, or NULL if the part is in none. */
static struct window *companion_of(struct builder *builder, const struct window_part *part)
{
    const struct window *owner = part ? *slot_for(&builder->owners, part) : NULL;
    if (!owner)
        return NULL;
    void **slot = slot_for(&builder->companions, owner);
    return *slot ? *slot : (*slot = new_companion(owner));
}

static bool is_member(const struct membership *membership, const struct window *companion)
{
    while (membership && membership->companion != companion)
        membership = membership->rest;
    return membership;
}

/* Returns the companions of a process that `starter` started while the windows `ids` were open: those of the
 * starter, which are `inherited`, and one for each window. Windows that `allocdiff window` opened are
 * skipped, because it records their descendants itself. */
static const struct membership *join(struct builder *builder, const struct membership *inherited,
                                     const struct image *starter, const window_ids *ids)
{
    for (uint32_t i = 0; ids && i < ids->count; i++) {
        const struct window_part *part =
            ids->at[i] < starter->parts.count ? starter->parts.at[ids->at[i]] : NULL;
        const bool is_plain = part && part->name && !map_get(&starter->labels, part->name);
        struct window *companion = is_plain ? companion_of(builder, part) : NULL;
        if (companion && !is_member(inherited, companion))
            inherited = NEW(struct membership, companion, inherited);
    }
    return inherited;
}

/* Adds one descendant's part, or if there is a problem, the reason why it is missing. */
static void add_descendant(struct window *companion, const char *name, const struct window_part *part,
                           const char *problem)
{
    if (problem)
        PUSH(companion->unmeasured, (struct unmeasured){name, problem});
    else
        window_add_part(companion, part);
}

static const char *whole_life_problem(const struct dump *dump, const struct image *image)
{
    const char *problem = image_problem(image);
    return problem ? problem : image_unfinished(dump, image);
}

/* A test's child may have a window that leaves out the framework's bookkeeping. */
static const struct window_part *share_of(const struct image *image, const struct window *companion)
{
    const bool has_share = companion->owner->test && image->outside_is_in_test &&
                           image->outside_id < image->parts.count && image->parts.at[image->outside_id] &&
                           image->parts.at[image->outside_id]->name;
    return image->parts.at[has_share ? image->outside_id : 0];
}

static void add_started_inside(struct builder *builder, const struct dump *dump)
{
    struct lineage lineage = lineage_trace(dump);
    const struct membership **memberships = mem_alloc(dump->images.count, sizeof *memberships);
    EACH(each, dump->images) {
        const struct image *image = *each;
        const struct launch_origin *origin = &lineage.origins[image->index];
        if (origin->starter)
            memberships[image->index] =
                join(builder, memberships[origin->starter->index], origin->starter, origin->windows);
        const struct membership *member =
            image_counts(dump, image) && !image->is_handed_over ? memberships[image->index] : NULL;
        for (const char *problem = member ? whole_life_problem(dump, image) : NULL; member;
             member = member->rest)
            add_descendant(member->companion, image->name, share_of(image, member->companion), problem);
    }
    EACH(each, lineage.escaped) {
        const struct launch *launch = *each;
        const struct membership *member =
            join(builder, memberships[launch->by->index], launch->by, &launch->windows);
        for (; member; member = member->rest)
            add_descendant(member->companion, launch_name(launch), NULL,
                           launch_problem(dump, launch, builder->obstacles));
    }
    mem_free(memberships);
    lineage_free(&lineage);
}

static void add_recorded(struct builder *builder, const struct dump *dump,
                         const struct descendant *descendant)
{
    struct window *companion = companion_of(builder, image_part(descendant->owner, descendant->owner_window));
    const struct image *image = descendant->image;
    if (!companion)
        return;
    const struct window_part *part = NULL;
    const char *problem = descendant->problem;
    if (!problem && !descendant->window) {
        part = image->parts.at[0];
        problem = whole_life_problem(dump, image);
    } else if (!problem) {
        part = image_part(image, descendant->window);
        problem =
            part ? image_problem(image)
                 : text_format("%s (pid %jd) never wrote its figures", image->name, (intmax_t)image->pid);
    }
    add_descendant(companion, descendant->name, part, problem);
}

static bool has_descendants(const struct dump *dump)
{
    bool any = dump->descendants.count > 0;
    EACH(launch, dump->launches)
        any |= (*launch)->windows.count > 0;
    EACH(image, dump->images)
        any |= (*image)->forked_in.count > 0;
    return any;
}

static struct map windows_by_key(const struct run *run)
{
    struct map by_key = {0};
    EACH(window, run->windows)
        *map_slot(&by_key, (*window)->name.key) = *window;
    return by_key;
}

/* Puts each companion after its owner. If the program has a window of its own with a companion's name, that
 * window is refused. */
static void insert_companions(struct run *run, struct map *companions)
{
    struct map by_key = windows_by_key(run);
    windows all = {0};
    EACH(owner, run->windows) {
        struct window *companion = *slot_for(companions, *owner);
        struct window *namesake = companion ? map_get(&by_key, companion->name.key) : NULL;
        PUSH(all, *owner);
        if (namesake) {
            namesake->problem = text_format(
                "this name is needed for the descendants in %s; rename the window", (*owner)->name.key);
            window_finish(namesake);
        } else if (companion) {
            finish(companion, *owner);
            PUSH(all, companion);
        }
    }
    run->windows = all;
    map_free(&by_key);
    map_free(companions);
}

void companions_add(struct run *run, struct obstacle_cache *obstacles)
{
    struct builder builder = {.obstacles = obstacles};
    bool any = false;
    EACH(dump, run->dumps)
        any |= has_descendants(*dump);
    if (!any)
        return;
    /* What an executable starts outside its tests is a tool, or has a window of its own. */
    EACH(window, run->windows)
        EACH(part, (*window)->parts)
            if (!(*window)->is_process && !((*window)->test && (*window)->test->is_executable))
                *slot_for(&builder.owners, *part) = *window;
    EACH(dump, run->dumps) {
        add_started_inside(&builder, *dump);
        EACH(descendant, (*dump)->descendants)
            add_recorded(&builder, *dump, *descendant);
    }
    map_free(&builder.owners);
    insert_companions(run, &builder.companions);
}

struct run *companions_fill_in(const struct run *run,
                               bool (*is_wanted)(const struct window *owner, const void *context),
                               const void *context)
{
    struct map by_key = windows_by_key(run), companions = {0};
    EACH(each, run->windows) {
        const struct window *window = *each;
        if (window->is_process || window->owner || !is_wanted(window, context))
            continue;
        struct window *companion = new_companion(window);
        if (!map_get(&by_key, companion->name.key))
            *slot_for(&companions, window) = companion;
    }
    map_free(&by_key);
    struct run *copy = mem_copy(run, sizeof *run);
    insert_companions(copy, &companions);
    return copy;
}
