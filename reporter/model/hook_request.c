/* Keeps one request for each flag and glob. */
#include "model/hook_request.h"

#include <string.h>

bool hook_request_is_for_tests(const struct hook_request *request)
{
    return strcmp(request->flag, "tests") == 0;
}

struct hook_request *hook_request_obtain(struct hook_requests *requests, const char *flag, const char *glob)
{
    char *key = text_format("%s %s", flag, glob);
    struct hook_request *request = map_get(&requests->by_key, key);
    if (request) {
        mem_free(key);
        return request;
    }
    request = NEW(struct hook_request, .flag = text_copy(flag), .glob = text_copy(glob));
    *map_slot(&requests->by_key, key) = request;
    PUSH(requests->list, request);
    return request;
}
