/* Writes the frames and stacks that are new, and what each site has gained since the last checkpoint. */
#include "dump/stacks.h"

#include "base/memory.h"
#include "dump/json.h"
#include "runtime/config.h"
#include "stacks/lifetimes.h"
#include "stacks/stack_ids.h"
#include "stacks/tracer.h"
#include "waste/leaks.h"
#include "waste/waste.h"

#include <string.h>

enum { ROWS_IN_A_RECORD = 512 };

static const struct frame *last_frame;
static uint32_t last_stack;

static void write_frames(void)
{
    for (const struct frame *frame = last_frame ? last_frame->next : frames_first(); frame;
         frame = frame->next) {
        json_begin("frame");
        json_number("id", frame->id);
        if (frame->module) {
            json_number("module", frame->module->id);
            json_number("offset", frame->offset);
            json_number("start", frame->function);
            json_text("symbol", frame->symbol);
        } else if (frame_is_cut_off(frame)) {
            json_bool("cutOff", true);
            json_bool("unreadable", frame_is_unreadable(frame));
        }
        json_end();
        last_frame = frame;
    }
}

static void write_stacks(void)
{
    while (last_stack < stack_ids_count()) {
        json_begin("stacks");
        json_number("first", last_stack + 1);
        json_open("links", '[');
        for (size_t rows = 0; last_stack < stack_ids_count() && rows < ROWS_IN_A_RECORD; rows++) {
            const struct stack stack = stack_ids_stack(++last_stack);
            json_number(NULL, stack.caller);
            json_number(NULL, stack.frame);
        }
        json_close(']');
        json_end();
    }
}

static bool is_decided(const struct window_context *context)
{
    for (; context->outer; context = context->outer)
        if (LOAD_ACQUIRE(context->target->undecided))
            return false;
    return true;
}

/* The figures of a site that the dump gives as gains. */
enum { FIGURE_CALLS, FIGURE_BYTES, FIGURE_FREED, FIGURE_LIFETIMES, FIGURES = FIGURE_LIFETIMES + LIFETIMES };

static void read_figures(const struct site *site, uint64_t figures[static FIGURES])
{
    const calls_and_bytes allocated = site->allocated;
    memset(figures, 0, FIGURES * sizeof *figures);
    figures[FIGURE_CALLS] = allocated[CALLS];
    figures[FIGURE_BYTES] = allocated[BYTES];
    figures[FIGURE_FREED] = LOAD_ACQUIRE(site->freed_bytes);
    if (config.stacks == STACKS_LIVE)
        lifetimes_read(site, figures + FIGURE_LIFETIMES);
}

/* Most figures are small, so what has been written is kept packed: a byte that gives the buffer's size, and
 * then each figure in LEB128. */
static void keep_as_written(struct site *site, const uint64_t figures[static FIGURES])
{
    uint8_t packed[1 + 10 * FIGURES];
    size_t size = 1;
    for (size_t i = 0; i < FIGURES; i++) {
        uint64_t rest = figures[i];
        for (; rest >= 0x80; rest >>= 7)
            packed[size++] = (uint8_t)(rest | 0x80);
        packed[size++] = (uint8_t)rest;
    }
    if (!site->written || site->written[0] < size) {
        const size_t room = (size + 15) & ~(size_t)15;
        if (!(site->written = arena_alloc(room)))
            return;
        site->written[0] = (uint8_t)room;
    }
    memcpy(site->written + 1, packed + 1, size - 1);
}

