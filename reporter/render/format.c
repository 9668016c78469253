/* Lists the output formats, each with its writers. */
#include "render/format.h"

#include "base/text.h"

#include <string.h>

static const struct format formats[] = {
    {"text", text_verdict, listing_text_write, .history = text_history},
    {"json", json_verdict, json_listing, json_error, .history = json_history},
    {"markdown", markdown_verdict, .error = markdown_error, .history = markdown_history},
    {"junit", junit_verdict, .error = junit_error, .history = junit_history},
    {"github", github_verdict, .error = github_error},
    {"sarif", sarif_verdict, sarif_listing, .error = sarif_error},
    {"html", html_verdict, html_listing, html_error, .history = html_history, .wants_flames = true},
    {"folded", folded_verdict, folded_listing, .wants_flames = true, .needs_stacks = true, .is_chart = true},
    {"benchmark", .listing = benchmark_listing, .is_chart = true},
};

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

const char *format_names(bool listing)
{
    strings names = {0};
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (listing ? formats[i].listing != NULL : formats[i].verdict != NULL)
            PUSH(names, formats[i].name);
    return text_join(&names, ", ");
}
