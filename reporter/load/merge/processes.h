/* What became of the processes in a dump. */
#pragma once

#include "model/dump.h"

/* Whether an image is part of the work: all are, except the shell that allocdiff itself started. */
bool image_counts(const struct dump *dump, const struct image *image);

/* Why none of an image's figures can be trusted, with the way out; or NULL. */
const char *image_problem(const struct image *image);

/* Why an image's own window is missing, or NULL if it came to a normal end. */
const char *image_unfinished(const struct dump *dump, const struct image *image);

/* The image's window with this name of the shim's, or NULL if none has been written. */
const struct window_part *image_part(const struct image *image, const char *name);

/* The detail of a fault of this kind, or NULL. */
const char *image_fault(const struct image *image, const char *kind);

/* Looks into a program's file for the reason why the shim did not start in it. See program_file_obstacle. */
typedef const char *obstacle_finder(const char *path, const char *shim, char *const *environment);

/* What has been found in programs' files. Set the first field, and leave the others zero. */
struct obstacle_cache {
    obstacle_finder *find; /* or NULL, to look at no file */
    struct map by_path;
    size_t files_read;
};

/* For a launch whose program wrote no start record, gives the program's name, why it was not measured, and
 * the way out. */
const char *launch_name(const struct launch *launch);
const char *launch_problem(const struct dump *dump, const struct launch *launch,
                           struct obstacle_cache *cache);

/* How the first process ended, through its execs: END_NONE or END_EXEC if that is not known. */
struct ending processes_first_ending(const struct dump *dump);
