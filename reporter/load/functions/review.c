/* Writes the errors and notes about functions that were not found, not called, not hooked or inlined. */
#include "load/functions/review.h"

#include "base/text.h"
#include "load/functions/inlined.h"
#include "load/functions/nearest.h"
#include "load/functions/rustc_merging.h"
#include "load/symbols/demangle.h"
#include "name_glob.h"

#include <string.h>

enum { NAME_SHOWN = 200, SEARCHES_FOR_NAMES = 4 };

static const char window_prefix[] = FUNCTION_WINDOW_PREFIX;
static const char inlining_cure[] = "mark it noinline, build with -fno-inline, or use --stacks with --within";

struct review {
    struct run *run;
    bool just_ran;
    struct hook_requests requests;
    strings called_functions;
};

static void add_request(struct hook_request *sum, const struct hook_request *more)
{
    sum->is_hooked |= more->is_hooked;
    sum->is_exact |= more->is_exact;
    sum->is_mangled |= more->is_mangled;
    sum->is_rust |= more->is_rust;
    sum->problem = sum->problem ? sum->problem : more->problem;
    sum->unwatched = sum->unwatched ? sum->unwatched : more->unwatched;
    EACH(refusal, more->refusals)
        PUSH(sum->refusals, *refusal);
    sum->knows_inlined |= more->knows_inlined;
    if (sum->inlined.count == 0)
        sum->inlined = more->inlined;
}

static void drop_window(struct run *run, const char *function)
{
    uint32_t kept = 0;
    EACH(window, run->windows) {
        const char *name = (*window)->name.full;
        if (!text_starts(name, window_prefix) || !text_same(name + strlen(window_prefix), function))
            run->windows.at[kept++] = *window;
    }
    run->windows.count = kept;
}

static void gather(struct review *review)
{
    EACH(dump, review->run->dumps) {
        EACH(request, (*dump)->hook_requests.list)
            add_request(hook_request_obtain(&review->requests, (*request)->flag, (*request)->glob), *request);
        EACH(pool, (*dump)->hook_requests.called_pools)
            PUSH(review->requests.called_pools, *pool);
    }
    EACH(request, review->requests.list)
        EACH(refusal, (*request)->refusals)
            if (refusal->is_partial)
                drop_window(review->run, refusal->name);
    EACH(window, review->run->windows)
        if (text_starts((*window)->name.full, window_prefix))
            PUSH(review->called_functions, (*window)->name.full + strlen(window_prefix));
}

static bool is_pool(const struct hook_request *request)
{
    return strcmp(request->flag, "pool") == 0;
}

/* The functions that match the request, and were called. */
static strings find_called(const struct review *review, const struct hook_request *request)
{
    const struct name_glob pattern = {request->glob, demangle(request->glob)};
    strings called = {0};
    EACH(name, *(is_pool(request) ? &review->requests.called_pools : &review->called_functions))
        if (name_glob_matches_function(&pattern, *name))
            PUSH(called, *name);
    return called;
}

static bool may_be_merged(const struct hook_request *request, const strings *called)
{
    EACH(name, *called)
        if (request->is_rust && !rustc_merging_is_off(*name))
            return true;
    return false;
}

static const char *about_refusals(const struct hook_request *request)
{
    struct map names = {0};
    size_t count = 0;
    EACH(refusal, request->refusals) {
        void **seen = map_slot(&names, refusal->name);
        count += !*seen;
        *seen = refusal;
    }
    map_free(&names);
    const struct refusal *first = &request->refusals.at[0];
    const char *name = text_cut(first->name, NAME_SHOWN);
    return count == 1 ? text_format("%s cannot be hooked, because %s", name, first->reason)
                      : text_format("%zu functions cannot be hooked, among them %s, because %s", count, name,
                                    first->reason);
}

static const char *about_inlined(const struct hook_request *request)
{
    const struct inlined_function *first = &request->inlined.at[0];
    const char *name = text_cut(first->name, NAME_SHOWN), *caller = text_cut(first->caller, NAME_SHOWN);
    if (request->inlined.count > 1)
        return text_format("%u functions have inlined copies, such as %s in %s", request->inlined.count, name,
                           caller);
    return first->copies == 1 ? text_format("%s is inlined in %s", name, caller)
                              : text_format("%s is inlined in %jd places, such as %s", name,
                                            (intmax_t)first->copies, caller);
}

