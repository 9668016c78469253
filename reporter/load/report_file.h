/* Reads back the JSON report of one commit, for its line in a history. */
#pragma once

#include "base/error.h"
#include "model/history.h"

/* Fills in all but the commit's name and subject, and keeps at most `cause_limit` causes. */
FALLIBLE report_file_read(const char *path, size_t cause_limit, struct history_commit *commit);
