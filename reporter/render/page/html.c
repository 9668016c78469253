/* The html format: one page that holds its own style, script and data. page.html has a placeholder for each.
 */
#include "base/text.h"
#include "render/page/profiles.h"
#include "render/page/summary.h"

#include <string.h>

#define FILE_OF_PAGE(file) ".incbin \"reporter/render/page/" file "\"\n"
#define EMBED(name, files)                                                      \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_markup, FILE_OF_PAGE("page.html"));
EMBED(page_style, FILE_OF_PAGE("page.css"));

/* The files become one script, so each may use the names of the others. */
/* clang-format off */
EMBED(page_script,
      FILE_OF_PAGE("script/elements.js")
      FILE_OF_PAGE("script/data.js")
      FILE_OF_PAGE("script/view.js")
      FILE_OF_PAGE("script/lines.js")
      FILE_OF_PAGE("script/boxes.js")
      FILE_OF_PAGE("script/parts/source.js")
      FILE_OF_PAGE("script/parts/advice.js")
      FILE_OF_PAGE("script/parts/windows.js")
      FILE_OF_PAGE("script/parts/heap.js")
      FILE_OF_PAGE("script/parts/legend.js")
      FILE_OF_PAGE("script/parts/flame.js")
      FILE_OF_PAGE("script/parts/sites.js")
      FILE_OF_PAGE("script/parts/history.js")
      FILE_OF_PAGE("script/main.js"));
/* clang-format on */

/* One of the first four is set. */
struct page {
    const struct report *report;
    const struct listing *listing;
    const struct history *history;
    const struct error *error;
    struct page_code *code;
};

static ssize_t write_escaped(void *out, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    for (const char *bracket; (bracket = memchr(bytes, '<', (size_t)(end - bytes))); bytes = bracket + 1) {
        fwrite(bytes, 1, (size_t)(bracket - bytes), out);
        fputs("\\u003c", out);
    }
    fwrite(bytes, 1, (size_t)(end - bytes), out);
    return (ssize_t)size;
}

/* A stream for JSON that escapes every "<", so that the data cannot end its script element. An error in
 * writing shows on `out`. */
static FILE *open_data(FILE *out)
{
    FILE *data = fopencookie(out, "w", (cookie_io_functions_t){.write = write_escaped});
    if (!data)
        out_of_memory();
    return data;
}

static void write_summary(const struct destination *destination, const struct page *page)
{
    if (page->report)
        page_summary_of_verdict(destination, page->report, page->code);
    else if (page->listing)
        page_summary_of_listing(destination, page->listing, page->code);
    else if (page->history)
        page_summary_of_history(destination, page->history);
    else
        page_summary_of_error(destination, page->error);
}

/* There is one line for each window of the summary, in the same order. */
static void write_profiles(FILE *out, const struct page *page)
{
    struct page_profiles profiles = {out, .code = page->code};
    if (page->report)
        EACH(row, page->report->verdict->rows)
            page_profile_write(&profiles, sides_of_row(page->report, *row));
    if (page->listing && page->listing->total)
        page_profile_write(&profiles, sides_of_listed(page->listing, page->listing->total));
    if (page->listing)
        EACH(listed, page->listing->windows)
            page_profile_write(&profiles, sides_of_listed(page->listing, listed->window));
}

static void write_data(struct destination destination, const struct page *page, const char *mark)
{
    destination.out = open_data(destination.out);
    if (text_starts(mark, "/*{report}"))
        write_summary(&destination, page);
    else if (text_starts(mark, "/*{profiles}"))
        write_profiles(destination.out, page);
    else
        page_code_write(page->code, destination.out, destination.scratch);
    fclose(destination.out);
}

static void write_page(const struct destination *destination, const struct page *page)
{
    const char *at = page_markup;
    for (const char *mark; (mark = strstr(at, "/*{")); at = strstr(mark, "}*/") + strlen("}*/")) {
        fwrite(at, 1, (size_t)(mark - at), destination->out);
        if (text_starts(mark, "/*{style}"))
            fputs(page_style, destination->out);
        else if (text_starts(mark, "/*{script}"))
            fputs(page_script, destination->out);
        else
            write_data(*destination, page, mark);
    }
    fputs(at, destination->out);
}

void html_verdict(const struct destination *destination, const struct report *report)
{
    write_page(destination,
               &(struct page){.report = report, .code = page_code_new(report->source_root, report->trees)});
}

void html_listing(const struct destination *destination, const struct listing *listing)
{
    write_page(destination,
               &(struct page){.listing = listing, .code = page_code_new(listing->source_root, NULL)});
}

void html_history(const struct destination *destination, const struct history *history)
{
    write_page(destination, &(struct page){.history = history, .code = page_code_new(NULL, NULL)});
}

void html_error(const struct destination *destination, const struct error *error)
{
    write_page(destination, &(struct page){.error = error, .code = page_code_new(NULL, NULL)});
}
