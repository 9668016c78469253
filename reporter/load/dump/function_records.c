/* Reads the records about functions that were to be hooked. */
#include "base/text.h"
#include "load/dump/records.h"

static struct hook_request *request_of(struct dump *dump, struct fields *fields)
{
    return hook_request_obtain(&dump->hook_requests, field_text(fields, "flag"), field_text(fields, "glob"));
}

static void keep_first(const char **kept, struct fields *fields, const char *key)
{
    if (!*kept)
        *kept = text_copy(field_text_or_null(fields, key));
}

void read_function(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)image;
    struct hook_request *request = request_of(dump, fields);
    request->is_hooked |= field_count_or(fields, "hooked", 0) > 0;
    request->is_exact |= field_flag(fields, "exact");
    request->is_mangled |= field_flag(fields, "mangled");
    request->is_rust |= field_flag(fields, "rust");
    keep_first(&request->problem, fields, "problem");
    keep_first(&request->unwatched, fields, "unwatched");
    const char *reason = field_text_or_null(fields, "refused");
    if (reason)
        PUSH(request->refusals, (struct refusal){text_copy(field_text(fields, "name")), text_copy(reason),
                                                 field_flag(fields, "partial")});
}

void read_called(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)image;
    if (text_same(field_text(fields, "flag"), "pool"))
        PUSH(dump->hook_requests.called_pools, text_copy(field_text(fields, "name")));
}

void read_inlined(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)image;
    struct hook_request *request = request_of(dump, fields);
    request->knows_inlined = true;
    const char *name = field_text_or_null(fields, "name");
    if (name)
        PUSH(request->inlined,
             (struct inlined_function){text_copy(name), text_copy(field_text(fields, "caller")),
                                       field_count(fields, "copies")});
}
