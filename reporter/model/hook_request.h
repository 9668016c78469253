/* What a dump says of one glob of --function, --pool or --tests, over all of its images. */
#pragma once

#include "base/map.h"

#define FUNCTION_WINDOW_PREFIX "fn:"

/* A function that matched and was left alone. */
struct refusal {
    const char *name, *reason;
    bool is_partial; /* it was hooked, but some calls bypassed the hook, so its window must not be used */
};

/* The copies of one matching function that the compiler put inside others. */
struct inlined_function {
    const char *name, *caller; /* of one copy */
    int64_t copies;
};

typedef VECTOR(struct inlined_function) inlined_functions;

struct hook_request {
    const char *flag, *glob;
    bool is_hooked;        /* some function that it matches */
    bool is_exact;         /* it has no wildcard; known only if something was refused */
    bool is_mangled;       /* the shim could not demangle */
    bool is_rust;          /* some function that was hooked is Rust's */
    const char *problem;   /* why some image could hook nothing, or NULL */
    const char *unwatched; /* why some image could not see libraries that were loaded later, or NULL */
    VECTOR(struct refusal) refusals;
    bool knows_inlined; /* the debug information has been searched */
    inlined_functions inlined;
};

typedef VECTOR(struct hook_request *) hook_request_list;

struct hook_requests {
    hook_request_list list;
    struct map by_key;
    strings called_pools;
};

bool hook_request_is_for_tests(const struct hook_request *request);

/* Finds the request, or adds it. It copies the strings. */
struct hook_request *hook_request_obtain(struct hook_requests *requests, const char *flag, const char *glob);
