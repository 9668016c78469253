/* What a function's declared type says about its part in allocating. */
#pragma once

#include "model/stack_table.h"

#include <elfutils/libdw.h>

enum signature signature_of(Dwarf_Die *function);
