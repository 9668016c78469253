/* Counts how the processes of each name ended, and compares those counts between the sides. */
#include "judge/compare/endings.h"

#include "base/text.h"
#include "judge/filter.h"
#include "load/merge/processes.h"

/* Says how an image ended, for judging whether it finished its work. A program that handled the signal which
 * interrupted the run was still stopped, even if it exited with 0. A status that --expect-exit names counts
 * as 0. */
static struct ending work_ending(const struct dump *dump, const struct image *image,
                                 const struct rules *rules)
{
    struct ending ending = image->ending;
    if (ending.kind == END_EXEC)
        return (struct ending){.kind = END_NONE};
    if (image->pid == dump->images.at[0]->pid) {
        ending = ending.kind == END_NONE ? dump->status : ending;
        if (dump->interrupted_by)
            ending = (struct ending){END_SIGNAL, dump->interrupted_by, NULL};
    }
    const bool is_expected = ending.kind != END_NONE && ending_status(ending) == rules->expected_exit;
    return is_expected ? (struct ending){.kind = END_EXIT} : ending;
}

/* How many processes of one name ended in one way, on each side. */
struct ending_count {
    struct ending ending;
    const struct image *example;
    size_t counts[SIDES];
};

struct program {
    VECTOR(struct ending_count) endings;
    bool on_side[SIDES];
};

struct programs {
    struct map by_name;
    VECTOR(struct program *) all;
};

static bool is_same_ending(struct ending a, struct ending b)
{
    return (ending_is_stop(a) && ending_is_stop(b)) || (a.kind == b.kind && a.number == b.number);
}

static void add_count(struct program *program, struct ending_count more)
{
    EACH(old, program->endings)
        if (is_same_ending(old->ending, more.ending)) {
            old->counts[BASE] += more.counts[BASE];
            old->counts[HEAD] += more.counts[HEAD];
            return;
        }
    PUSH(program->endings, more);
}

static void add_run(struct programs *programs, const struct run *run, enum side side,
                    const struct rules *rules)
{
    EACH(dump, run->dumps)
        EACH(each, (*dump)->images) {
            const struct image *image = *each;
            struct ending_count one = {work_ending(*dump, image, rules), .example = image};
            const struct name name = name_of_process(image->name);
            if (one.ending.kind == END_NONE || !image_counts(*dump, image) ||
                !select_needs_image(rules, image) || name_matches_any(&name, &rules->accepts))
                continue;
            void **slot = map_slot(&programs->by_name, name_without_hash(&name));
            if (!*slot) {
                *slot = NEW(struct program);
                PUSH(programs->all, *slot);
            }
            one.counts[side] = 1;
            ((struct program *)*slot)->on_side[side] = true;
            add_count(*slot, one);
        }
}

/* A way of ending that became rarer, and one that became more common. A mere change in the number of
 * processes is not reported here, because the figures show it. */
struct ending_change {
    const struct ending_count *from, *to;
};

static struct ending_change change_in(const struct program *program)
{
    struct ending_change change = {0};
    EACH(count, program->endings)
        if (count->counts[BASE] != count->counts[HEAD])
            *(count->counts[BASE] > count->counts[HEAD] ? &change.from : &change.to) = count;
    return change.from && change.to ? change : (struct ending_change){0};
}

static struct ending_change find_change(const struct run *base, const struct run *head,
                                        const struct rules *rules)
{
    struct programs programs = {0};
    add_run(&programs, base, BASE, rules);
    add_run(&programs, head, HEAD, rules);
    map_free(&programs.by_name);
    /* Two builds of one program often have two names. */
    struct program renamed = {0};
    EACH(program, programs.all) {
        const struct ending_change change = change_in(*program);
        if (change.to)
            return change;
        if (!(*program)->on_side[BASE] || !(*program)->on_side[HEAD])
            EACH(count, (*program)->endings)
                add_count(&renamed, *count);
    }
    return change_in(&renamed);
}

/* Whether the only difference is that a signal stopped one side. That does not matter to named windows, which
 * were closed before it. */
static bool is_only_a_stop(const struct verdict *verdict, struct ending_change change)
{
    const bool stopped = ending_is_stop(change.to->ending)
                             ? ending_status(change.from->ending) == 0
                             : ending_is_stop(change.from->ending) && ending_status(change.to->ending) == 0;
    EACH(row, verdict->rows)
        if ((*row)->is_process)
            return false;
    return stopped && verdict->result != RESULT_IMPROVED;
}

struct error *endings_compare(struct verdict *verdict)
{
    EACH(head, verdict->runs[HEAD]) {
        /* A helper process may end differently from run to run, so head passes if any run of base ended as it
         * did. */
        struct ending_change change = {0};
        EACH(base, verdict->runs[BASE])
            if (!(change = find_change(*base, *head, verdict->rules)).to)
                break;
        if (!change.to)
            continue;
        const char *name = change.to->example->name,
                   *what = text_format("%s %s in head, but %s in base", name, ending_text(change.to->ending),
                                       ending_text(change.from->ending));
        if (is_only_a_stop(verdict, change)) {
            verdict_note(verdict, "%s", what);
            continue;
        }
        const char *window = name_of_process(name).key;
        return error_new(
            "%s: %s, so the sides did not do the same work; make them end alike, or pass --accept %s",
            (*head)->path, what, text_shell_words(&window, 1));
    }
    return endings_check_stopped(verdict, false);
}

/* Whether stopping the process may have left the window with less work than it is judged for.  */
static bool may_be_cut_short(const struct row *row)
{
    return row->is_process || row->figures[HEAD]->ops < row->budget_ops;
}

/* The images of a run that were stopped, each mapped to its dump. */
static struct map find_stopped(const struct run *run, const struct rules *rules)
{
    struct map stopped = {0};
    EACH(dump, run->dumps)
        EACH(image, (*dump)->images)
            if (ending_is_stop(work_ending(*dump, *image, rules)))
                *map_slot(&stopped, (*image)->id) = (void *)*dump;
    return stopped;
}

struct error *endings_check_stopped(struct verdict *verdict, bool will_update)
{
    const struct rules *rules = verdict->rules;
    const struct run *run = verdict->runs[HEAD].at[0];
    const struct map stopped = find_stopped(run, rules);
    EACH(row, verdict->rows)
        for (size_t i = 0;
             stopped.table && (*row)->repeats[HEAD] && i < (*row)->repeats[HEAD][0]->parts.count; i++) {
            const struct window_part *part = (*row)->repeats[HEAD][0]->parts.at[i];
            const struct dump *dump = map_get(&stopped, part->image->id);
            /* A server whose windows a signal opens and closes is always stopped in the end. */
            if (!dump || (part->image->signal && !(*row)->is_process))
                continue;
            const struct ending ending = work_ending(dump, part->image, rules);
            const bool is_whole_run =
                verdict->budget && (*row)->is_process && part->image->pid == dump->images.at[0]->pid;
            if (may_be_cut_short(*row) && (rules->strict || will_update || is_whole_run))
                return error_new(
                    "%s: %s %s, so %s may hold only part of its work; let it finish, judge a named "
                    "window, or pass --expect-exit %d if it is stopped on purpose",
                    run->path, part->image->name, ending_text(ending), (*row)->key, ending_status(ending));
            verdict_note(verdict, "%s %s, so only the work that it had done by then is judged",
                         part->image->name, ending_text(ending));
        }
    return NULL;
}
