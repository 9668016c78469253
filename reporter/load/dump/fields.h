/* Takes fields out of a dump's record. A field that is missing or of the wrong kind reads as a harmless value
 * and is remembered, so that a record is checked once, at the end. */
#pragma once

#include "base/number.h"

#include <jansson.h>

struct fields {
    const json_t *object;
    const char *bad; /* the first field at fault, or NULL */
};

void field_reject(struct fields *fields, const char *key);

/* Reads an integer that must not be negative. */
int64_t field_count(struct fields *fields, const char *key);
int64_t field_signed(struct fields *fields, const char *key);

/* Reads a count, or returns `absent` if the field is missing or null. */
int64_t field_count_or(struct fields *fields, const char *key, int64_t absent);

/* These last only as long as the record. The second gives NULL for a field that is missing or null. */
const char *field_text(struct fields *fields, const char *key);
const char *field_text_or_null(struct fields *fields, const char *key);

bool field_flag(const struct fields *fields, const char *key);
const json_t *field_array(struct fields *fields, const char *key);

/* An element of an array that lies within the field `key`. */
int64_t element_count(struct fields *fields, const char *key, const json_t *array, size_t index);
int64_t element_signed(struct fields *fields, const char *key, const json_t *array, size_t index);
