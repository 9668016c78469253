/* Shares out among processes the tests that must follow the same tests on both sides. Each process starts the
 * whole suite, so a process for each of many tests would take quadratic time. */
#pragma once

#include "base/side.h"
#include "model/run.h"

/* A test, and where each side ran it. */
struct test_pair {
    const char *names[SIDES];    /* of its window */
    const char *commands[SIDES]; /* the digests of the command lines */
    int64_t positions[SIDES];    /* which rise as the tests of one process run */
};

typedef VECTOR(struct test_pair) test_pairs;

/* Both windows are a test's, or its companion's. */
struct test_pair test_pair_of(const struct window *base, const struct window *head);

/* These map each test's name to the number of its process, from 1 up. The first puts together tests that have
 * one order on both sides, and sorts the pairs. It returns false if there are few tests, or if they seem to
 * be shuffled. */
bool test_groups_in_order(test_pairs *pairs, struct map *groups);
struct map test_groups_of_one(const strings *names);

/* Whether each process of one side's run had its tests in the order of the sorted pairs. */
bool test_groups_kept_order(const test_pairs *pairs, const struct map *groups, const struct run *run,
                            enum side side);
