/* One function for each type of record. `image` is the one that the record names, if its type has one. */
#pragma once

#include "load/dump/fields.h"
#include "load/parse/dump.h"

typedef void record_reader(struct dump *dump, struct image *image, struct fields *fields);

/* process_records.c */
record_reader read_start, read_fault, read_begun, read_label, read_status;
struct ending read_ending(struct fields *fields);

/* test_records.c */
record_reader read_suite, read_test;
/* launch_records.c. read_origin takes its part of a start record. */
record_reader read_origin, read_exec, read_spawn, read_fork, read_shell, read_reaped, read_missed,
    read_toggle, read_descendant;

/* function_records.c */
record_reader read_function, read_called, read_inlined;

/* window_records.c */
record_reader read_window, read_sites, read_seal;

/* stack_records.c */
record_reader read_module, read_frame, read_stacks;

/* source_records.c */
record_reader read_sources;
