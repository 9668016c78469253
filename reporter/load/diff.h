/* Parses the unified diff that git prints. */
#pragma once

#include "model/hunks.h"

/* Adds a diff made with the prefixes a/ and b/, putting `folder` before its paths. Takes any text. */
void hunks_add(struct hunks *hunks, const char *diff, const char *folder);
