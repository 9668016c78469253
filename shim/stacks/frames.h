/* The frames that this process has seen, each kept once. Lookups need no lock. */
#pragma once

#include "runtime/modules.h"
#include "stacks/rule.h"

/* An instruction in a module. It outlives the module, and serves again if that is loaded anew. */
struct frame {
    struct rule rule;
    bool in_shim;                /* left out of stacks */
    uint32_t id;                 /* from 1 */
    const struct module *module; /* NULL for generated code, and for `frames_cut_off` */
    uint64_t offset, function;   /* file addresses; the function's is 0 if unknown */
    const char *symbol;          /* or NULL */
    struct frame *next;
};

/* Changes whenever a module is unloaded: whatever was cached by address is then stale. */
extern INTERNAL uint32_t frames_epoch;

/* Returns NULL if memory ran out. */
const struct frame *frames_at(uintptr_t address);

/* The frame that stands for the missing outer part of a stack. There is one for stacks that passed the depth
 * limit, and one for those that came to an unwind rule which cannot be followed. */
const struct frame *frames_cut_off(bool is_unreadable);
bool frame_is_cut_off(const struct frame *frame);
bool frame_is_unreadable(const struct frame *frame);

/* Tells of a block that the loader is freeing, which may be the link_map of a module that it has unloaded.
 * That happens before anything else can be mapped in its place, and for dlclose calls that no hook sees. */
void frames_loader_freed(const void *block);

/* In order of id. Under the lock. */
const struct frame *frames_first(void);

/* In a forked child. */
void frames_reset(void);
