/* Answers the questions that take the results of several stages. */
#include "model/report.h"

#include "base/text.h"

const struct blame *report_blame(const struct report *report, const struct row *row)
{
    return explanation_blame(&report->explanation, row);
}

bool report_folds(const struct report *report, const struct row *row)
{
    const struct blame *blame = report_blame(report, row);
    const struct causes *causes = report->explanation.causes;
    return blame && blame->has_causes && causes &&
           (report->verdict->budget || causes->window_count > (row->name.is_test ? 1 : CAUSE_WINDOWS_NAMED));
}

strings report_notes(const struct report *report)
{
    const strings *const parts[] = {&report->verdict->notes, &report->explanation.notes, &report->notes,
                                    report->decision ? &report->decision->notes : &(strings){0}};
    strings notes = {0};
    for (size_t i = 0; i < LENGTH(parts); i++)
        EACH(note, *parts[i])
            strings_add_new(&notes, *note);
    return notes;
}
