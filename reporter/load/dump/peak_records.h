/* What live stacks add to a dump: the lifetimes of sites, and the histories of windows. */
#pragma once

#include "load/dump/records.h"

record_reader read_history;

/* Completes the history, if any, of a part whose checkpoint ends with the record `seal`. */
void history_commit(struct window_part *part, struct fields *seal);

/* Reads the `lifetimes` and the `waste` of a sites record into the group that its rows were read into. */
void read_lifetimes(struct image *image, struct site_group *group, struct fields *fields);
