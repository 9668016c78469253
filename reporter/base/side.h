/* The two sides of a comparison. */
#pragma once

enum side { BASE, HEAD, SIDES };

static inline const char *side_name(enum side side)
{
    return side == BASE ? "base" : "head";
}
