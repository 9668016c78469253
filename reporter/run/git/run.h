/* Runs git, with hooks and the other settings that could touch the user's repository turned off. */
#pragma once

#include "base/error.h"

/* Runs `git -C repository ...`, with the arguments up to a NULL. Stores what it prints, without the last
 * newline, in `output`, which may be NULL. */
__attribute__((sentinel)) FALLIBLE git(const char *repository, const char **output, ...);

/* The same for a question whose first answer holds until allocdiff exits, so git is asked only once. */
__attribute__((sentinel)) FALLIBLE git_once(const char *repository, const char **output, ...);

/* As `git`, for a command that is given -z, the only form in which git never quotes a path. */
__attribute__((sentinel)) FALLIBLE git_list(const char *repository, strings *entries, ...);
FALLIBLE git_list_words(const char *repository, strings *entries, const strings *words);

/* Finds a file of the repository's .git folder, such as "objects", which need not exist. */
FALLIBLE git_path(const char *repository, const char *name, const char **path);

/* Runs the command with "--" and the paths after its arguments. As with xargs, it runs as many times as the
 * limit on a command's length requires, and not at all if there are no paths. */
__attribute__((sentinel)) FALLIBLE git_on_paths(const char *repository, const strings *paths, ...);
