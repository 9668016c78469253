/* Replays a window's history twice: to find the lines that hold most, and then to follow their shares. */
#include "explain/profile/timeline.h"

#include "explain/profile/lines.h"

struct line_usage {
    size_t number;
    int64_t held, most_held;
};

typedef VECTOR(struct line_usage) line_usages;

static int most_held_first(const void *left, const void *right)
{
    const struct line_usage *a = left, *b = right;
    return a->most_held != b->most_held ? ORDER(b->most_held, a->most_held) : ORDER(a->number, b->number);
}

static void add_to_usage(struct lines *lines, line_usages *usages, const struct held_change *change)
{
    if (!change->stack)
        return;
    const size_t number = lines_number(lines, change->stack);
    while (number >= usages->count)
        PUSH(*usages, (struct line_usage){.number = number});
    usages->at[number].held += change->bytes;
}

static void note_most_held(line_usages *usages)
{
    EACH(usage, *usages)
        usage->most_held = usage->held > usage->most_held ? usage->held : usage->most_held;
}

/* The peak comes first, so that a line's cursor is in a stack that held something then. */
static line_usages rank_lines(struct lines *lines, const struct heap_history *history)
{
    line_usages usages = {0};
    EACH(held, history->at_peak)
        add_to_usage(lines, &usages, held);
    note_most_held(&usages);
    EACH(usage, usages)
        usage->held = 0;
    size_t next = 0;
    EACH(point, history->points) {
        while (next < point->change_end)
            add_to_usage(lines, &usages, &history->changes.at[next++]);
        note_most_held(&usages);
    }
    SORT(usages, most_held_first);
    return usages;
}

static void add_to_share(struct timeline_point *point, struct lines *lines, const line_usages *shown,
                         const struct held_change *change)
{
    const size_t number = change->stack ? lines_number(lines, change->stack) : SIZE_MAX;
    for (size_t i = 0; i < shown->count; i++)
        if (shown->at[i].number == number)
            point->shares[i] += change->bytes;
}

/* A window's history, with its lines ranked. */
struct replay {
    const struct heap_history *history; /* or NULL */
    struct lines lines;
    line_usages usages;
};

static struct replay replay_open(const struct run *run, const struct window *window, bool by_function)
{
    if (!window || run->stacks < STACKS_LIVE || !window_history(window))
        return (struct replay){0};
    struct replay replay = {window_history(window), .lines = {&run->stack_table, .by_function = by_function}};
    replay.usages = rank_lines(&replay.lines, replay.history);
    return replay;
}

/* Follows the replay's first lines, and frees it. */
static struct timeline replay_finish(struct replay replay)
{
    const struct heap_history *history = replay.history;
    if (!history)
        return (struct timeline){0};
    struct timeline timeline = {.peak_point = history->peak_point};
    struct lines lines = replay.lines;
    line_usages shown = replay.usages;
    EACH(usage, shown)
        if (usage->most_held > 0 && timeline.line_count < TIMELINE_LINES)
            timeline.lines[timeline.line_count++] = lines.cursors.at[usage->number];
    shown.count = (uint32_t)timeline.line_count;

    struct timeline_point now = {0};
    size_t next = 0;
    EACH(point, history->points) {
        while (next < point->change_end)
            add_to_share(&now, &lines, &shown, &history->changes.at[next++]);
        now.bytes = point->bytes;
        now.net = point->net;
        PUSH(timeline.points, now);
    }
    struct timeline_point *peak = &timeline.points.at[timeline.peak_point];
    *peak = (struct timeline_point){.bytes = peak->bytes, .net = peak->net};
    EACH(held, history->at_peak)
        add_to_share(peak, &lines, &shown, held);
    mem_free(shown.at);
    lines_free(&lines);
    return timeline;
}

struct timeline timeline_of(const struct run *run, const struct window *window)
{
    return replay_finish(replay_open(run, window, false));
}

static const struct function *function_of(const struct replay *replay, const struct line_usage *usage)
{
    return cursor_source(replay->lines.cursors.at[usage->number])->function;
}

struct function_choice {
    const struct function *functions[TIMELINE_LINES];
    size_t count;
};

static bool is_chosen(const struct function_choice *choice, const struct function *function)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->functions[i] == function)
            return true;
    return false;
}

/* Merges the two rankings. */
static struct function_choice choose_functions(const struct replay replays[SIDES])
{
    struct function_choice choice = {0};
    for (size_t next[SIDES] = {0, 0}; choice.count < TIMELINE_LINES;) {
        int64_t held[SIDES];
        for (enum side side = 0; side < SIDES; side++)
            held[side] =
                next[side] < replays[side].usages.count ? replays[side].usages.at[next[side]].most_held : 0;
        const enum side side = held[BASE] > held[HEAD] ? BASE : HEAD;
        if (held[side] == 0)
            break;
        const struct function *function = function_of(&replays[side], &replays[side].usages.at[next[side]++]);
        if (!is_chosen(&choice, function))
            choice.functions[choice.count++] = function;
    }
    return choice;
}

void timelines_of_sides(const struct run *const side_runs[SIDES],
                        const struct window *const side_windows[SIDES], struct timeline timelines[SIDES])
{
    struct replay replays[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        replays[side] = replay_open(side_runs[side], side_windows[side], true);
    const struct function_choice choice = choose_functions(replays);
    for (enum side side = 0; side < SIDES; side++) {
        line_usages *usages = &replays[side].usages;
        uint32_t kept = 0;
        EACH(usage, *usages)
            if (is_chosen(&choice, function_of(&replays[side], usage)))
                usages->at[kept++] = *usage;
        usages->count = kept;
        timelines[side] = replay_finish(replays[side]);
    }
}

void timeline_free(struct timeline *timeline)
{
    mem_free(timeline->points.at);
}
