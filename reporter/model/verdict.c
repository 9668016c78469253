/* Answers simple questions about the rows of a verdict. */
#include "model/verdict.h"

#include "base/text.h"

void verdict_note(struct verdict *verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add_new(&verdict->notes, text_format_list(format, arguments));
    va_end(arguments);
}

long double axis_result_change(const struct axis_result *axis_result)
{
    const struct amount *amounts = axis_result->amounts;
    return amounts[BASE].total == UNKNOWN || amounts[HEAD].total == UNKNOWN
               ? 0
               : amount_change(amounts[BASE], amounts[HEAD]);
}

long double row_base(const struct row *row, enum axis axis)
{
    const struct amount *amounts = row->axes[axis].amounts;
    if (amounts[BASE].total == UNKNOWN || amounts[HEAD].total == UNKNOWN)
        return 0;
    return (long double)((int128)amounts[BASE].total * amounts[HEAD].ops) / (long double)amounts[BASE].ops;
}

long double row_change(const struct row *row, enum axis axis)
{
    const struct amount *amounts = row->axes[axis].amounts;
    if (amounts[BASE].total == UNKNOWN || amounts[HEAD].total == UNKNOWN)
        return 0;
    return (long double)amount_difference(amounts[BASE], amounts[HEAD]) / (long double)amounts[BASE].ops;
}

enum status row_alloc_status(const struct row *row)
{
    const enum status allocs = row->axes[AXIS_ALLOCS].status, bytes = row->axes[AXIS_BYTES].status;
    const enum status worse = allocs > bytes ? allocs : bytes;
    return worse == STATUS_NONE ? STATUS_NEUTRAL : worse;
}

bool row_has_status(const struct row *row, enum status status)
{
    for (enum axis axis = 0; axis < AXES; axis++)
        if (row->axes[axis].status == status)
            return true;
    return false;
}

bool row_is_unstable(const struct row *row)
{
    for (enum axis axis = 0; axis < COUNTED_AXES; axis++)
        if (row->axes[axis].ranges)
            return true;
    return false;
}

bool row_is_worth_a_look(const struct row *row)
{
    for (enum axis axis = 0; axis < AXES; axis++)
        if (row->axes[axis].worth_a_look)
            return true;
    return false;
}

bool row_is_notable(const struct row *row)
{
    return row->regressed || row->accepted || row->is_excused || row->presence != MATCHED ||
           row_is_unstable(row) || row_is_worth_a_look(row) || row_has_status(row, STATUS_IMPROVED);
}
