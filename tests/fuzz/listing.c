/* Any text as each framework's listing, its first line as a command line, and the whole as a test's source.
 */
#include "base/text.h"
#include "fuzz.h"
#include "run/suites/framework.h"

#include <string.h>

/* Choosing one test may look at all the others. */
enum { TESTS_TRIED = 20 };

static void read_listing(const struct framework *framework, const char *text)
{
    const strings words = text_split(text_copy_part(text, strcspn(text, "\n")), " ");
    const struct invocation invocation = {"suite", arguments_split(&words, framework->takes_word)};
    REQUIRE(arguments_without(&invocation.arguments, "").count == words.count);
    framework->purpose(&invocation);
    REQUIRE(framework->listing_arguments(&invocation).count > 0);
    if (framework->only_test)
        framework->only_test(&invocation);

    const strings tests = framework->parse_listing(&invocation, text);
    for (size_t i = 0; i < tests.count && i < TESTS_TRIED; i++) {
        /* A copy of its own, so that reading past its end is caught. */
        const char *name = tests.at[i] = text_copy(tests.at[i]);
        REQUIRE(strlen(name) <= strlen(text));
        REQUIRE(framework->test_arguments(&invocation, &tests, i).count > 0);
        const char *const paths[] = {"src/lib.rs", text_format("%s.rs", name)};
        for (size_t path = 0; path < LENGTH(paths); path++)
            framework->defines(&(struct test_source){paths[path], "", text}, "suite", name);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    const char *text = text_copy(text_copy_part((const char *)data, size));
    for (const struct framework *const *framework = frameworks; *framework; framework++)
        read_listing(*framework, text);
    arena_clear(&scratch);
    return 0;
}
