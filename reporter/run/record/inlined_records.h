/* Keeps in a dump what the debug information says of inlined copies, for when the binaries are gone. */
#pragma once

#include "base/error.h"
#include "model/hook_request.h"

FALLIBLE inlined_records_append(const char *path, const hook_request_list *requests);
