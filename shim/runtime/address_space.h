/* What the kernel says of this process's mappings. */
#pragma once

#include "base/common.h"

/* Whether a file is mapped at `address`. It reads /proc/self/maps, and without that says no. */
bool address_space_has_file_at(uintptr_t address);

struct address_range {
    uintptr_t start, end;
};

/* Finds the mapping that holds `address`. Returns false if there is none, or /proc cannot be read. */
bool address_space_find(uintptr_t address, struct address_range *mapping);
