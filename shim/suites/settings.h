/* The file in which `allocdiff --tests` says which tests to run. shared/test_messages.h lists its keys. */
#pragma once

#include "base/common.h"
#include "shared/test_messages.h"

/* Reads the file. If it cannot be read, there are no settings. */
void settings_load(void);

struct setting {
    const char *key, *value;
};

/* Steps to the next setting, or from a zeroed struct to the first. Returns false after the last. */
bool settings_next(struct setting *setting);

/* The same, passing over the settings that have other keys. */
bool settings_next_of(struct setting *setting, const char *key);
