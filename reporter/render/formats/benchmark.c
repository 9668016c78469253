/* The input of github-action-benchmark's `customSmallerIsBetter` tool. */
#include "base/json.h"
#include "base/text.h"
#include "render/format.h"
#include "render/wording/phrases.h"

void benchmark_listing(const struct destination *destination, const struct listing *listing)
{
    struct json_stream stream = json_stream_open(destination->out, NULL, NULL);
    EACH(listed, listing->windows) {
        const struct window *window = listed->window;
        for (enum axis axis = AXIS_ALLOCS; axis <= AXIS_BYTES && listed->is_judged && !window->problem;
             axis++)
            json_stream_add(
                &stream,
                json_pack("{so ss so so}", "name",
                          json_text(text_format("%s %s", text_plain(window->name.key), axis_names[axis])),
                          "unit", phrase_heading(axis), "value",
                          json_exact(amount_value(axis_amount(&window->figures, axis))), "extra",
                          json_sprintf("%jd ops", (intmax_t)window->figures.ops)));
    }
    json_stream_close(&stream);
}
