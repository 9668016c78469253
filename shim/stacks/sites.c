#include "stacks/sites.h"

#include "base/memory.h"

static struct context *context_with(struct sites *sites, struct context *outer,
                                    const struct destination *destination)
{
    if (!outer)
        return NULL;
    struct context *context = table_find(&sites->contexts, (uintptr_t)outer, (uintptr_t)destination);
    if (!context && (context = arena_alloc(sizeof *context))) {
        *context = (struct context){outer, destination, .next = sites->none.next};
        PUBLISH(sites->none.next, context);
        table_put(&sites->contexts, (uintptr_t)outer, (uintptr_t)destination, context);
    }
    return context;
}

struct context *sites_find_context(struct sites *sites, struct thread *thread)
{
    struct context *context = &sites->none;
    sites->shared = OBSERVE(shared_open_set);
    if (thread->current == thread->counting) {
        for (const struct window_set *set = sites->shared; set; set = set->rest)
            context = context_with(sites, context, set->destination);
        const struct tally *tally = thread->innermost;
        while (tally && tally->outer)
            tally = tally->outer;
        for (; tally; tally = tally->inner)
            context = context_with(sites, context, tally->destination);
    }
    return thread->context = context;
}

struct site *sites_find(struct sites *sites, struct context *context, uint32_t stack)
{
    struct site *site = table_find(&sites->by_stack, (uintptr_t)context, stack);
    if (!site && (site = arena_alloc(sizeof *site))) {
        site->stack = stack;
        site->smallest = UINT64_MAX;
        site->next = context->sites;
        PUBLISH(context->sites, site);
        table_put(&sites->by_stack, (uintptr_t)context, stack, site);
    }
    return site;
}
