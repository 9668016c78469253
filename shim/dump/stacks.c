#include "dump/stacks.h"

#include "dump/json.h"
#include "stacks/tracer.h"

enum { ROWS_IN_A_RECORD = 512 };

static const struct frame *last_frame;
static const struct stack *last_stack;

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
        }
        json_end();
        last_frame = frame;
    }
}

static void write_stacks(void)
{
    for (const struct stack *stack = last_stack ? last_stack->next : frames_first_stack(); stack;) {
        json_begin("stacks");
        json_number("first", stack->id);
        json_open("links", '[');
        for (size_t rows = 0; stack && rows < ROWS_IN_A_RECORD; rows++, stack = stack->next) {
            json_number(NULL, stack->caller ? stack->caller->id : 0);
            json_number(NULL, stack->frame->id);
            last_stack = stack;
        }
        json_close(']');
        json_end();
    }
}

static bool is_decided(const struct context *context)
{
    for (; context->outer; context = context->outer)
        if (OBSERVE(context->destination->undecided))
            return false;
    return true;
}

static bool has_news(const struct site *site)
{
    return site->made[CALLS] != site->written[CALLS] ||
           OBSERVE(site->freed_bytes) != site->written_freed_bytes;
}

static void write_site(struct site *site)
{
    const calls_and_bytes made = site->made, gain = made - site->written;
    const uint64_t freed_bytes = OBSERVE(site->freed_bytes), smallest = OBSERVE(site->smallest);
    const uint64_t largest = OBSERVE(site->largest), lead = OBSERVE(site->lead);
    const bool one_size = gain[CALLS] == 0 || smallest >= largest;
    json_open(NULL, '[');
    json_number(NULL, site->stack);
    json_number(NULL, gain[CALLS]);
    json_number(NULL, gain[BYTES]);
    if (freed_bytes != site->written_freed_bytes || !one_size)
        json_number(NULL, freed_bytes - site->written_freed_bytes);
    if (!one_size) {
        json_number(NULL, smallest);
        json_number(NULL, largest);
        json_number(NULL, OBSERVE(site->usual));
        /* The lead is over the site's whole life, and the allocations already written may have made it. */
        json_number(NULL, lead > site->written[CALLS] ? lead - site->written[CALLS] : 0);
    }
    json_close(']');
    site->written = made;
    site->written_freed_bytes = freed_bytes;
}

static struct site *next_with_news(struct site *site)
{
    while (site && !has_news(site))
        site = site->next;
    return site;
}

static void write_context(const struct context *context)
{
    for (struct site *site = next_with_news(OBSERVE(context->sites)); site;) {
        json_begin("sites");
        json_open("windows", '[');
        for (const struct context *member = context; member->outer; member = member->outer)
            if (member->destination->window)
                json_number(NULL, member->destination->window->id);
        json_close(']');
        json_open("rows", '[');
        for (size_t rows = 0; site && rows < ROWS_IN_A_RECORD; rows++, site = next_with_news(site->next))
            write_site(site);
        json_close(']');
        json_end();
    }
}

void stacks_write(void)
{
    write_frames();
    write_stacks();
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        const struct tracer *tracer = OBSERVE(thread->tracer);
        for (const struct context *context = tracer ? &tracer->sites.none : NULL; context;
             context = OBSERVE(context->next))
            if (is_decided(context))
                write_context(context);
    }
}

void stacks_reset(void)
{
    last_frame = NULL;
    last_stack = NULL;
}
