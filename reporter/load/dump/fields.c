/* Reads typed fields from a record, and remembers the first that was wrong. */
#include "load/dump/fields.h"

void field_reject(struct fields *fields, const char *key)
{
    if (!fields->bad)
        fields->bad = key;
}

static int64_t integer(struct fields *fields, const char *key, const json_t *value, int64_t least)
{
    if (json_is_integer(value) && json_integer_value(value) >= least)
        return json_integer_value(value);
    field_reject(fields, key);
    return 0;
}

int64_t field_count(struct fields *fields, const char *key)
{
    return integer(fields, key, json_object_get(fields->object, key), 0);
}

int64_t field_signed(struct fields *fields, const char *key)
{
    return integer(fields, key, json_object_get(fields->object, key), -INT64_MAX);
}

int64_t field_count_or(struct fields *fields, const char *key, int64_t absent)
{
    const json_t *value = json_object_get(fields->object, key);
    return !value || json_is_null(value) ? absent : integer(fields, key, value, 0);
}

const char *field_text_or_null(struct fields *fields, const char *key)
{
    const json_t *value = json_object_get(fields->object, key);
    if (value && !json_is_null(value) && !json_is_string(value))
        field_reject(fields, key);
    return json_string_value(value);
}

const char *field_text(struct fields *fields, const char *key)
{
    const char *text = field_text_or_null(fields, key);
    if (!text)
        field_reject(fields, key);
    return text ? text : "";
}

bool field_flag(const struct fields *fields, const char *key)
{
    return json_is_true(json_object_get(fields->object, key));
}

const json_t *field_array(struct fields *fields, const char *key)
{
    const json_t *array = json_object_get(fields->object, key);
    if (!json_is_array(array))
        field_reject(fields, key);
    return array;
}

int64_t element_count(struct fields *fields, const char *key, const json_t *array, size_t index)
{
    return integer(fields, key, json_array_get(array, index), 0);
}

int64_t element_signed(struct fields *fields, const char *key, const json_t *array, size_t index)
{
    return integer(fields, key, json_array_get(array, index), -INT64_MAX);
}