static uint64_t read_leb128(const uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

struct row {
    const struct site *site;
    uint64_t earlier_calls, gains[FIGURES];
};

/* Returns whether the site has gained anything, which then counts as written. */
static bool take_row(struct site *site, struct row *row)
{
    uint64_t figures[FIGURES], any = 0;
    read_figures(site, figures);
    const uint8_t *packed = site->written ? site->written + 1 : NULL;
    for (size_t i = 0; i < FIGURES; i++)
        any |= row->gains[i] = figures[i] - (packed ? read_leb128(&packed) : 0);
    row->site = site;
    row->earlier_calls = figures[FIGURE_CALLS] - row->gains[FIGURE_CALLS];
    if (any)
        keep_as_written(site, figures);
    return any;
}

static void write_site(const struct row *row)
{
    const struct site *site = row->site;
    const uint64_t smallest = LOAD_ACQUIRE(site->smallest), largest = LOAD_ACQUIRE(site->largest);
    const uint64_t lead = LOAD_ACQUIRE(site->lead);
    const bool one_size = row->gains[FIGURE_CALLS] == 0 || smallest >= largest;
    json_open(NULL, '[');
    json_number(NULL, site->stack);
    json_number(NULL, row->gains[FIGURE_CALLS]);
    json_number(NULL, row->gains[FIGURE_BYTES]);
    if (row->gains[FIGURE_FREED] != 0 || !one_size)
        json_signed(NULL, (int64_t)row->gains[FIGURE_FREED]);
    if (!one_size) {
        json_number(NULL, smallest);
        json_number(NULL, largest);
        json_number(NULL, LOAD_ACQUIRE(site->usual));
        /* The vote covers the site's whole life. Allocations in earlier rows may account for that much of its
         * lead, so they are subtracted. */
        json_number(NULL, lead > row->earlier_calls ? lead - row->earlier_calls : 0);
    }
    json_close(']');
}

/* The zeros at the end of a row are left out. */
static void write_lifetimes(const struct row *row)
{
    size_t end = FIGURES;
    while (end > FIGURE_LIFETIMES && row->gains[end - 1] == 0)
        end--;
    json_open(NULL, '[');
    for (size_t i = FIGURE_LIFETIMES; i < end; i++)
        json_signed(NULL, (int64_t)row->gains[i]);
    json_close(']');
}

static void write_rows(const char *key, const struct row *rows, size_t count,
                       void (*write)(const struct row *))
{
    json_open(key, '[');
    for (size_t i = 0; i < count; i++)
        write(&rows[i]);
    json_close(']');
}

static void begin_record(const struct window_context *context)
{
    json_begin("sites");
    json_open("windows", '[');
    for (const struct window_context *member = context; member->outer; member = member->outer)
        if (member->target->window)
            json_number(NULL, member->target->window->id);
    json_close(']');
}

static void write_context(const struct window_context *context)
{
    static struct row rows[ROWS_IN_A_RECORD];
    for (struct site *site = LOAD_ACQUIRE(context->sites); site;) {
        size_t count = 0;
        for (; site && count < ROWS_IN_A_RECORD; site = site->next)
            count += take_row(site, &rows[count]);
        if (count == 0)
            return;
        begin_record(context);
        write_rows("rows", rows, count, write_site);
        if (config.stacks == STACKS_LIVE)
            write_rows("lifetimes", rows, count, write_lifetimes);
        json_end();
    }
}

static bool has_news(const struct tally_row *row)
{
    return LOAD_ACQUIRE(row->figures[ROW_BLOCKS]) != row->written[ROW_BLOCKS] &&
           is_decided(row->site->context);
}

static void write_tally_row(struct tally_row *row)
{
    json_open(NULL, '[');
    json_number(NULL, row->site->stack);
    json_number(NULL, row->observation.seen);
    for (size_t i = 0; i < ROW_FIGURES; i++) {
        const uint64_t figure = LOAD_ACQUIRE(row->figures[i]);
        json_number(NULL, figure - row->written[i]);
        row->written[i] = figure;
    }
    json_number(NULL, LOAD_ACQUIRE(row->most_written));
    json_number(NULL, LOAD_ACQUIRE(row->successor_size));
    json_number(NULL, row->observation.original);
    json_number(NULL, row->observation.successor);
    json_number(NULL, row->observation.end);
    json_close(']');
}

/* A block belongs to the windows in which it was allocated, so a record has rows of one context. */
static void write_tally(const struct tally *tally)
{
    for (struct tally_row *row = LOAD_ACQUIRE(tally->rows); row;) {
        if (!has_news(row)) {
            row = row->next;
            continue;
        }
        const struct window_context *context = row->site->context;
        begin_record(context);
        write_rows("rows", NULL, 0, write_site);
        write_rows("lifetimes", NULL, 0, write_lifetimes);
        json_open("waste", '[');
        for (size_t count = 0; row && row->site->context == context && count < ROWS_IN_A_RECORD;
             row = row->next)
            if (has_news(row)) {
                write_tally_row(row);
                count++;
            }
        json_close(']');
        json_end();
    }
}

static void write_waste(void)
{
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (LOAD_ACQUIRE(thread->waste))
            write_tally(&thread->waste->tally);
    write_tally(leaks_tally());
}

void stacks_write_new_stacks(void)
{
    write_frames();
    write_stacks();
}

void stacks_write(void)
{
    stacks_write_new_stacks();
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        const struct tracer *tracer = LOAD_ACQUIRE(thread->tracer);
        for (const struct window_context *context = tracer ? &tracer->sites.none : NULL; context;
             context = LOAD_ACQUIRE(context->next))
            if (is_decided(context))
                write_context(context);
    }
    if (config.waste)
        write_waste();
}

void stacks_reset(void)
{
    last_frame = NULL;
    last_stack = 0;
}
