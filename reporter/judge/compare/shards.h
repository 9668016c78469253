/* A run that lacks one of a suite's shards lacks tests, which would pass as removed. */
#pragma once

#include "model/verdict.h"

/* An error if a side lacks a shard, unless each side is the same single shard. */
FALLIBLE shards_check(const struct verdict *verdict);
