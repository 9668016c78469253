/* Finds a server's descendants both in the dump, which has those that have ended or lost their parent, and in
 * /proc, which has those without the shim. */
#include "run/server/server_family.h"

#include "base/json.h"
#include "base/text.h"
#include "load/merge/lineage.h"
#include "load/merge/processes.h"
#include "run/record/append.h"
#include "run/record/program_file.h"

#include <time.h>

/* How long a process that is not on record may take to load its shim. */
enum { START_WAIT_MS = 1000, START_POLL_MS = 5 };

enum relation { UNRELATED, SERVER, OTHER_SERVER, DESCENDANT };

/* Whether each image is the server or one of its descendants, at one moment. The arrays are indexed by the
 * image's index. */
struct survey {
    struct lineage lineage;
    uint32_t count;
    enum relation *relations;
    pid_t *pids; /* of those that /proc shows beneath the server */
};

static struct error *record_descendant(struct family *family, const char *name, const struct image *image,
                                       const char *window, const char *problem)
{
    return append_record(family->server.live->path,
                         json_pack("{ss ss ss so ss? ss? so}", "type", "descendant", "image",
                                   family->server.image->id, "window", family->window, "name",
                                   json_text(name), "itsImage", image ? image->id : NULL, "itsWindow", window,
                                   "problem", json_text(problem)));
}

static struct error *record_outcome(struct family *family, const char *name, const struct image *image,
                                    const char *window, const char *problem)
{
    if (problem)
        PUSH(family->unmeasured, problem);
    return record_descendant(family, name, image, window, problem);
}

static bool is_running(const struct image *image)
{
    return image->ending.kind == END_NONE && image->reaped.kind == END_NONE;
}

/* A process that has written its last checkpoint may linger for a moment, and is still on record. */
static const struct image *image_on_record(struct live_dump *live, int64_t own_pid)
{
    const struct image *image = live_dump_image(live, own_pid);
    return image && image->ending.kind != END_EXEC && image->reaped.kind == END_NONE ? image : NULL;
}

/* Marks a server's image, and those that the same process was before it. */
static void mark_server(struct survey *survey, const struct image *image, enum relation relation)
{
    for (; image; image = survey->lineage.origins[image->index].starter) {
        survey->relations[image->index] = relation;
        if (!survey->lineage.origins[image->index].by_exec)
            break;
    }
}

static bool is_outsider(const struct family *family, pid_t pid)
{
    EACH(outsider, family->outsiders)
        if (outsider->pid == pid)
            return true;
    return false;
}

static void survey_running(struct family *family, struct survey *survey, const process_list *running)
{
    EACH(process, *running) {
        const int64_t own_pid = process_own_pid(process->pid);
        const struct image *image = own_pid ? image_on_record(family->server.live, own_pid) : NULL;
        if (image && survey->relations[image->index] == UNRELATED) {
            survey->relations[image->index] = DESCENDANT;
            survey->pids[image->index] = process->pid;
        } else if (own_pid && !image && !is_outsider(family, process->pid)) {
            PUSH(family->outsiders, (struct outsider){process->pid, own_pid, process->name});
        }
    }
}

static struct error *take_survey(struct family *family, struct survey *survey)
{
    struct live_dump *live = family->server.live;
    const process_list running = process_tree_descendants(family->server.pid, family->servers);
    TRY(live_dump_follow(live));
    const uint32_t count = live->dump->images.count;
    *survey = (struct survey){lineage_trace(live->dump), count, mem_alloc(count, sizeof *survey->relations),
                              mem_alloc(count, sizeof *survey->pids)};
    EACH(server, *family->servers)
        if (live_dump_is_held_by(live, server->pid))
            mark_server(survey, live_dump_image(live, process_own_pid(server->pid)), OTHER_SERVER);
    mark_server(survey, family->server.image, SERVER);
    survey_running(family, survey, &running);
    for (uint32_t i = 0; i < count; i++) {
        const struct image *starter = survey->lineage.origins[i].starter;
        const enum relation above = starter ? survey->relations[starter->index] : UNRELATED;
        if (survey->relations[i] == UNRELATED && (above == SERVER || above == DESCENDANT))
            survey->relations[i] = DESCENDANT;
    }
    return NULL;
}

/* A descendant whose parent has ended is not beneath the server any more. Its pid is the one in the dump, if
 * the server is in no container, and if that pid has not been given to another process since. */
static pid_t running_pid(const struct family *family, const struct survey *survey, const struct image *image)
{
    if (!is_running(image) || survey->pids[image->index])
        return is_running(image) ? survey->pids[image->index] : 0;
    struct live_dump *live = family->server.live;
    const bool is_there = family->server.pid == family->server.image->pid && image->pid <= INT32_MAX &&
                          live_dump_image(live, image->pid) == image &&
                          live_dump_is_held_by(live, (pid_t)image->pid);
    return is_there ? (pid_t)image->pid : 0;
}

static void send_request(const struct family *family, struct member *member, enum request request)
{
    const struct server *server = &member->server;
    if (server->image->parent_pid == UNKNOWN)
        member->error =
            error_new("its shim is older than this allocdiff; restart the server with the new one");
    else if (!live_dump_is_held_by(server->live, server->pid))
        member->error = error_new("its descriptors cannot be read, or do not include the dump; run as root");
    else
        member->error = server_send(&member->server, request, family->timeout);
}

