/* The modules, frames and stacks of one run, shared by all its processes. */
#pragma once

#include "base/map.h"

/* What a function's type says of it. Dumps hold these numbers. */
enum signature {
    SIGNATURE_OTHER,
    SIGNATURE_ALLOCATOR, /* it takes a size, and returns an untyped pointer */
    SIGNATURE_NO_RESULT,
    SIGNATURES
};

/* One level of source at a frame. */
struct location {
    const char *function; /* as the compiler named it, or NULL */
    const char *file;     /* or NULL */
    int64_t line;
    enum signature signature;
};

/* Innermost first: the function that the frame calls, where that is known, since it may have left the stack
 * by a tail call; then those that are inlined; then the frame's own. */
typedef VECTOR(struct location) location_list;

struct frame {
    struct module *module; /* NULL for generated code, and for the mark of a stack that was cut off */
    bool is_cut_off;
    bool is_unreadable;                  /* it was cut off by an unwind rule, and not by the depth limit */
    bool is_renamed;                     /* its symbol is not the one that the shim recorded */
    uint64_t offset, start;              /* file addresses; that of the function's start may be 0 */
    const char *symbol;                  /* or NULL */
    location_list locations;             /* empty without debug information */
    struct source_frames *source_frames; /* NULL until the frames are named */
    uint32_t index;
};

/* A struct, class or union of the user's own. */
struct sized_type {
    const char *name;
    int64_t size;
    const char *file; /* or NULL */
    int64_t line;
};

struct module {
    const char *path;
    const char *build_id; /* or NULL */
    VECTOR(struct frame *) frames;
    VECTOR(struct sized_type) types; /* of the compilation units that have frames */
    const char *missing;             /* what its debug information lacks, and the way out; or NULL */
    strings units;                   /* the source file of each of its compilation units */
    bool has_sources;                /* its frames' locations have been looked for */
    uint32_t index;
};

/* A frame under its caller's stack. Stack 0 is the empty one, and every caller comes before its callees. */
struct stack {
    uint32_t caller, frame;
};

struct stack_table {
    VECTOR(struct module *) modules;
    VECTOR(struct frame *) frames;
    VECTOR(struct stack) stacks;
    struct map modules_by_identity, frames_by_place;
    /* For each stack, the outermost of itself and its callers whose frame is in a copy constructor, or 0. It
     * is NULL until the wrappers are marked. */
    const uint32_t *outermost_copies;
};

/* These find the one that is there, or add it. They copy their strings. */
struct module *stack_table_module(struct stack_table *stack_table, const char *path, const char *build_id);
struct frame *stack_table_frame(struct stack_table *stack_table, struct module *module, uint64_t offset);

uint32_t stack_table_add_stack(struct stack_table *stack_table, struct stack stack);

/* The path's last part. */
const char *module_name(const struct module *module);

/* Whether the module is the shim, an allocator, or the C, C++ or Rust runtime: never where a change is made.
 */
bool module_is_runtime(const struct module *module);

/* Whether a source file is in a standard library, an installed library or a downloaded crate. */
bool file_is_library(const char *path);

/* Whether the module is one that the shim itself loaded to unwind stacks, which some dumps list. */
bool module_is_unwinder(const struct module *module);

/* Adds a note for each reason why some stack is cut off, unless `notes` has it. */
void stack_table_note_cut_offs(const struct stack_table *stack_table, strings *notes);
