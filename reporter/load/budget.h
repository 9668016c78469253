/* A budget file: see countalloc-budget(5). */
#pragma once

#include "model/axis.h"

struct budget_entry {
    const char *pattern;
    const char *why; /* or NULL */
    int64_t ops;
    int64_t limits[COUNTED_AXES]; /* UNKNOWN where there is none */
    bool dropped;
};

struct budget {
    const char *path;
    VECTOR(struct budget_entry) entries;
    bool crlf; /* its lines end as they do on Windows */
};

FALLIBLE budget_read(const char *path, struct budget *budget);

/* Does the same for text that ends with a NUL. */
FALLIBLE budget_parse(const char *path, const char *text, size_t length, struct budget *budget);

/* Returns the text for the file, sorted and with one window on each line. Dropped entries are left out. */
const char *budget_text(const struct budget *budget);

struct amount budget_limit(const struct budget_entry *entry, enum axis axis);
