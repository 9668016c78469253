/* The records of modules, frames and stacks. Ids count up within an image, and refer only to earlier ones. */
#include "load/dump/records.h"

enum { OFFSET_GENERATED, OFFSET_TOO_DEEP, OFFSET_UNREADABLE };

static struct module *named_module(struct dump *dump, struct fields *fields)
{
    return stack_table_module(dump->stack_table, field_text(fields, "path"),
                              field_text_or_null(fields, "buildId"));
}

void read_module(struct dump *dump, struct image *image, struct fields *fields)
{
    if (field_count(fields, "id") != image->modules.count)
        field_reject(fields, "id");
    PUSH(image->modules, named_module(dump, fields));
}

void read_frame(struct dump *dump, struct image *image, struct fields *fields)
{
    const int64_t module = field_count_or(fields, "module", -1);
    if (field_count(fields, "id") != (int64_t)parser_of(image)->frames.count + 1 ||
        module >= image->modules.count) {
        field_reject(fields, module >= image->modules.count ? "module" : "id");
        return;
    }
    struct frame *frame;
    if (module < 0) {
        const bool is_cut_off = field_flag(fields, "cutOff");
        const bool is_unreadable = field_flag(fields, "unreadable");
        frame = stack_table_frame(dump->stack_table, NULL,
                                  is_unreadable ? OFFSET_UNREADABLE
                                  : is_cut_off  ? OFFSET_TOO_DEEP
                                                : OFFSET_GENERATED);
        frame->is_unreadable = is_unreadable;
        frame->is_cut_off = is_cut_off;
    } else {
        frame = stack_table_frame(dump->stack_table, image->modules.at[module],
                                  (uint64_t)field_count(fields, "offset"));
        frame->start = (uint64_t)field_count(fields, "start");
        if (!frame->symbol)
            frame->symbol = text_copy(field_text_or_null(fields, "symbol"));
    }
    PUSH(parser_of(image)->frames, frame->index);
}

void read_stacks(struct dump *dump, struct image *image, struct fields *fields)
{
    const json_t *links = field_array(fields, "links");
    if (field_count(fields, "first") != (int64_t)parser_of(image)->stacks_by_id.count + 1)
        field_reject(fields, "first");
    for (size_t i = 0; i < json_array_size(links); i += 2) {
        const int64_t caller = element_count(fields, "links", links, i),
                      frame = element_count(fields, "links", links, i + 1);
        if (caller > parser_of(image)->stacks_by_id.count || frame < 1 ||
            frame > parser_of(image)->frames.count) {
            field_reject(fields, "links");
            return;
        }
        const struct stack stack = {caller ? parser_of(image)->stacks_by_id.at[caller - 1] : 0,
                                    parser_of(image)->frames.at[frame - 1]};
        PUSH(parser_of(image)->stacks_by_id, stack_table_add_stack(dump->stack_table, stack));
    }
}
