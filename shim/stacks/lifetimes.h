/* Follows each block from its site's allocation to its free, for COUNTALLOC_STACKS=live. `sites` is always
 * the calling thread's. */
#pragma once

#include "stacks/sites.h"

INLINE struct site_details *lifetimes_details(struct site *site)
{
    struct site_details *details = LOAD_ACQUIRE(site->lifetimes->details);
    return LIKELY(details) ? details : sites_add_details(site);
}

INLINE uint64_t *lifetimes_figure(struct site *site, enum lifetime lifetime)
{
    return lifetime == LIFETIME_UNFREED ? &site->lifetimes->unfreed
           : lifetime == LIFETIME_UNFREED_BYTES
               ? &site->lifetimes->unfreed_bytes
               : &lifetimes_details(site)->counts[lifetime - LIFETIME_TEMPORARY];
}

/* For a figure that only the calling thread writes, and that a checkpoint may be reading. */
INLINE void lifetimes_add(struct site *site, enum lifetime lifetime, uint64_t amount)
{
    uint64_t *count = lifetimes_figure(site, lifetime);
    __atomic_store_n(count, *count + amount, __ATOMIC_RELAXED);
}

/* Notes the thread's latest allocation. Both are NULL for one that can never be a temporary. */
INLINE void lifetimes_set_last(struct sites *sites, struct site *site, const void *block)
{
    __atomic_store_n(&sites->last_block, block, __ATOMIC_RELAXED);
    sites->last_site = site;
}

INLINE void lifetimes_allocated(struct site *site, size_t size)
{
    lifetimes_add(site, LIFETIME_UNFREED, 1);
    lifetimes_add(site, LIFETIME_UNFREED_BYTES, size);
}

/* The latest allocation was a realloc, whose old block has just been freed. */
INLINE void lifetimes_reallocated(struct sites *sites)
{
    if (sites->last_temporary)
        lifetimes_add(sites->last_temporary, LIFETIME_PASSED_ON, 1);
    if (sites->last_site)
        lifetimes_add(sites->last_site, LIFETIME_REALLOCS, 1);
}

/* In these two, `origin` is the site that allocated the block. */
INLINE void lifetimes_freed_by_another_thread(struct site *origin, const void *block, size_t size)
{
    struct site_details *details = lifetimes_details(origin);
    __atomic_add_fetch(&details->foreign_frees, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&details->foreign_freed_bytes, size, __ATOMIC_RELAXED);
    if (__atomic_load_n(&origin->context->owner->last_block, __ATOMIC_RELAXED) == block)
        __atomic_add_fetch(&details->foreign_temporary, 1, __ATOMIC_RELAXED);
}

INLINE void lifetimes_freed_by_own_thread(struct sites *sites, struct site *origin, const void *block,
                                          size_t size)
{
    lifetimes_add(origin, LIFETIME_UNFREED, (uint64_t)-1);
    lifetimes_add(origin, LIFETIME_UNFREED_BYTES, -size);
    sites->last_temporary = block == sites->last_block ? origin : NULL;
    if (sites->last_temporary)
        lifetimes_add(origin, LIFETIME_TEMPORARY, 1);
}

/* Any thread may read a site's figures. */
INLINE void lifetimes_read(const struct site *site, uint64_t counts[static LIFETIMES])
{
    static const struct site_details zeros;
    const struct site_details *details = LOAD_ACQUIRE(site->lifetimes->details);
    details = details ? details : &zeros;
    for (size_t i = LIFETIME_TEMPORARY; i < LIFETIMES; i++)
        counts[i] = LOAD_ACQUIRE(details->counts[i - LIFETIME_TEMPORARY]);
    const uint64_t temporary = LOAD_ACQUIRE(details->foreign_temporary);
    counts[LIFETIME_UNFREED] = LOAD_ACQUIRE(site->lifetimes->unfreed) - LOAD_ACQUIRE(details->foreign_frees);
    counts[LIFETIME_UNFREED_BYTES] =
        LOAD_ACQUIRE(site->lifetimes->unfreed_bytes) - LOAD_ACQUIRE(details->foreign_freed_bytes);
    counts[LIFETIME_TEMPORARY] += temporary;
    counts[LIFETIME_PASSED_ON] += temporary;
}
