/* The pattern repeats every 8 bytes from the start of the block. Its bytes differ from one another, so that
 * no memset can write it, and are never found in UTF-8. As a word it is not a valid address. */
#include "waste/contents.h"

#include <string.h>
#include <sys/auxv.h>

enum { HUGE_SIZE = 128 << 10, PAGES_IN_A_QUERY = 256 };

#define PATTERN UINT64_C(0xf5c1f9f7fdc0fbf6)

typedef uint64_t two_words __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t one_word __attribute__((aligned(1), may_alias));

INLINE char pattern_at(size_t offset)
{
    return (char)(PATTERN >> offset % 8 * 8);
}

/* The eight bytes of the pattern that start at an offset. */
INLINE uint64_t pattern_from(size_t offset)
{
    const unsigned bits = offset * 8 & 63;
    return PATTERN >> bits | PATTERN << (-bits & 63);
}

INLINE void fill(char *block, size_t from, size_t end)
{
    const uint64_t first = pattern_from(from), last = pattern_from(end);
    if (LIKELY(end - from >= sizeof(two_words))) {
        char *const final = block + end - sizeof(two_words);
        for (char *at = block + from; at < final; at += sizeof(two_words))
            *(two_words *)at = (two_words){first, first};
        *(two_words *) final = (two_words){last, last};
    } else if (end - from >= sizeof(one_word)) {
        *(one_word *)(block + from) = first;
        *(one_word *)(block + end - sizeof last) = last;
    } else {
        for (; from < end; from++)
            block[from] = pattern_at(from);
    }
}

/* Returns `from` if the whole range still has the pattern. */
INLINE size_t last_written(const char *block, size_t from, size_t end)
{
    const uint64_t word = pattern_from(end);
    for (; end - from >= sizeof word; end -= sizeof word) {
        const uint64_t difference = *(const one_word *)(block + end - sizeof word) ^ word;
        if (difference)
            return end - (size_t)__builtin_clzl(difference) / 8;
    }
    while (end > from && block[end - 1] == pattern_at(end - 1))
        end--;
    return end;
}

void contents_each_resident(uintptr_t start, uintptr_t end, bool (*visit)(uintptr_t, uintptr_t, void *),
                            void *arg)
{
    const uintptr_t page = getauxval(AT_PAGESZ);
    while (end > start) {
        const size_t left = (end - 1) / page - start / page + 1;
        size_t count = left < PAGES_IN_A_QUERY ? left : PAGES_IN_A_QUERY;
        const uintptr_t first = ((end - 1) / page + 1 - count) * page;
        unsigned char resident[PAGES_IN_A_QUERY];
        if (SYS(mincore, first, count * page, resident) != 0)
            memset(resident, 1, count);
        while (count > 0) {
            const bool is_resident = resident[count - 1] & 1;
            while (count > 0 && (resident[count - 1] & 1) == is_resident)
                count--;
            const uintptr_t from = first + count * page > start ? first + count * page : start;
            if (is_resident && !visit(from, end, arg))
                return;
            end = from;
        }
    }
}

static bool fill_pages(uintptr_t start, uintptr_t end, void *block)
{
    fill(block, start - (uintptr_t)block, end - (uintptr_t)block);
    return true;
}

void contents_fill(char *block, size_t from, size_t size)
{
    if (LIKELY(size - from < HUGE_SIZE))
        fill(block, from, size);
    else
        contents_each_resident((uintptr_t)block + from, (uintptr_t)block + size, fill_pages, block);
}

struct search {
    const char *block;
    bool is_filled;
    size_t written;
};

/* A page that became resident after the fill has zeros instead of the pattern, and so counts as written. */
static bool search_pages(uintptr_t start, uintptr_t end, void *arg)
{
    struct search *search = arg;
    const size_t from = start - (uintptr_t)search->block, to = end - (uintptr_t)search->block;
    const size_t written = search->is_filled ? last_written(search->block, from, to) : to;
    search->written = written > from ? written : 0;
    return search->written == 0;
}

static NOINLINE size_t written_in_huge_block(const char *block, size_t size, bool is_filled)
{
    struct search search = {block, is_filled, 0};
    contents_each_resident((uintptr_t)block, (uintptr_t)block + size, search_pages, &search);
    return search.written;
}

size_t contents_written(const char *block, size_t size, bool is_filled)
{
    if (UNLIKELY(size >= HUGE_SIZE))
        return written_in_huge_block(block, size, is_filled);
    return is_filled ? last_written(block, 0, size) : size;
}

/* Folds the 128-bit product of two words. The constants keep a word of zeros from erasing the other. */
INLINE uint64_t mix(uint64_t a, uint64_t b)
{
    __extension__ const unsigned __int128 product =
        (unsigned __int128)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xc2b2ae3d27d4eb4f);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The last load may overlap the one before, which saves a loop over the last bytes. */
uint64_t contents_hash(const char *bytes, size_t length)
{
    const char *end = bytes + length;
    uint64_t hash = length * PATTERN;
    if (length < sizeof(one_word)) {
        uint64_t word = 0;
        while (bytes < end)
            word = word << 8 | (unsigned char)*bytes++;
        return mix(word, hash);
    }
    for (; end - bytes > 16; bytes += 16)
        hash = mix(*(const one_word *)bytes, *(const one_word *)(bytes + 8) ^ hash);
    return mix(*(const one_word *)(length < 16 ? bytes : end - 16), *(const one_word *)(end - 8) ^ hash);
}

bool contents_are_blank(const char *block, size_t from, size_t end)
{
    while (end > from && (block[end - 1] == 0 || block[end - 1] == pattern_at(end - 1)))
        end--;
    return end <= from;
}
