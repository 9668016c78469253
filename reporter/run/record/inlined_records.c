/* Writes one record for each inlined function, and one without a name for a request that has none. */
#include "run/record/inlined_records.h"

#include "run/record/append.h"

static json_t *record_for(const struct hook_request *request, struct inlined_function function)
{
    return json_pack("{ss so so so so sI}", "type", "inlined", "flag", json_text(request->flag), "glob",
                     json_text(request->glob), "name", json_text(function.name), "caller",
                     json_text(function.caller), "copies", (json_int_t)function.copies);
}

struct error *inlined_records_append(const char *path, const hook_request_list *requests)
{
    EACH(request, *requests) {
        if ((*request)->inlined.count == 0)
            TRY(append_record(path, record_for(*request, (struct inlined_function){0})));
        EACH(function, (*request)->inlined)
            TRY(append_record(path, record_for(*request, *function)));
    }
    return NULL;
}
