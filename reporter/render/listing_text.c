/* Writes the table of windows that `show` prints, with each window's processes, threads and sites. */
#include "render/listing_text.h"

#include "base/text.h"
#include "render/table.h"
#include "render/wording/listing_findings.h"
#include "render/wording/listing_places.h"

#include <string.h>

#define YELLOW "\033[33m"
#define BOLD "\033[1m"

enum {
    FIGURE_COLUMNS = 5,
    CALLERS_SHOWN = 4,
    FEW_WINDOWS = 10 /* more than this would push the whole off the screen */
};

static const char *allocs_text(const char *count)
{
    return text_format("%s alloc%s", count,
                       text_same(count + (*count == '+' || *count == '-'), "1") ? "" : "s");
}

static const char *span_text(long double low, long double high)
{
    const int decimals = number_decimals(high - low);
    return low == high ? number_visible(low)
                       : text_format("%s to %s", number_text(low, decimals), number_text(high, decimals));
}

/* Adds a line that has no figures. */
static void add_below(struct table *table, const char *text)
{
    table_line(table, NULL);
    for (size_t i = 0; i < FIGURE_COLUMNS; i++)
        table_cell(table, "");
    table_cell(table, text);
}

static const char *figure_cell(int64_t figure, const char *unit)
{
    return figure != UNKNOWN ? text_format("%s %s", number_visible(figure), unit) : "";
}

static void add_figures(struct table *table, const struct listed_site *figures)
{
    table_line(table, NULL);
    table_cell(table, allocs_text(number_visible(figures->allocs)));
    table_cell(table, figure_cell(figures->bytes, "B"));
    table_cell(table, figure_cell(figures->net, "B held"));
    table_cell(table, figure_cell(figures->peak, "B at peak"));
    table_cell(table, figure_cell(figures->temporary > 0 ? figures->temporary : UNKNOWN, "temporary"));
}

static void add_counts(struct table *table, int64_t allocs, int64_t bytes)
{
    add_figures(table, &(struct listed_site){allocs, bytes, .net = UNKNOWN, .peak = UNKNOWN});
}

static int most_allocs_first(const void *a, const void *b)
{
    return ORDER(((const struct thread_row *)b)->allocs, ((const struct thread_row *)a)->allocs);
}

static void add_threads(struct table *table, const struct window_part *part, size_t top)
{
    struct thread_row *threads = mem_copy(part->threads.at, part->threads.count * sizeof *threads);
    vector_sort(threads, part->threads.count, sizeof *threads, most_allocs_first);
    for (size_t i = 0; i < part->threads.count && i < top; i++) {
        add_counts(table, threads[i].allocs, threads[i].bytes);
        table_cell(table, threads[i].tid
                              ? text_format("  thread %s (tid %jd)", text_plain(threads[i].name),
                                            (intmax_t)threads[i].tid)
                              : text_format("  %s later threads", number_visible(threads[i].threads)));
    }
    if (part->threads.count > top)
        add_below(table, text_format("  and %zu more threads", part->threads.count - top));
    mem_free(threads);
}

static int busiest_part_first(const void *a, const void *b)
{
    return ORDER((*(const struct window_part *const *)b)->figures.allocs,
                 (*(const struct window_part *const *)a)->figures.allocs);
}

static void add_parts(struct table *table, const struct window *window, size_t top)
{
    const size_t count = window->parts.count;
    const struct window_part *first = window->parts.at[0];
    if (count == 1 && (first->threads.count == 0 ||
                       (first->threads.count == 1 && first->threads.at->tid == first->image->pid)))
        return;
    const struct window_part **parts = mem_copy(window->parts.at, count * sizeof(struct window_part *));
    vector_sort(parts, count, sizeof(struct window_part *), busiest_part_first);
    for (size_t i = 0; i < count && i < top; i++) {
        const struct window_part *part = parts[i];
        add_counts(table, part->figures.allocs, part->figures.bytes);
        table_cell(table, text_format("process %s (pid %jd)", text_plain(part->image->name),
                                      (intmax_t)part->image->pid));
        if (part->threads.count > 1 ||
            (part->threads.count == 1 && part->threads.at->tid != part->image->pid))
            add_threads(table, part, top);
    }
    if (count > top)
        add_below(table, text_format("and %zu more processes", count - top));
    mem_free(parts);
}

