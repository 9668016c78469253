/* A dump cut at any byte is refused, or gives exactly what its last whole seal did. */
#include "base/files.h"
#include "base/text.h"
#include "load/merge/load.h"
#include "model/run.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

/* Every figure that can be judged in the first `length` bytes, or NULL if they are refused. */
static const char *figures_in(const char *dump, size_t length)
{
    const int fd = memfd_create("cut", 0);
    assert_int_equal(write(fd, dump, length), length);
    struct run *run;
    const bool refused = run_load(text_format("/proc/self/fd/%d", fd), NULL, &run);
    close(fd);
    if (refused)
        return NULL;
    strings lines = {0};
    EACH(window, run->windows) {
        const struct figures *figures = &(*window)->figures;
        if (!(*window)->problem)
            PUSH(lines, text_format("%s %jd %jd %jd", (*window)->name.full, (intmax_t)figures->ops,
                                    (intmax_t)figures->allocs, (intmax_t)figures->bytes));
    }
    return text_join(&lines, "\n");
}

static void cut_dump_never_yields_unsealed_figures(void **state)
{
    (void)state;
    char *dump;
    size_t length, seals = 0, refusals = 0;
    assert_null(file_read("tests/samples/v1/run.dump", 1 << 20, &dump, &length));
    const char *sealed = "", *line = dump;
    for (size_t cut = 0; cut <= length; cut++) {
        const char *figures = figures_in(dump, cut);
        const bool counts =
            text_starts(line, "{\"type\":\"seal\"") || text_starts(line, "{\"type\":\"label\"");
        if (dump[cut] == '\n' && counts && figures) {
            assert_string_not_equal(figures, sealed);
            sealed = figures;
            seals++;
        }
        /* Inside a record, there is nothing to be had. */
        if (cut > 0 && dump[cut] != '\n' && dump[cut - 1] != '\n')
            assert_null(figures);
        /* A later process that has started and not ended takes its name's figures away again. */
        const strings lines = text_split(figures ? figures : "", "\n");
        EACH(each, lines)
            assert_non_null(strstr(sealed, *each));
        refusals += !figures;
        line = dump[cut] == '\n' ? dump + cut + 1 : line;
    }
    assert_true(seals >= 3 && refusals > length / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cut_dump_never_yields_unsealed_figures)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
