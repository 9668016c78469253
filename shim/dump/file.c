/* Chooses, opens and appends to the dump's file. */
#include "dump/file.h"

#include "dump/message.h"
#include "runtime/config.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The dump's descriptor is moved to 1024, above FD_SETSIZE and the usual soft limit, so that the program's
 * own descriptors keep their numbers. */
enum { HIGH_DESCRIPTOR = 1024, ID_DIGITS = 16, FIELD = ID_DIGITS + 1 };

/* Every dump starts with these bytes, whatever its version. */
#define SIGNATURE "{\"format\":\"countalloc\""

/* The digit after this prefix is overwritten when a write is lost. */
#define HEADER_PREFIX SIGNATURE ",\"version\":1,\"lost\":"

static struct {
    int fd;
    bool usable;
    uint64_t identity;
    char run[FIELD], path[PATH_MAX];
    char variable[sizeof "COUNTALLOC_RUN=" + 3 * (size_t)FIELD + PATH_MAX];
} file = {.fd = -1};

/* strerror is not used, because it may allocate to load a translation. */
static const char *describe(int error)
{
    switch (error) {
    case ENOENT:
        return "no such folder";
    case ENOTDIR:
        return "part of the path is not a folder";
    case EISDIR:
        return "it is a folder (end the path with / to add a shard to it)";
    case EACCES:
    case EPERM:
        return "permission denied";
    case EROFS:
        return "read-only file system";
    case ENOSPC:
    case EDQUOT:
        return "no space left";
    case EFBIG:
        return "the file size limit was reached";
    case ENAMETOOLONG:
        return "the path is too long";
    case ESTALE:
        return "another file has taken its place";
    case ENOSYS:
        return "the program's seccomp filter forbids it";
    case EMFILE:
        return "no descriptor is free";
    default:
        return "input/output error";
    }
}

/* Returns 0 or -errno. libc's fstat is the system call fstat or newfstatat, and a seccomp filter may allow
 * only one of them. */
static long status_of(int fd, struct stat *status)
{
    const long result = SYS(fstat, fd, status);
    return result == -ENOSYS ? SYS(newfstatat, fd, "", status, AT_EMPTY_PATH) : result;
}

static uint64_t identity_of(const struct stat *status)
{
    return hash_bytes(status->st_dev, &status->st_ino, sizeof status->st_ino);
}

/* If a seccomp filter forbids fstat, the descriptor that the shim opened is trusted, because the hooks on
 * close keep it open. */
static bool is_the_dump(int fd)
{
    struct stat status;
    const long result = status_of(fd, &status);
    return file.identity &&
           (result == 0 ? identity_of(&status) == file.identity : result == -ENOSYS && fd == file.fd);
}

static int high_descriptor(const struct rlimit *limit)
{
    return limit->rlim_max > HIGH_DESCRIPTOR ? HIGH_DESCRIPTOR : (int)limit->rlim_max - 1;
}

