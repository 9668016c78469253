/* Keeps two sets of addresses, each as a sorted array of ranges. Neighbours are joined, so it stays short. */
#include "waste/own_mappings.h"

#include "base/memory.h"
#include "runtime/lock.h"

#include <string.h>
#include <unistd.h>

struct range_set {
    struct address_range *at;
    size_t count, capacity;
};

static struct range_set writable, read_only_files;

/* The index of the first range that ends at or after `address`. */
static size_t first_reaching(const struct range_set *set, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (set->at[middle].end < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(struct range_set *set)
{
    if (set->count < set->capacity)
        return true;
    const size_t capacity = set->capacity ? 2 * set->capacity : 256;
    struct address_range *at = pages_map(capacity * sizeof *at);
    if (!at)
        return false;
    if (set->at) {
        memcpy(at, set->at, set->count * sizeof *at);
        pages_unmap(set->at, set->capacity * sizeof *at);
    }
    *set = (struct range_set){at, set->count, capacity};
    return true;
}

/* Replaces the ranges that touch `range` with their union with it, or with what is left of them without it.
 */
static void change(struct range_set *set, struct address_range range, bool adds)
{
    if (range.start >= range.end || !make_room(set))
        return;
    const size_t first = first_reaching(set, range.start);
    size_t last = first, count = 0;
    struct address_range whole = range, parts[2];
    for (; last < set->count && set->at[last].start <= range.end; last++) {
        whole.start = set->at[last].start < whole.start ? set->at[last].start : whole.start;
        whole.end = set->at[last].end > whole.end ? set->at[last].end : whole.end;
    }
    if (adds)
        parts[count++] = whole;
    if (!adds && whole.start < range.start)
        parts[count++] = (struct address_range){whole.start, range.start};
    if (!adds && whole.end > range.end)
        parts[count++] = (struct address_range){range.end, whole.end};
    if (first + count != last)
        memmove(set->at + first + count, set->at + last, (set->count - last) * sizeof *set->at);
    memcpy(set->at + first, parts, count * sizeof *parts);
    set->count = set->count - (last - first) + count;
}

struct request {
    struct address_range pages;
    const struct range_set *into; /* or NULL, to take them out of both sets */
};

static void assign(void *arg)
{
    const struct request *request = arg;
    change(&writable, request->pages, request->into == &writable);
    change(&read_only_files, request->pages, request->into == &read_only_files);
}

static void allow_writing(void *arg)
{
    const struct address_range pages = *(const struct address_range *)arg;
    for (size_t i = first_reaching(&read_only_files, pages.start);
         i < read_only_files.count && read_only_files.at[i].start < pages.end; i++) {
        const struct address_range file = read_only_files.at[i];
        change(&writable,
               (struct address_range){file.start > pages.start ? file.start : pages.start,
                                      file.end < pages.end ? file.end : pages.end},
               true);
    }
}

static struct address_range whole_pages(const void *start, size_t size)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    return (struct address_range){(uintptr_t)start, ((uintptr_t)start + size + page - 1) & -page};
}

void own_mappings_add(const void *start, size_t size, bool is_read_only_file)
{
    lock_run(assign,
             &(struct request){whole_pages(start, size), is_read_only_file ? &read_only_files : &writable});
}

void own_mappings_remove(const void *start, size_t size)
{
    lock_run(assign, &(struct request){whole_pages(start, size), NULL});
}

void own_mappings_allow_writing(const void *start, size_t size)
{
    struct address_range pages = whole_pages(start, size);
    lock_run(allow_writing, &pages);
}

const struct address_range *own_mappings_list(size_t *count)
{
    *count = writable.count;
    return writable.at;
}
