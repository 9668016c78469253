/* The output formats. Adding one takes a file, and a row in format.c. */
#pragma once

#include "explain/profile/listing.h"
#include "model/history.h"
#include "model/report.h"

#include <stdio.h>

/* Where and how to write. */
struct destination {
    FILE *out;
    struct arena *scratch; /* for the text of one window, which is cleared once that is written */
    bool colour;
    size_t top;         /* how many sites to list for a window */
    enum weight weight; /* what folded stacks count, and what the page shows first */
};

typedef void verdict_writer(const struct destination *destination, const struct report *report);
typedef void listing_writer(const struct destination *destination, const struct listing *listing);
typedef void history_writer(const struct destination *destination, const struct history *history);
typedef void error_writer(const struct destination *destination, const struct error *error);

/* A writer is NULL where the format has nothing of that kind. */
struct format {
    const char *name;
    verdict_writer *verdict;
    listing_writer *listing;
    error_writer *error;
    history_writer *history;
    bool wants_flames, needs_stacks;
    bool is_chart; /* it holds figures, and no notes */
};

/* Returns the format with this name, or NULL if there is none. */
const struct format *format_named(const char *name);

/* Returns the names of the formats that can write a listing, or else of those that can write a verdict. */
const char *format_names(bool listing);

verdict_writer text_verdict, json_verdict, markdown_verdict, junit_verdict, html_verdict, folded_verdict,
    github_verdict, sarif_verdict;
listing_writer listing_text_write;
listing_writer text_listing, json_listing, html_listing, folded_listing, benchmark_listing, sarif_listing;
history_writer text_history, json_history, markdown_history, junit_history, html_history;
error_writer json_error, markdown_error, junit_error, html_error, github_error, sarif_error;

/* The unstable windows of repeated runs, as text. */
verdict_writer text_stability;
