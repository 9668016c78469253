/* The pieces of JSON that a verdict and a listing share. */
#pragma once

#include "attribute/steps.h"
#include "base/json.h"

#define SET json_object_set_new

enum { CALLERS_KEPT = 32 };

/* Integer totals; null for NULL. */
json_t *json_figures(const struct figures *figures);

/* {function, file, line, module, offset} */
json_t *json_step(const char *root, const struct step *step);

/* Null for NULL. */
json_t *json_host(const struct run *run);
json_t *json_build(const struct run *run);
