/* Finds the shim, and builds the variables with which a measured program starts. */
#include "run/record/environment.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PADDED_LENGTH = 512 };

static struct error *locate_library(char path[static PATH_MAX])
{
    const char *chosen = getenv("ALLOCDIFF_LIBRARY");
    if (chosen && *chosen)
        return realpath(chosen, path)
                   ? NULL
                   : error_new("ALLOCDIFF_LIBRARY=%s: %s; correct it, or unset it", chosen, strerror(errno));
    char self[PATH_MAX] = "";
    if (!realpath("/proc/self/exe", self))
        return error_new("/proc/self/exe: %s; set ALLOCDIFF_LIBRARY to the path of libcountalloc.so",
                         strerror(errno));
    const int folder = (int)(basename(self) - self);
    /* Looks for the shim in the build folder, and then in an installed tree, wherever that has been moved. */
    const char *const places[] = {".", "../lib"};
    for (size_t i = 0; i < LENGTH(places); i++)
        if (realpath(text_format("%.*s%s/libcountalloc.so", folder, self, places[i]), path))
            return NULL;
    return error_new(
        "libcountalloc.so is neither in %.*s nor in ../lib from there; set ALLOCDIFF_LIBRARY to its path",
        folder, self);
}

struct error *environment_find_shim(const char *scratch, const char **library)
{
    char path[PATH_MAX];
    TRY(locate_library(path));
    /* The loader splits LD_PRELOAD at spaces and colons, and has no way to quote them. */
    *library = strpbrk(path, " :") ? text_format("%s/libcountalloc.so", scratch) : text_copy(path);
    if (strpbrk(*library, " :") || (!text_same(*library, path) && symlink(path, *library) != 0))
        return error_new("%s: LD_PRELOAD cannot take a path with a space or a colon; move it, or set TMPDIR "
                         "to a plain path",
                         path);
    return NULL;
}

/* Sets NAME=VALUE, unless the name is there and `replace` is false. */
static void put(strings *environment, const char *assignment, bool replace)
{
    EACH(old, *environment)
        if (strncmp(*old, assignment, strcspn(assignment, "=") + 1) == 0) {
            *old = replace ? assignment : *old;
            return;
        }
    PUSH(*environment, assignment);
}

static void pass_on(strings *environment, const char *name)
{
    const char *value = getenv(name);
    if (value)
        put(environment, text_format("%s=%s", name, value), true);
}

static void put_list(strings *environment, const char *name, const strings *items)
{
    if (items->count > 0)
        put(environment, text_format("%s=%s", name, text_join(items, ",")), true);
}

static const char *value_in(const strings *environment, const char *prefix)
{
    EACH(entry, *environment)
        if (text_starts(*entry, prefix))
            return *entry + strlen(prefix);
    return "";
}

static const char *padding(const char *text, char filler)
{
    const size_t length = strlen(text) < PADDED_LENGTH ? PADDED_LENGTH - strlen(text) : 0;
    return memset(mem_alloc(length + 1, 1), filler, length);
}

const char *environment_pad_path(const char *path)
{
    path = path_absolute(path);
    return text_format("%s%s", padding(path, '/'), path);
}

/* MPI launchers and Slurm tell a process by these who it is, and how to reach its peers. */
static bool is_from_launcher(const char *assignment)
{
    static const char *const prefixes[] = {"OMPI_",  "OPAL_", "ORTE_", "PRTE_",  "PMI_",   "PMIX_",
                                           "HYDRA_", "HYDI_", "MPI_",  "MPICH_", "MPIR_",  "MPIRUN_",
                                           "I_MPI_", "MV2_",  "PALS_", "SLURM_", "SLURMD_"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_starts(assignment, prefixes[i]))
            return true;
    return false;
}

static void add_base(strings *environment, bool keep)
{
    static const char *const fixed[] = {"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                                        "LC_ALL=C.UTF-8", "TZ=UTC0"};
    static const char *const seeds[] = {"PERL_HASH_SEED=0", "PERL_PERTURB_KEYS=0", "PYTHONHASHSEED=0"};
    /* These always pass. The loader's variables decide which code runs, and the shim's decide what is
     * measured. */
    static const char *const passed[] = {"LD_LIBRARY_PATH",      "LD_PRELOAD",        "COUNTALLOC_STACKS",
                                         "COUNTALLOC_PEAK",      "COUNTALLOC_SIGNAL", "COUNTALLOC_WINDOWS",
                                         "COUNTALLOC_FUNCTIONS", "COUNTALLOC_POOLS"};
    for (char **entry = environ; *entry; entry++)
        if (keep ? !text_starts(*entry, "COUNTALLOC_RUN=") : is_from_launcher(*entry))
            PUSH(*environment, *entry);
    for (size_t i = 0; !keep && i < LENGTH(fixed); i++)
        PUSH(*environment, fixed[i]);
    for (size_t i = 0; i < LENGTH(seeds); i++)
        put(environment, seeds[i], false);
    for (size_t i = 0; i < LENGTH(passed); i++)
        pass_on(environment, passed[i]);
}

char *const *environment_build(const struct settings *settings, const char *library, const char *dump)
{
    strings environment = {0};
    add_base(&environment, settings->keep_environment);
    EACH(variable, settings->variables)
        if (strchr(*variable, '='))
            put(&environment, *variable, true);
        else
            pass_on(&environment, *variable);

    put(&environment,
        text_format("COUNTALLOC_STACKS=%s",
                    (const char *const[]){"0", "1", "live", "waste"}[settings->stacks]),
        settings->stacks != STACKS_OFF);
    put(&environment, text_format("COUNTALLOC_PEAK=%d", settings->peak), settings->peak);
    if (settings->pin_time || settings->pin_random)
        put(&environment,
            text_format("COUNTALLOC_PIN=%s", !settings->pin_random ? "time"
                                             : settings->pin_time  ? "time,random"
                                                                   : "random"),
            true);
    put_list(&environment, "COUNTALLOC_FUNCTIONS", &settings->functions);
    put_list(&environment, "COUNTALLOC_POOLS", &settings->pools);
    const char *preload = text_format("%s:%s", library, value_in(&environment, "LD_PRELOAD="));
    put(&environment, text_format("LD_PRELOAD=%s%s", preload, padding(preload, ':')), true);
    put(&environment, text_format("COUNTALLOC_OUT=%s", environment_pad_path(dump)), true);
    PUSH(environment, NULL);
    return (char *const *)environment.at;
}
