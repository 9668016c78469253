/* Reads the clock, hashes bytes and builds strings, without any libc function that could allocate. */
#include "base/common.h"

#include <string.h>
#include <time.h>

/* The time of the switch to CLOCK_MONOTONIC_COARSE, or 0. That clock lags behind the precise one, so its
 * readings are clamped to this, to stay monotonic. */
static uint64_t coarse_since;

uint64_t clock_ns(void)
{
    struct timespec now = {0};
    const uint64_t earliest = LOAD_ACQUIRE(coarse_since);
    clock_gettime(earliest ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &now);
    const uint64_t ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return ns > earliest ? ns : earliest;
}

void clock_use_coarse(uint64_t since)
{
    STORE_RELEASE(coarse_since, since);
}

INLINE uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    uint64_t hash = hash_word(seed, length), word;
    for (; length >= sizeof word; length -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_word(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | *at++;
    return hash_word(hash, word);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_append(char *buffer, size_t capacity, const char *text)
{
    const size_t used = strlen(buffer), length = strnlen(text, capacity - used - 1);
    memcpy(buffer + used, text, length);
    buffer[used + length] = '\0';
    return text[length] == '\0';
}

bool text_append_number(char *buffer, size_t capacity, uint64_t number, unsigned base, unsigned width)
{
    char digits[24] = {0};
    size_t first = sizeof digits - 1;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number > 0 || sizeof digits - 1 - first < width);
    return text_append(buffer, capacity, digits + first);
}

uint64_t text_parse_hex(const char *digits, size_t count)
{
    uint64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 4 | (uint64_t)((digits[i] & 15) + (digits[i] > '9' ? 9 : 0));
    return number;
}
