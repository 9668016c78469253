/* An error is a value that travels up to main. A function that can fail returns one, or NULL. */
#pragma once

#include "base/memory.h"

struct error {
    const char *message; /* the thing, the cause, and the way out */
    const char *detail;  /* lines of another program's output, already made plain; or NULL */
    bool no_match;       /* the dumps were sound, but nothing in them was selected */
};

#define FALLIBLE __attribute__((warn_unused_result)) struct error *

__attribute__((returns_nonnull)) PRINTF_LIKE(1) struct error *error_new(const char *format, ...);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) struct error *error_no_match(const char *format, ...);

#define TRY(call)                      \
    do {                               \
        struct error *error_ = (call); \
        if (error_)                    \
            return error_;             \
    } while (0)
