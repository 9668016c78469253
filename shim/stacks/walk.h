/* Walks the calling thread's stack by the rules of its frames, and notes each word that the walk read. */
#pragma once

#include "stacks/frames.h"

enum { WALK_DEPTH_LIMIT = 1024 };

/* A word of the stack, and what it held. */
struct stack_word {
    const uintptr_t *slot;
    uintptr_t value;
};

/* The registers in one frame. A saved register is read from the stack only when a rule needs it. Most hold
 * unrelated data, and recording those words would make equal stacks miss in the cache of walks. */
struct walk_registers {
    uint64_t known, unread; /* a bit for each; an unread register holds the address at which it was saved */
    uintptr_t at[REGISTERS];
};

/* One thread's working memory for a walk. */
struct walk {
    bool repeatable; /* all the words were noted, so the same words would give the same stack */
    size_t word_count, frame_count;
    struct cpu_registers captured; /* where walk_from_registers starts */
    struct walk_registers registers;
    uintptr_t readable[64]; /* pages known to be readable */
    size_t path_length;
    const struct frame *found[WALK_DEPTH_LIMIT + 1]; /* innermost first */
    struct {
        uint32_t frame, stack;
    } path[WALK_DEPTH_LIMIT + 1]; /* the ids in the last stack, outermost first */
    struct stack_word words[3 * WALK_DEPTH_LIMIT];
};

enum walk_outcome {
    WALK_WHOLE,
    WALK_CUT_OFF,        /* by the depth limit, or by unwind tables that cannot be read */
    WALK_LACKS_REGISTER, /* a frame is found by a register whose value is not known */
    WALK_NO_MEMORY,
};

/* Finds up to `depth` frames above `frame`, the frame address of a function that is still running. This is
 * the quicker start, but it knows only the stack and frame pointers, and it needs FRAME_ADDRESS_GIVES_SP. */
enum walk_outcome walk_from_frame(struct walk *walk, const uintptr_t *frame, size_t depth);

/* Likewise from `walk->captured`, which a function that is still running has filled with cpu_capture. */
enum walk_outcome walk_from_registers(struct walk *walk, size_t depth);

/* The id of the stack of the frames that were found, without the shim's own. 0 if memory ran out. */
uint32_t walk_stack(struct walk *walk, enum walk_outcome outcome);
