/* What the page knows of the program's code: functions, places in them, the source lines around those places,
 * and the tree of calls. All windows share it, and refer to it by number. */
#pragma once

#include "model/hunks.h"
#include "render/call_tree.h"

#include <stdio.h>

/* It grows as it is used, so do not use it inside a scratch arena. */
struct page_code;

/* `trees` is the report's diff of the two trees, which holds their sources. It may be NULL. */
struct page_code *page_code_new(const char *source_root, const struct hunks *trees);

struct call_tree *page_code_tree(struct page_code *code);

/* Returns the number by which the page knows a place: a line of a function, in one side's build. */
size_t page_code_place(struct page_code *code, enum side side, const struct source_frame *source);

/* Notes the library operation through which a row allocates, if there is one. */
void page_code_add_operation(struct page_code *code, const struct run *run, const struct call_row *row);

/* Writes the JSON that script/data.js describes as CodeData. */
void page_code_write(struct page_code *code, FILE *out, struct arena *scratch);
