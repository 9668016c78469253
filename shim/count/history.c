/* Records a history in constant time for each event.
 *
 * The snapshot at the peak is copy-on-write. A peak is identified by the bytes allocated until then, and each
 * stack saves what it held at that peak just before it next changes. The timeline takes a point whenever the
 * bytes allocated pass a multiple of a step. When it is full, the step doubles and neighbouring points merge.
 */
#include "count/history.h"

#include "base/table.h"
#include "count/chunks.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 16,
    /* A timeline keeps at most this many changes, plus so many for each stack. Past that, points merge. */
    CHANGES_FOR_ANY = 4096,
    CHANGES_FOR_A_STACK = 8,
};

/* What one stack holds. */
struct holding {
    uint32_t stack;
    uint32_t change; /* 1 more than the index of its open change, or 0 */
    int64_t held, held_at_peak;
    uint64_t peak_at; /* of the peak that `held_at_peak` is from */
};

struct recording {
    struct table index; /* of the holdings, by stack; it comes first so that key_of can find the rest */
    int64_t net, peak;
    uint64_t bytes, peak_at;   /* allocated so far, and when the peak was reached */
    uint64_t step, next_point; /* in bytes allocated */
    bool failed;

    struct holding *holdings; /* the first is all zeros, and stands for any stack that has none */
    size_t holding_count, holding_capacity;
    struct held_change *changes;
    size_t change_count, change_capacity;
    size_t closed_changes; /* those that belong to a point */
    size_t point_count, point_limit;
    struct history_point points[];
};

static size_t recording_size(size_t point_limit)
{
    return sizeof(struct recording) + point_limit * sizeof(struct history_point);
}

static struct table_key key_of(const struct table *index, uintptr_t number)
{
    return (struct table_key){((const struct recording *)index)->holdings[number].stack, 0};
}

static const struct table_layout layout = {sizeof(uint32_t), key_of, chunk_alloc, chunk_free};

INLINE struct holding *holding_of(const struct recording *recording, uint32_t stack)
{
    return &recording->holdings[table_get(&recording->index, &layout, (struct table_key){stack, 0})];
}

/* Moves a full array into one of twice the capacity, and returns that. NULL if memory ran out. */
static void *doubled(void *array, size_t *capacity, size_t element_size)
{
    const size_t old_size = *capacity * element_size, count = array ? 2 * *capacity : FIRST_CAPACITY;
    void *larger = chunk_alloc(count * element_size);
    if (!larger)
        return NULL;
    if (array)
        memcpy(larger, array, old_size);
    chunk_free(array, old_size);
    *capacity = count;
    return larger;
}

static bool grow_holdings(struct recording *recording)
{
    struct holding *larger = doubled(recording->holdings, &recording->holding_capacity, sizeof *larger);
    if (larger)
        recording->holdings = larger;
    return larger;
}

static COLD struct holding *add_holding(struct recording *recording, uint32_t stack)
{
    const size_t number = recording->holding_count;
    if (number == recording->holding_capacity && !grow_holdings(recording))
        return NULL;
    recording->holdings[recording->holding_count++].stack = stack;
    return table_set(&recording->index, &layout, (struct table_key){stack, 0}, number)
               ? &recording->holdings[number]
               : NULL;
}

struct recording *recording_new(size_t point_limit)
{
    struct recording *recording = chunk_alloc(recording_size(point_limit));
    if (!recording)
        return NULL;
    *recording =
        (struct recording){.step = 1, .next_point = 1, .holding_count = 1, .point_limit = point_limit};
    recording->failed = !grow_holdings(recording);
    return recording;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    table_release(&recording->index, &layout);
    chunk_free(recording->holdings, recording->holding_capacity * sizeof *recording->holdings);
    chunk_free(recording->changes, recording->change_capacity * sizeof *recording->changes);
    chunk_free(recording, recording_size(recording->point_limit));
}

