/* What `allocdiff --tests` asks of this process. reporter/run/suites/protocol.h is the other end. */
#pragma once

#include "base/common.h"
#include "shared/test_messages.h"

/* Finds the variable, and returns the role. Returns NULL if it is not set. */
const char *settings_role(void);

/* Overwrites the role in the environment, for the programs that this process starts. The variable keeps its
 * length, so that nothing that copies the environment allocates differently. */
void settings_pass_on(const char *role);

/* Reads the file. Returns false if it cannot be read. */
bool settings_load(void);

struct setting {
    const char *key, *value;
};

/* Steps to the next setting, or from a zeroed struct to the first. Returns false after the last. */
bool settings_next(struct setting *setting);

/* The same, passing over the settings that have other keys. */
bool settings_next_of(struct setting *setting, const char *key);
