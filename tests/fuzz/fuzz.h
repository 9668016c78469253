/* What a fuzz target defines, and what the targets share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Called by libFuzzer, or by replay.c. Aborts on a failure, and otherwise returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, whatever NDEBUG says. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fuzz_fail(const char *file, int line, const char *condition);

/* The path of a file in memory that holds these bytes until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
