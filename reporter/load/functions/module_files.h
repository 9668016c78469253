/* The files of a run's own modules, as they are on disk now. */
#pragma once

#include "model/run.h"

#include <elfutils/libdwfl.h>

typedef void module_visitor(const struct module *module, Dwfl_Module *file, void *arg);

/* Visits each module outside the runtime whose file has the build ID that the dump recorded. A module without
 * one is visited only if `just_ran` says that it cannot have been rebuilt. */
void module_files_each(const struct run *run, bool just_ran, module_visitor *visit, void *arg);
