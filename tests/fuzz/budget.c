/* Any text is a budget or an error, and a budget that is written out reads back the same. The text is also
 * read as the file of sites that lies beside a budget. */
#include "load/budget.h"
#include "base/text.h"
#include "fuzz.h"
#include "judge/budget/sites.h"

#include <string.h>

static bool has_entry(const struct budget *budget, const struct budget_entry *wanted)
{
    EACH(entry, budget->entries)
        if (text_same(entry->pattern, wanted->pattern))
            return text_same(entry->why, wanted->why) && entry->ops == wanted->ops &&
                   memcmp(entry->limits, wanted->limits, sizeof entry->limits) == 0;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    struct budget first, second;
    if (!budget_parse("budget", text_copy_part((const char *)data, size), size, &first)) {
        const char *text = budget_text(&first);
        REQUIRE(!budget_parse("budget", text, strlen(text), &second));
        REQUIRE(second.entries.count == first.entries.count);
        EACH(entry, first.entries)
            REQUIRE(has_entry(&second, entry));
        REQUIRE(text_same(budget_text(&second), text));
    }
    const struct kept_sites *kept;
    const struct error *error = sites_parse("sites", text_copy_part((const char *)data, size), size,
                                            source_frames_resolve((runs[SIDES]){0}, &(strings){0}), &kept);
    REQUIRE(!error != !kept);
    arena_clear(&scratch);
    return 0;
}
