/* Keeps the tables of frames, and learns the rule and the symbol of each new frame. */
#include "stacks/frames.h"

#include "base/memory.h"
#include "base/table.h"
#include "elf/symbols.h"
#include "runtime/lock.h"
#include "stacks/unwind_rules.h"

#include <string.h>

enum { OFFSET_GENERATED = 1, OFFSET_TOO_DEEP, OFFSET_UNREADABLE, OFFSET_SIGNAL_RETURN };

uint32_t frames_epoch;

static struct {
    struct table by_address; /* and by the epoch in which the address meant that frame */
    struct table by_offset;
    struct frame *first, *last;
} known;

static struct frame *add_frame(struct frame model)
{
    struct frame *frame = arena_alloc(sizeof *frame);
    if (!frame)
        return NULL;
    *frame = model;
    frame->id = known.last ? known.last->id + 1 : 1;
    if (!table_put(&known.by_offset, (uintptr_t)frame->module, frame->offset, frame))
        return NULL;
    *(known.last ? &known.last->next : &known.first) = frame;
    return known.last = frame;
}

static struct frame *frame_without_module(uint64_t offset, struct rule rule)
{
    struct frame *frame = table_find(&known.by_offset, 0, offset);
    return frame ? frame : add_frame((struct frame){.rule = rule, .offset = offset});
}

static struct frame *frame_in(const struct mapping *mapping, uintptr_t address)
{
    struct module *module = modules_find(mapping->map);
    if (!module)
        return NULL;
    struct frame model = {.module = module, .offset = address - module->bias};
    struct frame *frame = table_find(&known.by_offset, (uintptr_t)module, model.offset);
    if (frame)
        return frame;
    uintptr_t function;
    model.rule = unwind_rules_find(mapping, address, &function);
    model.function = function ? function - module->bias : 0;
    model.in_shim = (uintptr_t)frame_in - mapping->start < mapping->end - mapping->start;
    model.symbol = model.in_shim ? NULL : symbols_find(module, model.offset);
    return add_frame(model);
}

struct request {
    uintptr_t address;
    const struct frame *frame;
};

static struct frame *find_frame(uintptr_t address)
{
    struct rule rule = {.kind = RULE_LAST};
    if (unwind_rules_find_signal_return(address, &rule))
        return frame_without_module(OFFSET_SIGNAL_RETURN, rule);
    struct mapping mapping;
    return modules_find_mapping(address, &mapping) ? frame_in(&mapping, address)
                                                   : frame_without_module(OFFSET_GENERATED, rule);
}

static void learn_frame(void *arg)
{
    struct request *request = arg;
    struct frame *frame = find_frame(request->address);
    if (frame && table_put(&known.by_address, request->address, frames_epoch, frame))
        request->frame = frame;
}

const struct frame *frames_at(uintptr_t address)
{
    struct request request = {address,
                              .frame = table_find(&known.by_address, address, LOAD_ACQUIRE(frames_epoch))};
    if (UNLIKELY(!request.frame))
        lock_run(learn_frame, &request);
    return request.frame;
}

static void find_cut_off(void *arg)
{
    struct request *request = arg;
    request->frame = frame_without_module(request->address, (struct rule){.kind = RULE_LAST});
}

const struct frame *frames_cut_off(bool is_unreadable)
{
    const uintptr_t offset = is_unreadable ? OFFSET_UNREADABLE : OFFSET_TOO_DEEP;
    struct request request = {offset, .frame = table_find(&known.by_offset, 0, offset)};
    if (!request.frame)
        lock_run(find_cut_off, &request);
    return request.frame;
}

bool frame_is_cut_off(const struct frame *frame)
{
    return !frame->module && (frame->offset == OFFSET_TOO_DEEP || frame->offset == OFFSET_UNREADABLE);
}

bool frame_is_unreadable(const struct frame *frame)
{
    return !frame->module && frame->offset == OFFSET_UNREADABLE;
}

static void forget_module(void *block)
{
    if (modules_forget(block))
        STORE_RELEASE(frames_epoch, frames_epoch + 1);
}

void frames_loader_freed(const void *block)
{
    lock_run(forget_module, (void *)block);
}

const struct frame *frames_first(void)
{
    return known.first;
}

void frames_reset(void)
{
    memset(&known, 0, sizeof known);
}
