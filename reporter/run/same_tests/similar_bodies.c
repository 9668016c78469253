/* Compares bodies by the Dice coefficient of their sets of bigrams, which are pairs of adjacent tokens. An
 * inverted index gives each body a few candidates, so the time is linear. */
#include "run/same_tests/similar_bodies.h"

#include "base/map.h"

#include <libiberty/hashtab.h>

enum { CANDIDATES = 16 };

typedef VECTOR(uint32_t) numbers;

struct matcher {
    numbers *bigrams[SIDES]; /* the sorted hashes, for each body */
    struct map by_bigram;    /* the numbers of head's bodies that have it */
    bool *is_taken;          /* for each of head's bodies */
};

struct match {
    uint32_t base;
    int64_t head; /* or -1 */
    double score;
};

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Punctuation alone is alike in all tests, and is left out. */
static numbers bigrams_of(struct token_range range)
{
    numbers all = {0}, distinct = {0};
    for (const struct token *token = range.first; token + 1 < range.end; token++)
        if (token[0].kind != TOKEN_SYMBOL || token[1].kind != TOKEN_SYMBOL)
            PUSH(all, iterative_hash(token[1].at, token[1].length,
                                     iterative_hash(token[0].at, token[0].length, 0)));
    SORT(all, by_value);
    EACH(hash, all)
        if (hash == all.at || *hash != hash[-1])
            PUSH(distinct, *hash);
    mem_free(all.at);
    return distinct;
}

static double similarity(const numbers *a, const numbers *b)
{
    size_t shared = 0;
    for (uint32_t i = 0, j = 0; i < a->count && j < b->count;) {
        const int order = ORDER(a->at[i], b->at[j]);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return 2.0 * (double)shared / (a->count + b->count);
}

static int shortest_first(const void *a, const void *b)
{
    const numbers *left = *(numbers *const *)a, *right = *(numbers *const *)b;
    return left->count != right->count ? ORDER(left->count, right->count) : ORDER(*left->at, *right->at);
}

/* Tries the free bodies that share its rarest bigrams, and returns the most similar if that reaches `least`.
 */
static struct match best_match(const struct matcher *matcher, uint32_t base, double least)
{
    const numbers *bigrams = &matcher->bigrams[BASE][base];
    VECTOR(numbers *) lists = {0};
    EACH(hash, *bigrams) {
        numbers *list = map_pair_get(&matcher->by_bigram, *hash, 0);
        for (; list && list->count > 0 && matcher->is_taken[*list->at]; list->count--)
            list->at++;
        if (list && list->count > 0)
            PUSH(lists, list);
    }
    SORT(lists, shortest_first);
    struct match best = {base, -1, least};
    size_t tried = 0;
    EACH(list, lists)
        for (uint32_t i = 0; i < (*list)->count && tried++ < CANDIDATES; i++) {
            const uint32_t number = (*list)->at[i];
            const double score =
                matcher->is_taken[number] ? 0 : similarity(bigrams, &matcher->bigrams[HEAD][number]);
            if (score > best.score || (score == best.score && (best.head < 0 || number < best.head)))
                best = (struct match){base, number, score};
        }
    mem_free(lists.at);
    return best;
}

static int closest_first(const void *left, const void *right)
{
    const struct match *a = left, *b = right;
    return a->score != b->score ? ORDER(b->score, a->score) : ORDER(a->base, b->base);
}

const struct test_body *const *similar_bodies_pair(const test_bodies bodies[SIDES])
{
    /* The closest pairs are made first, so that a looser one cannot take their partners. */
    static const double thresholds[] = {1, 0.85, 0.7, 0.5};
    struct matcher matcher = {.is_taken = mem_alloc(bodies[HEAD].count, sizeof(bool))};
    for (enum side side = 0; side < SIDES; side++) {
        matcher.bigrams[side] = mem_alloc(bodies[side].count, sizeof(numbers));
        for (uint32_t i = 0; i < bodies[side].count; i++)
            matcher.bigrams[side][i] = bigrams_of(bodies[side].at[i].tokens);
    }
    for (uint32_t i = 0; i < bodies[HEAD].count; i++)
        EACH(hash, matcher.bigrams[HEAD][i]) {
            void **slot = map_pair_slot(&matcher.by_bigram, *hash, 0);
            *slot = *slot ? *slot : NEW(numbers, 0);
            PUSH(*(numbers *)*slot, i);
        }
    const struct test_body **partners = mem_alloc(bodies[BASE].count, sizeof(struct test_body *));
    VECTOR(struct match) order = {0};
    for (uint32_t i = 0; i < bodies[BASE].count; i++)
        PUSH(order, best_match(&matcher, i, 0));
    SORT(order, closest_first);
    for (size_t round = 0; round < LENGTH(thresholds); round++)
        EACH(first, order) {
            const int64_t best =
                partners[first->base] ? -1 : best_match(&matcher, first->base, thresholds[round]).head;
            if (best >= 0) {
                partners[first->base] = &bodies[HEAD].at[best];
                matcher.is_taken[best] = true;
            }
        }
    return partners;
}