/* Returns 0 or an errno. The soft limit on descriptors is lifted for the moment that it takes. */
static int open_file(int flags)
{
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    const bool lift = limit.rlim_cur <= HIGH_DESCRIPTOR && limit.rlim_cur < limit.rlim_max;
    if (lift)
        SYS(prlimit64, 0, RLIMIT_NOFILE, (&(struct rlimit){limit.rlim_max, limit.rlim_max}), NULL);
    long fd = SYS(openat, AT_FDCWD, file.path, flags | O_RDWR | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    const long high =
        fd < 0 || limit.rlim_max == 0 ? -1 : SYS(fcntl, fd, F_DUPFD_CLOEXEC, high_descriptor(&limit));
    if (lift)
        SYS(prlimit64, 0, RLIMIT_NOFILE, &limit, NULL);
    if (high >= 0) {
        SYS(close, fd);
        fd = high;
    }
    if (fd < 0)
        return (int)-fd;
    file.fd = (int)fd;
    return 0;
}

/* Every writer holds a read lock, which is how another run, or the reporter, sees that the file is in use.
 * Returns false only if another lock is in the way. */
static bool lock_file(short type)
{
    return SYS(fcntl, file.fd, F_OFD_SETLK, &(struct flock){.l_type = type}) != -EAGAIN;
}

static int reopen(void)
{
    const int error = open_file(0);
    if (error)
        return error;
    /* Another file at the same path belongs to a later run. */
    if (!is_the_dump(file.fd)) {
        SYS(close, file.fd);
        return ESTALE;
    }
    lock_file(F_RDLCK);
    return 0;
}

/* The path without the slashes that pad it to a fixed length. */
static const char *shown_path(void)
{
    return file.path + (file.path[0] == '/' ? strspn(file.path, "/") - 1 : 0);
}

static void give_up(const char *cause)
{
    message_print("cannot write ", shown_path(), ": ", cause,
                  "; the program runs on unmeasured; set COUNTALLOC_OUT to a path with room", NULL);
    file.usable = false;
}

void dump_file_mark_incomplete(const char *cause)
{
    if (!file.usable)
        return;
    /* pwrite ignores its offset under O_APPEND, and other processes share that flag with this descriptor.
     * So the flag is cleared only if the file cannot be opened again. */
    const long own = SYS(openat, AT_FDCWD, file.path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    const long fd = own >= 0 ? own : file.fd;
    if (own < 0)
        SYS(fcntl, fd, F_SETFL, 0);
    if (SYS(lseek, fd, 0, SEEK_END) > (long)strlen(HEADER_PREFIX))
        SYS(pwrite64, fd, "1", 1, strlen(HEADER_PREFIX));
    if (own >= 0)
        SYS(close, own);
    give_up(cause);
}

void dump_file_write(const char *records, size_t length)
{
    if (!file.usable)
        return;
    int error = is_the_dump(file.fd) ? 0 : reopen();
    if (error)
        give_up(describe(error));
    else if ((error = write_without_signals(file.fd, records, length)))
        dump_file_mark_incomplete(describe(error));
}

static uint64_t out_digest(void)
{
    return config.out ? hash_bytes(0, config.out, strlen(config.out)) : 0;
}

/* COUNTALLOC_RUN is `id:file's identity:digest of COUNTALLOC_OUT:path`. A descendant that was given a
 * COUNTALLOC_OUT of its own starts a run of its own. */
static bool join_run(void)
{
    const char *run = config.run;
    const size_t path_at = 3 * (size_t)FIELD;
    if (!run || strlen(run) <= path_at || run[path_at] != '/' ||
        (config.out && text_parse_hex(run + path_at - FIELD, ID_DIGITS) != out_digest()))
        return false;
    memcpy(file.run, run, ID_DIGITS);
    file.identity = text_parse_hex(run + FIELD, ID_DIGITS);
    text_append(file.path, sizeof file.path, run + path_at);
    text_append(file.variable, sizeof file.variable, run);

    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    if (file.identity && is_the_dump(high_descriptor(&limit))) {
        file.fd = high_descriptor(&limit);
        file.usable = SYS(fcntl, file.fd, F_SETFD, FD_CLOEXEC) == 0;
    } else {
        file.usable = file.identity && reopen() == 0;
    }
    return true;
}

static bool choose_path(const char *process_name)
{
    char *path = file.path;
    if ((!config.out || config.out[0] != '/') && SYS(getcwd, path, PATH_MAX) > 0)
        text_append(path, PATH_MAX, "/");
    if (!config.out) {
        text_append(path, PATH_MAX, "countalloc.");
        text_append(path, PATH_MAX, process_name);
        text_append(path, PATH_MAX, ".");
        text_append_number(path, PATH_MAX, (uint64_t)SYS(getpid), 10, 1);
        return text_append(path, PATH_MAX, ".dump");
    }
    if (!text_append(path, PATH_MAX, config.out))
        return false;
    if (*base_name(path))
        return true;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        SYS(mkdirat, AT_FDCWD, path, 0777);
        *slash = '/';
    }
    text_append(path, PATH_MAX, file.run);
    return text_append(path, PATH_MAX, ".dump");
}

static bool starts_as_a_dump(int fd)
{
    char start[sizeof SIGNATURE] = "";
    SYS(pread64, fd, start, sizeof start - 1, 0);
    return strcmp(start, SIGNATURE) == 0;
}

/* Takes the open file for a new run, and writes the header. A file that holds anything else is left alone. */
static void claim_file(void)
{
    struct stat status = {0};
    status_of(file.fd, &status);
    if (status.st_size > 0 && !starts_as_a_dump(file.fd)) {
        message_print(shown_path(),
                      " is not a dump, so it is left as it is; the program runs on unmeasured; "
                      "set COUNTALLOC_OUT to another path",
                      NULL);
        SYS(close, file.fd);
        file.fd = -1;
        return;
    }
    file.identity = identity_of(&status);
    file.usable = true;
    if (S_ISREG(status.st_mode) && !lock_file(F_WRLCK)) {
        message_print(shown_path(),
                      " is in use by another run, and allocdiff will refuse the mixture; "
                      "give each run its own COUNTALLOC_OUT, or a folder ending in /",
                      NULL);
    } else if (status.st_size > 0) {
        message_print("replacing ", shown_path(), NULL);
        SYS(ftruncate, file.fd, 0);
    } else if (!config.out) {
        message_print("writing ", shown_path(), NULL);
    }
    char header[128] = HEADER_PREFIX "0,\"finished\":0,\"run\":\"";
    text_append(header, sizeof header, file.run);
    text_append(header, sizeof header, "\"}\n");
    dump_file_write(header, strlen(header));
    lock_file(F_RDLCK);
}

static void start_run(const char *process_name)
{
    uint64_t entropy[3] = {clock_ns(), (uint64_t)SYS(getpid)};
    SYS(getrandom, &entropy[2], sizeof entropy[2], GRND_NONBLOCK);
    text_append_number(file.run, sizeof file.run, hash_bytes(0, entropy, sizeof entropy), 16, ID_DIGITS);

    const int error = choose_path(process_name) ? open_file(O_CREAT) : ENAMETOOLONG;
    if (error)
        give_up(describe(error));
    else
        claim_file();

    const uint64_t fields[] = {text_parse_hex(file.run, ID_DIGITS), file.identity, out_digest()};
    for (size_t i = 0; i < LENGTH(fields); i++) {
        text_append_number(file.variable, sizeof file.variable, fields[i], 16, ID_DIGITS);
        text_append(file.variable, sizeof file.variable, ":");
    }
    text_append(file.variable, sizeof file.variable, file.path);
}

bool dump_file_open(const char *process_name)
{
    text_append(file.variable, sizeof file.variable, "COUNTALLOC_RUN=");
    if (join_run())
        return false;
    start_run(process_name);
    return true;
}

const char *dump_file_run(void)
{
    return file.run;
}

char *dump_file_run_variable(void)
{
    return file.variable;
}

void dump_file_before_exec(void)
{
    if (file.usable && SYS(faccessat, AT_FDCWD, file.path, R_OK | W_OK) != 0 && is_the_dump(file.fd))
        SYS(fcntl, file.fd, F_SETFD, 0);
}

int dump_file_descriptor_in(unsigned first, unsigned last)
{
    const int fd = file.fd;
    return fd > STDERR_FILENO && (unsigned)fd >= first && (unsigned)fd <= last && is_the_dump(fd) ? fd : -1;
}
