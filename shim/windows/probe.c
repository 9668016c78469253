#include "windows/probe.h"

#include "base/config.h"
#include "base/memory.h"
#include "windows/local.h"

enum { WARMUP = 64, BATCHES = 4, BATCH = 32, BATCHES_LIMIT = 100000 };

static const struct destination nowhere;

/* The one loop that runs the warm-up and every batch, so that all have the same stacks. */
static NOINLINE bool run_batch(struct tally *tally, const struct probe *probe, uint64_t calls,
                               const struct destination *destination, struct totals *measured)
{
    tally->destination = destination;
    local_open(tally);
    for (uint64_t i = 0; i < calls; i++)
        probe->step(probe->arg);
    /* The step may have forked, or ended the probe's own window. */
    if (tally->thread != here.thread || tally->depth != 1)
        return false;
    *measured = local_close(tally);
    tally->destination = &tally->window->destination;
    return tally->thread->pauses == 0;
}

static bool is_cheaper(struct counts a, struct counts b)
{
    return a.allocs != b.allocs ? a.allocs < b.allocs : a.bytes < b.bytes;
}

static void insert_sorted(uint64_t *values, size_t count, uint64_t value)
{
    for (; count > 0 && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

static bool run_batches(struct tally *tally, const struct probe *probe, uint64_t *times, struct totals *best)
{
    struct totals cold, measured;
    struct destination *chosen = NULL;
    if (!run_batch(tally, probe, probe->warmup, &nowhere, &cold))
        return false;
    for (size_t i = 0; i < probe->batches; i++) {
        struct destination *candidate = config.stacks ? arena_alloc(sizeof *candidate) : NULL;
        if (candidate)
            candidate->undecided = true;
        if (!run_batch(tally, probe, probe->batch, candidate ? candidate : &nowhere, &measured))
            return false;
        insert_sorted(times, i, measured.ns);
        struct destination *beaten = candidate;
        if (i == 0 || is_cheaper(measured.counts, best->counts)) {
            *best = measured;
            beaten = chosen;
            chosen = candidate;
        }
        if (beaten)
            PUBLISH(beaten->undecided, false);
    }
    if (chosen) {
        chosen->window = tally->window;
        PUBLISH(chosen->undecided, false);
    }
    best->probed = true;
    best->ops = probe->batch;
    best->ns = (times[(probe->batches - 1) / 2] + times[probe->batches / 2]) / 2;
    best->cold_allocs = cold.counts.allocs;
    best->cold_bytes = cold.counts.bytes;
    return true;
}

static const char *refusal(const struct tally *tally, const struct probe *probe)
{
    if (!probe->step)
        return "probed with no step function";
    if (tally->depth > 0)
        return "probed while it was open";
    if (tally->thread->pauses > 0)
        return "probed during a pause";
    return probe->batches > BATCHES_LIMIT ? "probed with more than 100000 batches" : NULL;
}

bool probe_run(struct tally *tally, struct probe probe, struct totals *result)
{
    probe.warmup = probe.warmup ? probe.warmup : WARMUP;
    probe.batches = probe.batches ? probe.batches : BATCHES;
    probe.batch = probe.batch ? probe.batch : BATCH;
    const char *misuse = refusal(tally, &probe);
    if (misuse) {
        window_misuse(tally->window, misuse);
        return false;
    }
    uint64_t *times = pages_map(probe.batches * sizeof *times);
    if (!times)
        return false;
    const bool sound = run_batches(tally, &probe, times, result);
    pages_unmap(times, probe.batches * sizeof *times);
    if (sound)
        tally_add(tally, result);
    else if (tally->thread == here.thread)
        window_misuse(tally->window, "the probed step left a pause, or the probe's own window, unbalanced");
    return sound;
}