/* Adds the descendants that started between two positions in the dump, and sends each running one a request.
 */
static void add_members(struct family *family, const struct survey *survey, size_t from, size_t to,
                        enum request request)
{
    struct live_dump *live = family->server.live;
    for (uint32_t i = 0; i < survey->count; i++) {
        const struct image *image = live->dump->images.at[i];
        if (survey->relations[i] != DESCENDANT || image->position < from || image->position > to)
            continue;
        struct member member = {
            .server = {.pid = running_pid(family, survey, image), .live = live, .image = image}};
        if (member.server.pid)
            send_request(family, &member, request);
        if (member.server.pid || request == REQUEST_TOTALS)
            PUSH(family->members, member);
    }
}

static void await_answer(struct member *member)
{
    if (member->server.pid && !member->error && !(member->error = server_await(&member->server)))
        member->window = member->server.image->answer.window;
}

static bool has_gone(const struct member *member)
{
    return member->server.image->ending.kind != END_NONE || !member->server.pid ||
           !process_own_pid(member->server.pid);
}

struct error *family_open(struct family *family)
{
    struct survey survey;
    TRY(take_survey(family, &survey));
    add_members(family, &survey, 0, family->opened_at, REQUEST_OPEN);
    uint32_t kept = 0;
    EACH(member, family->members) {
        await_answer(member);
        /* One that ends before the command starts has no part in the window. */
        if (member->window || !has_gone(member))
            family->members.at[kept++] = *member;
    }
    family->members.count = kept;
    /* Until it is replaced, this record keeps a descendant's window from being judged on its own. */
    EACH(member, family->members)
        if (member->window)
            TRY(record_descendant(family, member->server.image->name, member->server.image, member->window,
                                  "its window was never closed"));
    return NULL;
}

/* A member that has ended wrote its figures as it did so, unless it was killed. */
static struct error *record_member(struct family *family, const struct member *member, bool is_new)
{
    const struct image *image = member->server.image;
    const bool gone = (member->error || !member->window) && has_gone(member);
    TRY(live_dump_follow(member->server.live));
    const char *problem = image_problem(image);
    if (!problem && gone)
        problem = image_unfinished(member->server.live->dump, image);
    else if (!problem && member->error)
        problem = text_format("%s: %s", image->name, member->error->message);
    /* Totals that are asked for after the last checkpoint are acknowledged, but never written. */
    const bool was_written = !is_new || !member->window || image_part(image, member->window);
    return record_outcome(family, image->name, image, was_written ? member->window : NULL, problem);
}

static struct error *await_outsiders(struct family *family)
{
    struct live_dump *live = family->server.live;
    for (unsigned waited = 0; waited < START_WAIT_MS; waited += START_POLL_MS) {
        bool any_starting = false;
        EACH(outsider, family->outsiders)
            any_starting =
                any_starting || (!image_on_record(live, outsider->own_pid) && process_own_pid(outsider->pid));
        if (any_starting)
            nanosleep(&(struct timespec){.tv_nsec = START_POLL_MS * 1000000L}, NULL);
        TRY(live_dump_follow(live));
        if (!any_starting)
            break;
    }
    return NULL;
}

/* Records the programs that escaped the shim while the window was open, and those that ran without it. */
static struct error *record_escapes(struct family *family, const struct survey *survey)
{
    struct live_dump *live = family->server.live;
    struct map running = {0};
    EACH(outsider, family->outsiders) {
        const struct image *image = live_dump_image(live, outsider->own_pid);
        if (!image || image->position < family->opened_at)
            *map_pair_slot(&running, (uint64_t)outsider->own_pid, 0) = outsider;
    }
    struct obstacle_cache cache = {.find = program_file_obstacle};
    struct lineage lineage = lineage_trace(live->dump);
    EACH(each, lineage.escaped) {
        const struct launch *launch = *each;
        void **outsider = map_pair_slot(&running, (uint64_t)launch->pid, 0);
        const enum relation by =
            launch->by->index < survey->count ? survey->relations[launch->by->index] : UNRELATED;
        const bool is_inside = (by == SERVER || by == DESCENDANT) && launch->position > family->opened_at &&
                               launch->position < family->closed_at;
        if (is_inside || *outsider)
            TRY(record_outcome(family, launch_name(launch), NULL, NULL,
                               launch_problem(live->dump, launch, &cache)));
        *outsider = NULL;
    }
    EACH(outsider, family->outsiders)
        if (*map_pair_slot(&running, (uint64_t)outsider->own_pid, 0))
            TRY(record_outcome(
                family, outsider->name, NULL, NULL,
                text_format("%s (pid %d) does not write to the server's dump; start it with the "
                            "server's LD_PRELOAD and COUNTALLOC_RUN",
                            outsider->name, outsider->pid)));
    return NULL;
}

struct error *family_close(struct family *family)
{
    const uint32_t old_count = family->members.count;
    EACH(member, family->members)
        if (member->window)
            send_request(family, member, REQUEST_CLOSE);
    struct survey survey;
    TRY(take_survey(family, &survey));
    add_members(family, &survey, family->opened_at, family->closed_at, REQUEST_TOTALS);
    EACH(member, family->members) {
        await_answer(member);
        TRY(record_member(family, member, member - family->members.at >= old_count));
    }
    TRY(await_outsiders(family));
    return record_escapes(family, &survey);
}
