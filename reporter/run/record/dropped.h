/* Tells the user which of their variables the steady environment kept from a program. */
#pragma once

#include "model/run.h"

/* A sentence that names the variables which `environment` lacks and the run asked for. If there are none and
 * the command failed, it names all that are lacking, because shells and interpreters read their environment
 * without asking libc. Returns NULL if there is nothing to say. */
const char *dropped_variables_advice(char *const *environment, const struct run *run, struct ending ending);
