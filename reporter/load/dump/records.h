/* One function for each type of record. `image` is the one that the record names, if its type has one. */
#pragma once

#include "load/dump/fields.h"
#include "model/dump.h"

/* What the parser remembers about an image between records. Every image is the start of one of these. */
struct image_parser {
    struct image image;
    VECTOR(struct window_part *) unsealed_parts;
    VECTOR(struct site_group *) unsealed_groups;
    VECTOR(uint32_t) frames, stacks_by_id; /* indexes into the stack table, by the record's id less 1 */
    struct map test_numbers;               /* by the id of a test's window: its place in the suite, from 1 */
    uint32_t early_groups; /* how many groups of sites were sealed before the outside record */
    bool mid_seal;         /* records have been read that no seal follows yet */
};

static inline struct image_parser *parser_of(const struct image *image)
{
    return (struct image_parser *)image;
}

typedef void record_reader(struct dump *dump, struct image *image, struct fields *fields);

/* process_records.c */
record_reader read_start, read_fault, read_begun, read_label, read_status;
struct ending read_ending(struct fields *fields);

/* test_records.c */
record_reader read_suite, read_outside, read_group, read_test;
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
