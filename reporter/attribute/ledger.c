#include "attribute/ledger.h"

#include <math.h>

static int by_key(const void *left, const void *right)
{
    return ORDER(((const struct entry *)left)->key, ((const struct entry *)right)->key);
}

void slice_sort(struct slice slice)
{
    for (size_t i = 1; i < slice.count; i++)
        if (slice.at[i].key < slice.at[i - 1].key) {
            vector_sort(slice.at, slice.count, sizeof *slice.at, by_key);
            return;
        }
}

struct slice slice_take(struct slice *slice)
{
    struct slice taken = {slice->at, 1};
    while (taken.count < slice->count && taken.at[taken.count].key == taken.at[0].key)
        taken.count++;
    *slice = (struct slice){slice->at + taken.count, slice->count - taken.count};
    return taken;
}

struct change ledger_sum(const struct ledger *ledger, struct slice slice)
{
    struct change sum = {0};
    for (size_t i = 0; i < slice.count; i++) {
        const struct site *site = slice.at[i].site;
        const wide weight = ledger->weights[slice.at[i].side];
        sum = change_sum(sum,
                         (struct change){weight * site->allocs, weight * site->bytes,
                                         ledger->has_net ? weight * (site->bytes - site->freed_bytes) : 0});
    }
    return sum;
}

/* An axis on which the window did not change still breaks ties. */
static long double share(wide part, wide whole)
{
    return fabsl((long double)part) / (whole != 0 ? fabsl((long double)whole) : 0x1p80L);
}

long double ledger_weight(const struct ledger *ledger, struct change change)
{
    return share(change.allocs, ledger->total.allocs) + share(change.bytes, ledger->total.bytes) +
           share(change.net, ledger->total.net);
}

static struct change upward(struct change change)
{
    const wide first = change.allocs ? change.allocs : change.bytes ? change.bytes : change.net;
    return first < 0 ? change_negated(change) : change;
}

int change_order(struct change a, struct change b)
{
    a = upward(a);
    b = upward(b);
    return a.allocs != b.allocs ? ORDER(a.allocs, b.allocs)
           : a.bytes != b.bytes ? ORDER(a.bytes, b.bytes)
                                : ORDER(a.net, b.net);
}
