/* Attributes, memory orders and system calls that every part of the shim uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Declarations are hidden too, so that the hot path reaches globals without the GOT. */
#define INTERNAL __attribute__((visibility("hidden")))
#define EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Use these for a value that one thread writes and others read without the lock. */
#define LOAD_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* Keeps the compiler from reordering what a signal handler on this thread may see. */
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

_Static_assert(sizeof(void *) == 8, "the size shadow assumes 64-bit addresses: build for x86-64 or aarch64");

/* A system call that returns -errno on failure. Unlike libc's wrappers it keeps errno and is not a
 * cancellation point. Takes up to six arguments of any integer or pointer type. A call that the program's
 * seccomp filter forbids is not made; see base/system_call.h. */
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...) \
    system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long system_call(long number, long a, long b, long c, long d, long e, long f);

/* Nanoseconds on the monotonic clock. */
uint64_t clock_ns(void);

/* From now on, reads the coarse clock, which needs no system call, and gives no time before `since`. With 0,
 * goes back to the precise one. */
void clock_use_coarse(uint64_t since);

/* Hashes some bytes, starting from `seed`. The hash is quick, and is not cryptographic. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length);

bool text_starts_with(const char *text, const char *prefix);

/* Returns what follows the last slash. */
const char *base_name(const char *path);

/* Appends as much of `text` as fits to the string in `buffer`. Returns false if it was cut. */
bool text_append(char *buffer, size_t capacity, const char *text);

/* Appends a number in the same way, in base 10 or 16, padded with zeros to `width` digits. */
bool text_append_number(char *buffer, size_t capacity, uint64_t number, unsigned base, unsigned width);

/* The value of this many hexadecimal digits, which are not checked. */
uint64_t text_parse_hex(const char *digits, size_t count);
