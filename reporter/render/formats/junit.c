/* JUnit XML for GitLab and Jenkins: one test case for each window. */
#include "base/text.h"
#include "render/format.h"
#include "render/markup.h"
#include "render/wording/cause_text.h"
#include "render/wording/decision_text.h"
#include "render/wording/details.h"
#include "render/wording/phrases.h"

static void open_suite(FILE *out, size_t tests, size_t failures, size_t errors, size_t skipped)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    fprintf(
        out,
        "  <testsuite name=\"allocdiff\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
        tests, failures, errors, skipped);
}

static void close_suite(FILE *out)
{
    fputs("  </testsuite>\n</testsuites>\n", out);
}

static bool is_skipped(const struct row *row)
{
    return row->presence != MATCHED && !row->regressed;
}

static void write_case(const struct destination *destination, const struct report *report,
                       const struct row *row)
{
    FILE *out = destination->out;
    fprintf(out, "    <testcase classname=\"allocdiff\" name=\"%s\"", markup_xml(text_plain(row->key)));
    if (!row_is_notable(row)) {
        fputs("/>\n", out);
        return;
    }
    const char *details = markup_xml(details_of_row(report, row, destination->top)),
               *status = phrase_status(report, row);
    const char *rises = markup_xml(phrase_rises(row));
    if (row->regressed)
        fprintf(out, ">\n      <failure type=\"regression\" message=\"%s\">%s\n%s%s</failure>\n", rises,
                rises, details,
                row == report->verdict->rows.at[0]
                    ? markup_xml(decision_text_ending(report, destination->top))
                    : "");
    else if (is_skipped(row))
        fprintf(out, ">\n      <skipped message=\"%s\"/>\n", status);
    else
        fprintf(out, ">\n      <system-out>%s %s\n%s</system-out>\n", status, rises, details);
    fputs("    </testcase>\n", out);
}

static void write_property(FILE *out, const char *name, const char *text)
{
    const strings lines = text_split(text, "\n");
    fprintf(out, "      <property name=\"%s\" value=\"%s\"/>\n", name, markup_xml(text_join(&lines, "; ")));
}

/* The causes are written as properties, because the schema puts those first, and system-out after the test
 * cases. */
static void write_causes(const struct destination *destination, const struct report *report)
{
    const struct causes *causes = report->explanation.causes;
    const size_t count = causes && causes->leads ? causes->list.count : 0;
    if (count == 0 && !report->first_rise.commit)
        return;
    fputs("    <properties>\n", destination->out);
    if (report->first_rise.commit)
        write_property(destination->out, "firstRise", cause_text_first_rise(report));
    for (size_t i = 0; i < count && i < destination->top; i++)
        write_property(destination->out, text_format("cause %zu", i + 1),
                       cause_text_one(report, &causes->list.at[i]));
    fputs("    </properties>\n", destination->out);
}

void junit_verdict(const struct destination *destination, const struct report *report)
{
    size_t skipped = 0;
    EACH(row, report->verdict->rows)
        skipped += is_skipped(*row);
    open_suite(destination->out, report->verdict->rows.count, report->verdict->counts.regressed, 0, skipped);
    write_causes(destination, report);
    EACH(row, report->verdict->rows)
        write_case(destination, report, *row);
    const char *totals = decision_text_totals(report);
    fprintf(destination->out, "    <system-out>%s</system-out>\n",
            markup_xml(text_format("%s  %s\n%s%s%s%s", phrase_result(report), decision_text_headline(report),
                                   totals, *totals ? "\n" : "", decision_text_accepted(report),
                                   decision_text_ending(report, destination->top))));
    close_suite(destination->out);
}

void junit_error(const struct destination *destination, const struct error *error)
{
    const char *message = markup_xml(text_plain(error->message));
    open_suite(destination->out, 1, 0, 1, 0);
    fprintf(destination->out,
            "    <testcase classname=\"allocdiff\" name=\"verdict\">\n      <error "
            "message=\"%s\">%s\n%s</error>\n    </testcase>\n",
            message, message, markup_xml(error->detail ? error->detail : ""));
    close_suite(destination->out);
}
