/* The output formats. Adding one takes a file, and a row in format.c. */
#pragma once

#include "attribute/listing.h"

#include <stdio.h>

/* Where and how to write. */
struct canvas {
    FILE *out;
    bool colour;
    size_t top;       /* how many sites to list for a window */
    enum axis weight; /* what folded stacks count */
};

typedef void verdict_writer(const struct canvas *canvas, const struct verdict *verdict);
typedef void listing_writer(const struct canvas *canvas, const struct listing *listing);
typedef void error_writer(const struct canvas *canvas, const struct error *error);

/* A writer is NULL where the format has nothing of that kind. */
struct format {
    const char *name;
    verdict_writer *verdict;
    listing_writer *listing;
    error_writer *error;
    bool wants_flames, needs_stacks;
    bool is_chart; /* it holds figures, and no notes */
};

/* NULL if there is none of that name. */
const struct format *format_named(const char *name);

/* The names of those that can write a listing, or a verdict. */
const char *format_names(bool listing);

verdict_writer text_verdict, json_verdict, markdown_verdict, junit_verdict, html_verdict, folded_verdict,
    github_verdict;
listing_writer text_listing, json_listing, html_listing, folded_listing, benchmark_listing;
error_writer json_refusal, markdown_refusal, junit_refusal, html_refusal, github_refusal;

/* The unstable windows of repeated runs, as text. */
verdict_writer text_stability;