static const char *sizes_text(const struct listed_site *site)
{
    if (site->smallest == site->largest)
        return text_format("each %s B", number_visible(site->smallest));
    strings usual = {0};
    EACH(size, site->sizes)
        if (size->at_least >= site->allocs / 5 && size->at_least > 1)
            PUSH(usual, number_visible(size->size));
    return text_format("%s B%s%s", span_text(site->smallest, site->largest), usual.count ? ", often " : "",
                       text_join(&usual, " or "));
}

/* The lines that go under a place: its callers, and its source. */
static strings context_lines(const struct listing *listing, struct cursor cursor)
{
    strings lines = {0}, callers = {0};
    for (struct cursor at = cursor_caller(cursor); at.stack && callers.count <= CALLERS_SHOWN;
         at = cursor_caller(at))
        PUSH(callers, callers.count < CALLERS_SHOWN ? place_function(cursor_source(at)->function) : "...");
    if (callers.count > 0)
        PUSH(lines, text_format("  <- %s", text_join(&callers, " <- ")));
    const char *source = place_source(listing->source_root, cursor);
    if (source)
        PUSH(lines, text_format("  %s", source));
    return lines;
}

static void add_site(struct table *table, const struct listing *listing, const struct listed_site *site,
                     bool with_context)
{
    const char *reallocs = site->reallocs > 0 ? text_format("; %s realloc%s", number_visible(site->reallocs),
                                                            plural((uint64_t)site->reallocs))
                                              : "";
    add_figures(table, site);
    table_cell(table, text_format("%s%s", place_text(listing->source_root, site->cursor, site->stack),
                                  site->allocs ? text_format("  (%s%s)", sizes_text(site), reallocs) : ""));
    const strings lines = with_context ? context_lines(listing, site->cursor) : (strings){0};
    EACH(line, lines)
        add_below(table, *line);
}

/* With this row, the column of bytes at the peak sums to the window's peak. */
static void add_rest(struct table *table, const listed_sites *sites, size_t top, int64_t unplaced)
{
    const size_t more = sites->count > top ? sites->count - top : 0;
    if (unplaced == UNKNOWN) {
        if (more > 0)
            add_below(table, text_format("and %zu more site%s", more, plural(more)));
        return;
    }
    struct listed_site rest = {.peak = unplaced};
    for (const struct listed_site *site = sites->at + sites->count - more; site < sites->at + sites->count;
         site++) {
        rest.allocs += site->allocs;
        rest.bytes += site->bytes;
        rest.net += site->net;
        rest.peak += site->peak;
        rest.temporary += site->temporary;
    }
    if (more == 0 && unplaced == 0)
        return;
    add_figures(table, &rest);
    table_cell(table, more ? text_format("(the rest: %zu more site%s)", more, plural(more))
                           : "(the rest: no stack)");
}

static void add_sites(struct table *table, const struct listing *listing, const struct window *window,
                      size_t top)
{
    listed_sites sites = sites_by_line(listing->run, window, listing->weight);
    for (size_t i = 0; i < sites.count && i < top; i++)
        add_site(table, listing, &sites.at[i], window != listing->total);
    add_rest(table, &sites, top, listing->has_lifetimes ? sites_peak_rest(window) : UNKNOWN);
    sites_free(&sites);
}

static const char *window_text(const struct listing *listing, const struct window *window, size_t top,
                               bool with_sites)
{
    if (window->problem)
        return text_format("  not measured: %s\n", text_plain(window->problem));
    struct table table = {.indent = "  ", .alignment = "rrrrr"};
    if (window->figures.cold_allocs > 0) {
        add_counts(&table, window->figures.cold_allocs, window->figures.cold_bytes);
        table_cell(&table, "cold cost, in the probe's warm-up; never gated");
    }
    add_parts(&table, window, top);
    if (with_sites)
        add_sites(&table, listing, window, top);
    if (table.line_count == 0)
        return "";
    struct writer writer;
    table_write(&table, writer_open(&writer));
    return writer_close(&writer);
}

const char *listing_text_parts(const struct listing *listing, const struct window *window, size_t top)
{
    return window_text(listing, window, top, false);
}

static const char *paint(const struct destination *destination, const char *colour)
{
    return destination->colour ? colour : NULL;
}

static void write_notes(const struct destination *destination, const strings *notes)
{
    EACH(note, *notes)
        fprintf(destination->out, "%snote: %s\n", note == notes->at ? "\n" : "", text_plain(*note));
}

static const char *figure_text(int64_t figure)
{
    return figure == UNKNOWN ? "-" : number_visible(figure);
}