/* Starts a change for a stack that has none since the last point. Until close_changes, it has the opposite of
 * what the stack held then. Returns false if memory ran out. */
static NOINLINE bool open_change(struct recording *recording, struct holding *holding)
{
    if (recording->change_count == recording->change_capacity) {
        struct held_change *larger = doubled(recording->changes, &recording->change_capacity, sizeof *larger);
        if (!larger)
            return false;
        recording->changes = larger;
    }
    recording->changes[recording->change_count++] = (struct held_change){-holding->held, holding->stack};
    holding->change = (uint32_t)recording->change_count;
    return true;
}

/* Completes the changes since the last point, in the recording's own list or in a copy of it. */
static void close_changes(const struct recording *recording, struct held_change *changes)
{
    for (size_t i = recording->closed_changes; i < recording->change_count; i++)
        changes[i].bytes += holding_of(recording, changes[i].stack)->held;
}

/* Moves the changes from `first` up to `end` down to `start`, with one for each stack and none of 0 bytes.
 * Returns where they then end. */
static size_t merge_changes(struct recording *recording, size_t start, size_t first, size_t end)
{
    struct held_change *changes = recording->changes;
    size_t merged = start, kept = start;
    for (size_t i = first; i < end; i++) {
        const struct held_change change = changes[i];
        struct holding *holding = holding_of(recording, change.stack);
        const size_t index = holding->change;
        if (index > start && index <= merged && changes[index - 1].stack == change.stack) {
            changes[index - 1].bytes += change.bytes;
        } else {
            changes[merged++] = change;
            holding->change = (uint32_t)merged;
        }
    }
    for (size_t i = start; i < merged; i++) {
        holding_of(recording, changes[i].stack)->change = 0;
        if (changes[i].bytes)
            changes[kept++] = changes[i];
    }
    return kept;
}

/* Doubles the step, and keeps the first point that passed each multiple of it. The last point stays too. */
static void thin_points(struct recording *recording)
{
    recording->step *= 2;
    struct history_point before = {0};
    size_t kept = 0, first = 0;
    for (size_t i = 0; i < recording->point_count; i++) {
        const struct history_point point = recording->points[i];
        if (point.bytes / recording->step == before.bytes / recording->step && i + 1 < recording->point_count)
            continue;
        before = (struct history_point){point.bytes,
                                        merge_changes(recording, before.changes, first, point.changes)};
        recording->points[kept++] = before;
        first = point.changes;
    }
    recording->point_count = kept;
    recording->change_count = recording->closed_changes = before.changes;
}

static NOINLINE void add_point(struct recording *recording, uint64_t bytes)
{
    const size_t start = recording->closed_changes;
    close_changes(recording, recording->changes);
    recording->change_count = recording->closed_changes =
        merge_changes(recording, start, start, recording->change_count);
    recording->points[recording->point_count++] = (struct history_point){bytes, recording->change_count};
    while (recording->point_count == recording->point_limit ||
           recording->change_count > CHANGES_FOR_ANY + CHANGES_FOR_A_STACK * recording->holding_count)
        thin_points(recording);
    recording->next_point = (bytes / recording->step + 1) * recording->step;
}

/* The holding of a stack, with an open change. NULL if memory ran out. */
static struct holding *open_holding(struct recording *recording, uint32_t stack)
{
    struct holding *holding = holding_of(recording, stack);
    if (holding == recording->holdings && !(holding = add_holding(recording, stack)))
        return NULL;
    return holding->change || open_change(recording, holding) ? holding : NULL;
}

INLINE uint32_t event_stack(uint64_t event)
{
    return event >> EVENT_STACK_SHIFT & ((1 << EVENT_STACK_BITS) - 1);
}

/* Adds events until a point is due, or one is to be skipped or has no open change, and returns the first that
 * is left. The running totals are kept in locals, because the compiler must assume that a store to a holding
 * aliases the recording's fields. The loop makes no call, so that they stay in registers. */