static const char *advice_on_names(const struct review *review, const struct hook_request *request)
{
    /* Each search reads every symbol, and only the first error is shown. */
    const struct nearest nearest = review->run->failed_requests.count < SEARCHES_FOR_NAMES
                                       ? nearest_find(review->run, review->just_ran, request->glob)
                                       : (struct nearest){0};
    const char *advice =
        request->is_hooked ? "give the program work that calls it" : "check the name with nm -C";
    if (nearest.stripped && !request->is_hooked)
        advice = text_format("%s has no symbols but those that it exports, so check the name, and build it "
                             "without strip, -s or -Wl,-x",
                             nearest.stripped);
    else if (request->is_mangled)
        advice = "this build of the shim cannot demangle, so give a C++ or Rust name as nm prints it";
    else if (request->unwatched)
        advice = text_format("libraries that were loaded later could not be searched, because %s",
                             request->unwatched);
    else if (review->run->unfinished && request->is_hooked)
        advice = review->run->unfinished;
    if (nearest.names.count == 0)
        return advice;
    return text_format("%s; the nearest name%s %s", advice, nearest.names.count == 1 ? " is" : "s are",
                       text_cut(text_join(&nearest.names, ", "), (size_t)3 * NAME_SHOWN));
}

/* Why the run cannot be judged as it was asked for, or NULL. */
static const char *problem_of(const struct review *review, const struct hook_request *request, bool is_called)
{
    if (request->problem)
        return text_format("no function can be hooked, because %s", request->problem);
    if (request->refusals.count > 0 && (request->is_exact || !is_called))
        return text_format("%s; name its caller, or see countalloc(7)", about_refusals(request));
    if (is_called)
        return NULL;
    if (request->inlined.count > 0)
        return text_format("%s, and no other copy was called; %s", about_inlined(request), inlining_cure);
    return text_format("%s; %s",
                       request->is_hooked ? "no function that matches was called" : "no function matches",
                       advice_on_names(review, request));
}

static void add_notes(struct run *run, const struct hook_request *request, const strings *called,
                      const char *title)
{
    if (request->refusals.count > 0)
        PUSH(run->notes, text_format("%s: %s", title, about_refusals(request)));
    if (request->inlined.count > 0)
        PUSH(run->notes, text_format("%s: %s, and calls of an inlined copy are not seen; %s", title,
                                     about_inlined(request), inlining_cure));
    if (may_be_merged(request, called))
        PUSH(run->notes,
             text_format("%s: when rustc optimises, it merges functions with equal code under one of their "
                         "names, and leaves no trace; allocdiff git turns that off for a cargo workspace's "
                         "own crates, as "
                         "-Zmerge-functions=disabled does",
                         title));
    if (request->unwatched)
        PUSH(run->notes, text_format("%s: libraries that were loaded later could not be searched, because %s",
                                     title, request->unwatched));
}

static void review_tests(struct run *run, const struct hook_request *request)
{
    EACH(function, request->inlined) {
        const char *name = text_cut(function->name, NAME_SHOWN);
        PUSH(run->unseen_tests,
             (struct failed_request){name_parse(text_format("test:*/%s", name)),
                                     text_format("the test %s is inlined in %s, and is not seen there; build "
                                                 "the tests with -fno-inline, or --exclude 'test:*/%s'",
                                                 name, text_cut(function->caller, NAME_SHOWN), name)});
    }
}

static void review_request(const struct review *review, const struct hook_request *request)
{
    const char *glob = text_cut(request->glob, NAME_SHOWN);
    const char *title = text_format("--%s %s", request->flag, text_shell_words(&glob, 1));
    const strings called = find_called(review, request);
    const char *problem = problem_of(review, request, called.count > 0);
    if (!problem) {
        add_notes(review->run, request, &called, title);
        return;
    }
    PUSH(review->run->failed_requests,
         (struct failed_request){name_parse(text_format("%s%s", window_prefix, request->glob)),
                                 text_format("%s: %s", title, problem)});
}

hook_request_list functions_review(struct run *run, bool just_ran)
{
    struct review review = {.run = run, .just_ran = just_ran};
    gather(&review);
    hook_request_list unsearched = {0};
    EACH(request, review.requests.list)
        if (!(*request)->knows_inlined && !(*request)->problem)
            PUSH(unsearched, *request);
    inlined_find(run, just_ran, &unsearched);
    EACH(request, review.requests.list)
        if (hook_request_is_for_tests(*request))
            review_tests(run, *request);
        else
            review_request(&review, *request);
    return run->hook_requests = review.requests.list;
}
