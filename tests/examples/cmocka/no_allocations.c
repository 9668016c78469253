/* A zero-allocation assertion for cmocka. Without the shim it is skipped, because nothing was measured.
 *
 *   cc no_allocations.c $(pkg-config --cflags --libs countalloc cmocka) -o no_allocations
 *   allocdiff run -- ./no_allocations
 *
 * Build it with -DREGRESS to see it fail. */
#include <countalloc.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

/* Fails if step(arg) still allocates once it is warm. A macro, so that the failure names the test's line. */
#define assert_no_allocations(name, step, arg)                                   \
    do {                                                                         \
        struct countalloc_stats measured;                                        \
        if (!countalloc_active())                                                \
            skip();                                                              \
        assert_int_equal(countalloc_probe(name, step, arg, NULL, &measured), 0); \
        assert_int_equal(measured.allocs, 0);                                    \
    } while (0)

enum { LINE_SIZE = 64 };

struct logger {
    char *line;
    unsigned count;
};

static void log_event(void *arg)
{
    struct logger *logger = arg;
#ifdef REGRESS
    free(logger->line);
    logger->line = NULL;
#endif
    if (!logger->line)
        logger->line = malloc(LINE_SIZE);
    if (!logger->line || snprintf(logger->line, LINE_SIZE, "event %u", ++logger->count) < 0)
        abort();
}

static void logging_reuses_its_buffer(void **state)
{
    (void)state;
    struct logger logger = {0};
    assert_no_allocations("logger/event", log_event, &logger);
    free(logger.line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(logging_reuses_its_buffer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
