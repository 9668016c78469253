/* The `sources` record, in which allocdiff keeps what debug information said of a module. */
#include "load/dump/records.h"

static const char *element_text(const json_t *array, size_t index)
{
    return text_copy(json_string_value(json_array_get(array, index)));
}

static struct location read_location(struct fields *fields, const json_t *row)
{
    const json_int_t signature = json_integer_value(json_array_get(row, 3));
    return (struct location){
        element_text(row, 0), element_text(row, 1), element_count(fields, "frames", row, 2),
        signature > 0 && signature < SIGNATURES ? (enum signature)signature : SIGNATURE_OTHER};
}

static void read_located_frame(struct dump *dump, struct module *module, struct fields *fields,
                               const json_t *row)
{
    struct frame *frame =
        stack_table_frame(dump->stack_table, module, (uint64_t)element_count(fields, "frames", row, 0));
    const char *symbol = element_text(row, 1);
    frame->symbol = symbol ? symbol : frame->symbol;
    frame->locations.count = 0;
    const json_t *locations = json_array_get(row, 2);
    for (size_t i = 0; i < json_array_size(locations); i++)
        PUSH(frame->locations, read_location(fields, json_array_get(locations, i)));
}

static void read_type(struct module *module, struct fields *fields, const json_t *row)
{
    const struct sized_type type = {element_text(row, 0), element_count(fields, "types", row, 1),
                                    element_text(row, 2), element_count(fields, "types", row, 3)};
    if (type.name && type.size > 0)
        PUSH(module->types, type);
    else
        field_reject(fields, "types");
}

void read_sources(struct dump *dump, struct image *image, struct fields *fields)
{
    (void)image;
    struct module *module = stack_table_module(dump->stack_table, field_text(fields, "path"),
                                               field_text_or_null(fields, "buildId"));
    module->has_sources = true;
    const json_t *frames = field_array(fields, "frames"), *types = json_object_get(fields->object, "types");
    for (size_t i = 0; i < json_array_size(frames); i++)
        read_located_frame(dump, module, fields, json_array_get(frames, i));
    for (size_t i = 0; i < json_array_size(types); i++)
        read_type(module, fields, json_array_get(types, i));
    const json_t *units = json_object_get(fields->object, "units");
    for (size_t i = 0; i < json_array_size(units); i++)
        if (json_is_string(json_array_get(units, i)))
            PUSH(module->units, element_text(units, i));
    const char *missing = json_string_value(json_object_get(fields->object, "missing"));
    module->missing = missing ? text_copy(missing) : module->missing;
}
