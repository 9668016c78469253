/* Reads a dump file, a record at a time. */
#pragma once

#include "load/dump/json_lines.h"
#include "model/dump.h"

/* How every dump begins. */
#define DUMP_HEADER_START "{\"format\":\"countalloc\""

/* Reads a dump, adding its frames and stacks to `stack_table`. */
FALLIBLE dump_read(const char *path, struct stack_table *stack_table, struct dump **dump);

/* Whether some process is still writing the open file. */
bool dump_is_in_use(int fd);

/* Reads as much of a dump as has been written, and goes on from there at the next call. */
FALLIBLE dump_read_more(struct dump *dump, struct json_lines *lines);
