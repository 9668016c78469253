/* Gives each finding three lines: its saving and its place, its source, and the evidence with the cure. */
#include "render/wording/listing_findings.h"

#include "base/text.h"
#include "render/table.h"
#include "render/wording/listing_places.h"
#include "render/wording/phrases.h"

enum { NOTABLE_BLOCKS = 8, NOTABLE_BYTES = 4096 };

const char *finding_evidence(const struct listing *listing, const struct finding *finding)
{
    const struct source_frame *source = finding->original.stack ? cursor_source(finding->original) : NULL;
    const char *original = source ? place_function(source->function) : NULL;
    const char *place = source ? phrase_place(listing->source_root, source) : "";
    const char *evidence =
        waste_evidence(&finding->waste, *place ? text_format("%s (%s)", original, place) : original);
    /* Growth never covers a whole line, because the first block of each chain is needed. */
    const int64_t blocks = finding->waste.blocks, all = finding->line_allocs;
    return blocks >= all - all / 10 || finding->waste.kind == WASTE_GROWTH
               ? evidence
               : text_format("%s That holds for %s of this line's %s blocks.", evidence,
                             number_visible(blocks), number_visible(all));
}

static const char *size_text(int64_t bytes)
{
    static const char *const units[] = {"KB", "MB", "GB", "TB"};
    long double value = bytes;
    size_t unit = 0;
    for (; value >= 1000 && unit < LENGTH(units); unit++)
        value /= 1000;
    return text_format("%s %s", number_text(value, value < 10 ? 1 : 0), unit ? units[unit - 1] : "B");
}

static const char *allocs_text(int64_t allocs)
{
    return text_format("%s alloc%s", number_visible(allocs), plural((uint64_t)allocs));
}

static void add_finding(struct table *table, const struct listing *listing, const struct finding *finding)
{
    const struct waste *waste = &finding->waste;
    table_line(table, NULL);
    table_cell(table, waste->allocs > 0 ? allocs_text(waste->allocs) : "");
    table_cell(table, waste->bytes > 0 ? size_text(waste->bytes) : "");
    table_cell(table, finding->share < 0.005 ? "<1%" : text_format("%.0f%%", 100 * finding->share));
    table_cell(table, waste_kind_names[waste->kind]);
    table_cell(table, place_text(listing->source_root, finding->cursor, waste->stack));
    const char *source = place_source(listing->source_root, finding->cursor);
    table_after(table, text_format("%s      %s %s\n", source ? text_format("      %s\n", source) : "",
                                   text_plain(finding_evidence(listing, finding)), waste_cure(waste)));
}

/* Leaks and oversized blocks can matter although they save few allocations, so the rest is given by kind. */
static const char *rest_text(const struct waste sums[static WASTE_KINDS])
{
    strings parts = {0};
    for (enum waste_kind kind = 0; kind < WASTE_KINDS; kind++)
        if (sums[kind].blocks > 0)
            PUSH(parts, text_format("%s %s", waste_kind_names[kind],
                                    sums[kind].allocs > 0 ? number_visible(sums[kind].allocs)
                                                          : size_text(sums[kind].bytes)));
    return text_join(&parts, ", ");
}

static bool is_notable(const struct waste *waste)
{
    return waste->kind == WASTE_LEAK || waste->blocks >= NOTABLE_BLOCKS || waste->bytes >= NOTABLE_BYTES;
}

/* Findings that are not notable are listed only if all are like that. */
void findings_write(const struct destination *destination, const struct listing *listing)
{
    if (!listing->has_waste)
        return;
    bool has_notable = false;
    EACH(finding, listing->findings)
        has_notable |= is_notable(&finding->waste);
    struct table table = {.indent = "  ", .alignment = "rrrl"};
    struct waste rest[WASTE_KINDS] = {0};
    EACH(finding, listing->findings) {
        if (table.line_count < (destination->top + 1) / 2 && (is_notable(&finding->waste) || !has_notable))
            add_finding(&table, listing, finding);
        else
            waste_add(&rest[finding->waste.kind], &finding->waste);
    }
    const size_t shown = table.line_count, more = listing->findings.count - shown;
    listing_heading(destination, "what to fix first");
    if (shown > 0)
        table_write(&table, destination->out);
    if (more > 0)
        fprintf(destination->out, "  and %zu more, which --format json lists. Allocations by kind: %s\n",
                more, rest_text(rest));
    fprintf(destination->out, "  %s\n",
            shown > 0 ? waste_caveat : "No waste was seen with the inputs that ran.");
}
