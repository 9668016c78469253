/* A history as JUnit XML: one test case for each commit. */
#include "base/text.h"
#include "render/format.h"
#include "render/history/phrases.h"
#include "render/markup.h"

void junit_history(const struct destination *destination, const struct history *history)
{
    FILE *out = destination->out;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"allocdiff\" "
            "tests=\"%u\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
            history->commits.count, history->regressed, history->commits.count - history->judged);
    EACH(commit, history->commits) {
        const strings lines = history_phrase_details(commit);
        const char *details = markup_xml(text_join(&lines, "; "));
        fprintf(out, "    <testcase classname=\"allocdiff\" name=\"%.12s %s\">", commit->commit,
                markup_xml(text_plain(commit->subject)));
        if (commit->problem)
            fprintf(out, "<skipped message=\"%s\"/>", details);
        else if (commit->regressed)
            fprintf(out, "<failure type=\"regression\" message=\"%s\"/>", details);
        fputs("</testcase>\n", out);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
}