static NOINLINE const uint64_t *add_to_open_changes(struct recording *recording, const uint64_t *event,
                                                    const uint64_t *end, uint64_t skipped)
{
    int64_t below_peak = recording->peak - recording->net;
    uint64_t allocated = recording->bytes, peak_at = recording->peak_at;
    struct holding *const holdings = recording->holdings;
    const uint32_t *const slots = (const uint32_t *)recording->index.slots->at;
    const size_t shift = recording->index.slots->shift;
    while (event < end && LIKELY(!(*event & skipped))) {
        const uint32_t stack = event_stack(*event);
        struct holding *holding = &holdings[slots[table_hash((struct table_key){stack, 0}) >> shift]];
        if (UNLIKELY(holding->stack != stack))
            holding = holding_of(recording, stack);
        if (UNLIKELY(!holding->change))
            break;
        const int64_t bytes = (int64_t)*event++ >> (64 - EVENT_BYTES_BITS);
        if (UNLIKELY(holding->peak_at != peak_at)) {
            holding->held_at_peak = holding->held;
            holding->peak_at = peak_at;
        }
        holding->held += bytes;
        allocated += (uint64_t)(bytes & ~(bytes >> 63));
        below_peak -= bytes;
        if (UNLIKELY(below_peak < 0)) {
            recording->peak -= below_peak;
            below_peak = 0;
            peak_at = allocated;
        }
        if (UNLIKELY(allocated >= recording->next_point))
            break;
    }
    recording->net = recording->peak - below_peak;
    recording->bytes = allocated;
    recording->peak_at = peak_at;
    return event;
}

void recording_add(struct recording *recording, const uint64_t *events, size_t count, uint64_t skipped)
{
    for (const uint64_t *event = events, *end = events + count; event < end && !recording->failed;) {
        if (*event & skipped)
            event++;
        else if (open_holding(recording, event_stack(*event)))
            event = add_to_open_changes(recording, event, end, skipped);
        else
            recording->failed = true;
        if (recording->bytes >= recording->next_point)
            add_point(recording, recording->bytes);
    }
}

int64_t recording_peak(const struct recording *recording)
{
    return recording->peak;
}

uint64_t recording_bytes(const struct recording *recording)
{
    return recording->bytes;
}

struct history *recording_copy(struct recording *recording, uint64_t ops)
{
    const size_t size = sizeof(struct history) + (recording->point_count + 1) * sizeof(struct history_point) +
                        (recording->change_count + recording->holding_count) * sizeof(struct held_change);
    struct history *history = recording->failed ? NULL : chunk_alloc(size);
    if (!history)
        return NULL;
    struct history_point *points = (struct history_point *)(history + 1);
    struct held_change *changes = (struct held_change *)(points + recording->point_count + 1);
    struct held_change *held = changes + recording->change_count;
    *history =
        (struct history){.peak = recording->peak,
                         .peak_bytes = recording->peak_at,
                         .ops = ops,
                         .size = size,
                         .point_count = recording->point_count,
                         .points = memcpy(points, recording->points, recording->point_count * sizeof *points),
                         .changes = changes,
                         .held = held};
    if (recording->change_count > 0)
        memcpy(changes, recording->changes, recording->change_count * sizeof *changes);
    close_changes(recording, changes);
    if (recording->change_count > recording->closed_changes)
        points[history->point_count++] = (struct history_point){recording->bytes, recording->change_count};
    for (size_t i = 1; i < recording->holding_count; i++) {
        const struct holding *holding = &recording->holdings[i];
        const int64_t bytes = holding->peak_at == recording->peak_at ? holding->held_at_peak : holding->held;
        if (bytes)
            held[history->held_count++] = (struct held_change){bytes, holding->stack};
    }
    return history;
}

void history_free(struct history *history)
{
    if (history)
        chunk_free(history, history->size);
}
