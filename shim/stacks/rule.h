/* How to get from the registers of one frame to those of its caller. DWARF describes this in terms of the
 * canonical frame address (CFA), which is normally the caller's stack pointer. */
#pragma once

#include "stacks/registers.h"

/* What an offset can be counted from, besides a register. */
enum { BASE_CFA = REGISTERS, BASE_NONE };

/* The value `base + offset` or, if `is_loaded`, the word at that address. */
struct rule_value {
    int32_t offset;
    uint8_t base; /* BASE_NONE if the value cannot be known */
    bool is_loaded;
    uint8_t target; /* in a rule's list, the caller's register that has this value */
};

enum rule_kind {
    RULE_LAST, /* the outermost frame, or one without unwind tables */
    RULE_STEP,
    RULE_UNREADABLE, /* libunwind rejects its tables, or their result does not fit this form */
};

struct rule {
    uint8_t kind;
    bool is_signal_frame;    /* the caller was interrupted, and made no call */
    uint8_t return_register; /* holds the return address once the list has been applied */
    uint8_t count;
    int32_t cfa_addend; /* added to `cfa` after its load */
    struct rule_value cfa;
    const struct rule_value *changed; /* the registers that differ in the caller */
};
