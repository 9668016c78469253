/* Any text as a command line, with a word on each line. */
#include "base/text.h"
#include "cli/options/command_line.h"
#include "fuzz.h"

#include <getopt.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    strings words = text_split(text_format("allocdiff\n%s", text_copy_part((const char *)data, size)), "\n");
    PUSH(words, NULL);
    struct options options;
    optind = 0;
    const struct error *error = command_line_parse((int)words.count - 1, (char **)words.at, &options);
    REQUIRE(!error || *error->message);
    REQUIRE(options.outputs.count > 0 && options.line.count < words.count);
    arena_clear(&scratch);
    return 0;
}
