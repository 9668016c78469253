/* Finds the dumps of one run, reads them, and checks that they belong together. */
#include "load/merge/load.h"

#include "base/text.h"
#include "load/dump/reader.h"
#include "load/merge/companions.h"
#include "load/merge/processes.h"
#include "load/merge/windows.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Subfolders are searched, because CI systems unpack each job's artifacts into one. Hidden files are skipped.
 */
static struct error *list_shards(const char *folder, strings *paths)
{
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return error_new("%s: %s; check the path", folder, strerror(errno));
    struct error *error = NULL;
    for (FTSENT *entry; !error && (entry = fts_read(tree));)
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            error = error_new("%s: %s; check its permissions", entry->fts_path, strerror(entry->fts_errno));
        else if (!S_ISDIR(entry->fts_statp->st_mode) && text_ends(entry->fts_name, ".dump"))
            PUSH(*paths, text_copy(entry->fts_path));
    fts_close(tree);
    SORT(*paths, by_text);
    if (!error && paths->count == 0)
        return error_new(
            "%s: the folder holds no *.dump file; record into it with COUNTALLOC_OUT ending in /", folder);
    return error;
}

static struct error *read_dumps(struct run *run)
{
    strings paths = {0};
    struct stat status;
    if (stat(run->path, &status) == 0 && S_ISDIR(status.st_mode))
        TRY(list_shards(run->path, &paths));
    else
        PUSH(paths, run->path);
    struct map seen = {0};
    EACH(path, paths) {
        struct dump *dump;
        TRY(dump_read(*path, &run->stack_table, &dump));
        void **twin = map_slot(&seen, dump->run);
        if (*twin)
            return error_new("%s: a copy of %s, which would count twice; remove one", *path,
                             ((struct dump *)*twin)->path);
        *twin = dump;
        PUSH(run->dumps, dump);
    }
    return NULL;
}

/* Joins a set of strings into one that does not depend on their order. */
static const char *set_text(strings *set)
{
    SORT(*set, by_text);
    strings distinct = {0};
    EACH(text, *set)
        if (text == set->at || strcmp(*text, text[-1]) != 0)
            PUSH(distinct, *text);
    return text_join(&distinct, " ");
}

static void identify_build(struct run *run)
{
    bool *loaded = mem_alloc(run->stack_table.modules.count, sizeof *loaded), known = true;
    EACH(image, run->images)
        EACH(module, (*image)->modules)
            loaded[(*module)->index] = !text_starts(module_name(*module), "libcountalloc.");

    EACH(module, run->stack_table.modules)
        if (loaded[(*module)->index]) {
            PUSH(run->modules, *module);
            known &= (*module)->build_id != NULL;
        }
    run->build_is_known = known && run->modules.count > 0;
}

static void add_image(struct run *run, const struct image *image)
{
    const char *no_stacks = image_fault(image, "no-stacks"), *taken = image_fault(image, "signal-taken");
    const enum stacks_mode stacks = no_stacks ? STACKS_OFF : image->stacks;
    if (!image->is_tool && stacks < run->stacks)
        run->stacks = stacks;
    if (no_stacks && !run->no_stacks)
        run->no_stacks =
            text_format("%s has no stacks because %s; see countalloc(7)", image->name, no_stacks);
    if (taken && !run->signal_taken)
        run->signal_taken = text_format(
            "%s %s signal %d itself, so it opened no window; choose another with COUNTALLOC_SIGNAL",
            image->name, taken, (int)image->signal);
    if (image_fault(image, "own-new") && !image->is_tool && run->notes.count == 0)
        PUSH(run->notes,
             text_format("%s has its own operator new; only what that takes from malloc is counted",
                         image->name));
    PUSH(run->images, image);
}

static void add_dump(struct run *run, const struct dump *dump, strings *commands)
{
    const size_t before = run->images.count;
    EACH(image, dump->images)
        if (image_counts(dump, *image))
            add_image(run, *image);
    /* Under a shell, any of the images may be a command of its own. */
    for (size_t i = before; i < run->images.count && (i == before || dump->under_shell); i++)
        PUSH(*commands, run->images.at[i]->conditions->command_digest);

    const struct host *host = &dump->images.at[0]->conditions->host;
    if (dump == run->dumps.at[0]) {
        run->host = *host;
        run->session = dump->session;
    }
    run->many_hosts |=
        !text_same(host->name, run->host.name) || !text_same(host->processor, run->host.processor);
}

static struct error *load(struct run *run, obstacle_finder *find_obstacle)
{
    TRY(read_dumps(run));
    strings commands = {0};
    run->stacks = STACKS_WASTE;
    EACH(dump, run->dumps)
        add_dump(run, *dump, &commands);
    bool any_judged = false;
    EACH(image, run->images)
        any_judged |= !(*image)->is_tool;
    run->stacks = any_judged ? run->stacks : STACKS_OFF;
    run->commands = set_text(&commands);
    run->conditions =
        (run->images.count > 0 ? run->images.at[0] : run->dumps.at[0]->images.at[0])->conditions;
    identify_build(run);
    struct obstacle_cache obstacles = {.find = find_obstacle};
    windows_merge(run, &obstacles);
    companions_add(run, &obstacles);
    return NULL;
}

struct error *run_load(const char *path, obstacle_finder *find_obstacle, struct run **run)
{
    *run = NEW(struct run, .path = path);
    return load(*run, find_obstacle);
}

struct error *run_load_beside(const struct run *other, const char *path, obstacle_finder *find_obstacle,
                              struct run **run)
{
    /* The maps stay empty, because the two builds may have modules with one path and no build ID. */
    struct stack_table table = {0};
    EACH(module, other->stack_table.modules)
        PUSH(table.modules, *module);
    EACH(frame, other->stack_table.frames)
        PUSH(table.frames, *frame);
    EACH(stack, other->stack_table.stacks)
        PUSH(table.stacks, *stack);
    *run = NEW(struct run, .path = path, .stack_table = table);
    return load(*run, find_obstacle);
}
