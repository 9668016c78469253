/* The pieces of JSON that a verdict and a listing share. */
#pragma once

#include "base/json.h"
#include "model/source_frame.h"

#define SET json_object_set_new

enum { CALLERS_KEPT = 32 };

/* Returns a window's totals as an object, or null if `figures` is NULL. */
json_t *json_figures(const struct figures *figures);

/* Returns a frame as {function, file, line, module, offset}. */
json_t *json_source_frame(const char *root, const struct source_frame *source);

/* Returns null if it is given NULL. */
json_t *json_host(const struct run *run);
json_t *json_build(const struct run *run);
