/* Finds the differences in how the sides ran. They never decide the verdict, but they may explain it. */
#include "judge/compare/conditions.h"

#include "base/text.h"

#include <string.h>

static void note_text(struct verdict *verdict, const char *what, const char *base, const char *head)
{
    if (!text_same(base, head))
        verdict_note(verdict, "%s differs: %s in base, %s in head", what, base, head);
}

static void note_flag(struct verdict *verdict, const char *what, bool base, bool head)
{
    if (base != head)
        verdict_note(verdict, "%s in %s only", what, side_name(base ? BASE : HEAD));
}

static void note_settings(struct verdict *verdict, const struct run *base_run, const struct run *head_run)
{
    const struct conditions *base = base_run->conditions, *head = head_run->conditions;
    note_text(verdict, "the C library", base->libc, head->libc);
    note_text(verdict, "the allocator", base->allocator, head->allocator);
    note_text(verdict, "the architecture", base_run->host.architecture, head_run->host.architecture);
    note_text(verdict, "the length of the working directory", text_format("%zu", strlen(base->directory)),
              text_format("%zu", strlen(head->directory)));
    if (!text_same(base->environment, head->environment))
        verdict_note(verdict, "the environment differs; `allocdiff run` gives both sides the same one");
    note_flag(verdict, "stacks were on", base_run->stacks, head_run->stacks);
    note_flag(verdict, "addresses were randomised", base->randomized, head->randomized);
    note_flag(verdict, "stdout was a terminal", base->terminal, head->terminal);
    note_flag(verdict, "time was pinned", base->pin_time, head->pin_time);
    note_flag(verdict, "random bytes were pinned", base->pin_random, head->pin_random);
}

/* Lists the modules of `run` whose build IDs `other` lacks, except those that were loaded only to take
 * stacks. */
static strings objects_not_in(const struct run *run, const struct run *other)
{
    struct map theirs = {0};
    EACH(module, other->modules)
        if ((*module)->build_id)
            *map_slot(&theirs, (*module)->build_id) = (void *)*module;
    const bool alone_in_unwinding = run->stacks && !other->stacks;
    strings names = {0};
    EACH(module, run->modules)
        if ((*module)->build_id && !map_get(&theirs, (*module)->build_id) &&
            !(alone_in_unwinding && module_is_unwinder(*module)))
            PUSH(names, module_name(*module));
    return names;
}

bool conditions_same_build(const struct run *base, const struct run *head)
{
    return base->build_is_known && head->build_is_known && objects_not_in(base, head).count == 0 &&
           objects_not_in(head, base).count == 0;
}

void conditions_note_differences(struct verdict *verdict)
{
    const struct run *base = verdict->runs[BASE].at[0], *head = verdict->runs[HEAD].at[0];
    note_settings(verdict, base, head);
    const strings rebuilt = objects_not_in(head, base);
    /* The program is expected to differ, but a library may have changed by accident. */
    EACH(name, rebuilt)
        if (strstr(*name, ".so"))
            PUSH(verdict->rebuilt, *name);
}

const char *conditions_cure(const struct run *run)
{
    const struct conditions *conditions = run->conditions;
    bool threads = false;
    EACH(image, run->images)
        threads |= (*image)->parts.at[0]->threads.count > 1;
    strings cures = {0};
    if (conditions->randomized)
        PUSH(cures, "record with `allocdiff run`, on a host that lets it turn address randomisation off");
    if (!conditions->pin_time || !conditions->pin_random)
        PUSH(cures, "add --pin time,random, for hashes that are seeded from the clock or the kernel");
    if (threads)
        PUSH(cures, "give each thread fixed work, and count it in a thread window");
    if (cures.count == 0)
        PUSH(
            cures,
            "look for work that depends on a finer clock, a pid, /dev/urandom or files left by the last run");
    return text_join(&cures, "; ");
}
