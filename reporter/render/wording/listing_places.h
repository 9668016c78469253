/* The pieces of text that the sites and the findings of `show` share. All of it is plain: see text_plain. */
#pragma once

#include "render/format.h"

const char *place_function(const struct function *function);

/* The function, its file and line, and the library operation beneath it in `stack`. */
const char *place_text(const char *source_root, struct cursor cursor, uint32_t stack);

/* The line's number and its source, or NULL if that is not to be had. */
const char *place_source(const char *source_root, struct cursor cursor);

/* Writes an empty line and a heading. */
void listing_heading(const struct destination *destination, const char *heading);
