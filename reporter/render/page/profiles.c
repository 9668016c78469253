/* Writes each side of a window as lists of numbers. A list is a string, in which a zero is left empty. */
#include "render/page/profiles.h"

#include "base/json.h"
#include "base/text.h"
#include "explain/profile/timeline.h"

/* After this many bytes, named windows keep their sites but lose their callers and their heap, so that the
 * page still opens quickly. */
enum { DETAIL_LIMIT = 32 << 20 };

static void write_text(struct page_profiles *profiles, const char *text)
{
    for (; *text; text++, profiles->written++)
        putc_unlocked(*text, profiles->out);
}

/* Every number is followed by a comma. */
static void write_number(struct page_profiles *profiles, int64_t number)
{
    char text[24] = ",";
    if (number != 0)
        snprintf(text, sizeof text, "%jd,", (intmax_t)number);
    write_text(profiles, text);
}

static void write_stacks(struct page_profiles *profiles, enum side side, const struct run *run,
                         const struct window *window, bool with_callers)
{
    call_rows stacks = {0};
    call_tree_add(page_code_tree(profiles->code), side, run, window, with_callers, &stacks);
    write_text(profiles, "\"stacks\":\"");
    EACH(row, stacks) {
        page_code_add_operation(profiles->code, run, row);
        write_number(profiles, row->node);
        for (enum weight weight = 0; weight < WEIGHTS; weight++)
            write_number(profiles, row->weights[weight]);
        write_number(profiles, row->reallocs);
        const bool has_sizes = row->smallest <= row->largest;
        write_number(profiles, has_sizes ? row->smallest : 0);
        write_number(profiles, has_sizes ? row->largest - row->smallest : 0);
    }
    write_text(profiles, "\"");
    mem_free(stacks.at);
}

/* Names the process that the window's history is from. */
static void write_process(struct page_profiles *profiles, const struct window *window)
{
    const struct window_part *const *part = window->parts.at;
    while ((*part)->history != window_history(window))
        part++;
    json_t *name = json_text(
        text_format("%s (pid %jd)", text_plain((*part)->image->name), (intmax_t)(*part)->image->pid));
    json_dumpf(name, profiles->out, JSON_ENCODE_ANY);
    json_decref(name);
}

/* Each point is written as its difference from the one before. */
static void write_heap(struct page_profiles *profiles, enum side side, const struct window *window,
                       const struct timeline *timeline)
{
    write_text(profiles, ",\"heap\":{\"process\":");
    write_process(profiles, window);
    write_text(profiles, ",\"peak\":\"");
    write_number(profiles, (int64_t)timeline->peak_point);
    write_text(profiles, "\",\"places\":\"");
    for (size_t i = 0; i < timeline->line_count; i++)
        write_number(profiles,
                     (int64_t)page_code_place(profiles->code, side, cursor_source(timeline->lines[i])));
    write_text(profiles, "\",\"points\":\"");
    const struct timeline_point start = {0}, *before = &start;
    EACH(point, timeline->points) {
        write_number(profiles, point->bytes - before->bytes);
        write_number(profiles, point->net - before->net);
        for (size_t i = 0; i < timeline->line_count; i++)
            write_number(profiles, point->shares[i] - before->shares[i]);
        before = point;
    }
    write_text(profiles, "\"}");
}

static void write_side(struct page_profiles *profiles, enum side side, const struct run *run,
                       const struct window *window, bool is_whole, struct timeline *timeline)
{
    write_text(profiles, "{\"ops\":\"");
    write_number(profiles, window->figures.ops);
    write_text(profiles, "\",\"weights\":\"");
    for (enum weight weight = 0; weight < WEIGHTS; weight++)
        write_number(profiles, window_has_weight(run, window, weight));
    write_text(profiles, "\",");
    write_stacks(profiles, side, run, window, is_whole);
    if (timeline->points.count > 0)
        write_heap(profiles, side, window, timeline);
    timeline_free(timeline);
    write_text(profiles, "}");
}

void page_profile_write(struct page_profiles *profiles, struct window_sides sides)
{
    const struct window *any = sides.windows[HEAD] ? sides.windows[HEAD] : sides.windows[BASE];
    const bool is_whole = !any || any->is_process || profiles->written < DETAIL_LIMIT;
    write_text(profiles, is_whole ? "{\"sides\":[" : "{\"isReduced\":true,\"sides\":[");
    struct timeline timelines[SIDES] = {0};
    if (is_whole && sides.windows[BASE])
        timelines_of_sides(sides.runs, sides.windows, timelines);
    else if (is_whole)
        timelines[HEAD] = timeline_of(sides.runs[HEAD], sides.windows[HEAD]);
    for (enum side side = 0; side < SIDES; side++) {
        if (sides.windows[side])
            write_side(profiles, side, sides.runs[side], sides.windows[side], is_whole, &timelines[side]);
        else
            write_text(profiles, "null");
        write_text(profiles, side == BASE ? "," : "]}\n");
    }
}