static void add_window(struct table *table, const struct window *window, bool with_mapped)
{
    const struct figures *figures = &window->figures;
    const int64_t totals[] = {figures->ops,   figures->allocs, figures->bytes,
                              figures->frees, figures->net,    figures->peak};
    table_cell(table, text_plain(window->name.full));
    for (size_t i = 0; i < LENGTH(totals); i++)
        table_cell(table, figure_text(totals[i]));
    if (with_mapped)
        table_cell(table, figure_text(figures->mapped));
    for (enum axis axis = AXIS_ALLOCS; axis <= AXIS_BYTES; axis++)
        table_cell(table, window->problem ? "-" : number_visible(amount_value(axis_amount(figures, axis))));
    table_cell(table, figures->ns == UNKNOWN ? "-" : number_duration(figures->ns));
    table_cell(table, window->is_process && figures->ns != UNKNOWN ? "(whole-process wall time)" : "");
}

static void write_windows(const struct destination *destination, const struct listing *listing,
                          const listed_windows *shown, bool with_sites)
{
    static const char *const headings[] = {"window", "ops",    "allocs",    "bytes",    "frees", "net",
                                           "peak",   "mapped", "allocs/op", "bytes/op", "time"};
    bool with_mapped = false;
    EACH(listed, *shown)
        with_mapped |= listed->window->figures.mapped > 0;
    struct table table = {.alignment = with_mapped ? "lrrrrrrrrrr" : "lrrrrrrrrr"};
    table_line(&table, paint(destination, BOLD));
    for (size_t i = 0; i < LENGTH(headings); i++)
        if (with_mapped || !text_same(headings[i], "mapped"))
            table_cell(&table, headings[i]);
    EACH(listed, *shown) {
        USE_ARENA(destination->scratch);
        table_line(&table, listed->window->problem ? paint(destination, YELLOW) : NULL);
        add_window(&table, listed->window, with_mapped);
        table_after(&table, with_sites || listed->window->problem
                                ? window_text(listing, listed->window, destination->top, true)
                                : "");
        arena_clear(destination->scratch);
    }
    table_write(&table, destination->out);
}

static void write_whole(const struct destination *destination, const struct listing *listing)
{
    const struct figures *figures = &listing->total->figures;
    fprintf(destination->out, "%s: %s, %s B%s\n", listing->total->name.full,
            allocs_text(number_visible(figures->allocs)), number_visible(figures->bytes),
            figures->net == UNKNOWN ? "" : text_format(", %s B held", number_visible(figures->net)));
    struct table table = {.indent = "  ", .alignment = "rrrrr"};
    add_sites(&table, listing, listing->total, destination->top);
    if (table.line_count > 0) {
        listing_heading(destination, "heaviest lines");
        table_write(&table, destination->out);
    }
    findings_write(destination, listing);
}

static int heaviest_window_first(const void *left, const void *right)
{
    const struct window *a = ((const struct listed_window *)left)->window,
                        *b = ((const struct listed_window *)right)->window;
    return !a->problem != !b->problem               ? ORDER(!a->problem, !b->problem)
           : a->figures.allocs != b->figures.allocs ? ORDER(b->figures.allocs, a->figures.allocs)
                                                    : strcmp(a->name.full, b->name.full);
}

/* Tests that were not measured come first. */
static void write_heaviest_tests(const struct destination *destination, const struct listing *listing)
{
    listed_windows tests = {0};
    EACH(listed, listing->windows)
        if (listed->is_judged)
            PUSH(tests, *listed);
    SORT(tests, heaviest_window_first);
    const size_t half = (destination->top + 1) / 2, more = tests.count > half ? tests.count - half : 0;
    tests.count -= (uint32_t)more;
    write_windows(destination, listing, &tests, false);
    fprintf(destination->out, "%s--filter NAME shows the sites of a test\n",
            more ? text_format("and %s more; ", number_visible(more)) : "");
}

/* A suite opens with its whole, and so does any other run with many windows. */
void listing_text_write(const struct destination *destination, const struct listing *listing)
{
    const bool is_long = listing->selected.count > FEW_WINDOWS;
    const bool opens_with_whole = listing->total && (listing->run->has_tests || is_long);
    if (opens_with_whole) {
        write_whole(destination, listing);
        fputc('\n', destination->out);
    }
    if (is_long && listing->run->has_tests)
        write_heaviest_tests(destination, listing);
    else
        write_windows(destination, listing, &listing->windows, true);
    write_notes(destination, &listing->notes);
    if (!opens_with_whole)
        findings_write(destination, listing);
}
