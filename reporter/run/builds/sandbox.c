/* Uses a mount namespace for the files, and a seccomp filter for sockets. It needs Linux 5.12. */
#include "run/builds/sandbox.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* SYS_mount_setattr, AT_RECURSIVE, MOUNT_ATTR_RDONLY, SECCOMP_FILTER_FLAG_NEW_LISTENER and
 * SECCOMP_RET_USER_NOTIF, which older headers lack. */
enum {
    SET_MOUNT_ATTRIBUTES = 442,
    RECURSIVELY = 0x8000,
    READ_ONLY = 1,
    WITH_LISTENER = 8,
    NOTIFY = 0x7fc00000
};

/* Without privileges, a mount namespace needs a user namespace. The user keeps their own ids in it. */
static bool unshare_mounts(void)
{
    const char *user = text_format("%u %u 1", geteuid(), geteuid()),
               *group = text_format("%u %u 1", getegid(), getegid());
    if (geteuid() == 0)
        return unshare(CLONE_NEWNS) == 0;
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           !file_write_temporary("/proc/self/setgroups", "deny") &&
           !file_write_temporary("/proc/self/uid_map", user) &&
           !file_write_temporary("/proc/self/gid_map", group);
}

static bool set_read_only(const char *path, bool is_read_only)
{
    const uint64_t set_and_clear[4] = {is_read_only ? READ_ONLY : 0, is_read_only ? 0 : READ_ONLY};
    return syscall(SET_MOUNT_ATTRIBUTES, AT_FDCWD, path, is_read_only ? RECURSIVELY : 0, set_and_clear,
                   sizeof set_and_clear) == 0;
}

static bool bind_writable(const char *folder, const char *place)
{
    return mount(folder, place, NULL, MS_BIND, NULL) == 0 && set_read_only(place, false);
}

/* A server such as Docker's or sccache's would see the other side's tree at the run path. The C library tries
 * a local socket to look up a user, and does without it. */
static int filter_sockets(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EROFS),
        BPF_STMT(BPF_RET | BPF_K, NOTIFY),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, WITH_LISTENER,
                        &(struct sock_fprog){LENGTH(rules), rules});
}

int sandbox_enter(const struct ab_side *side, const strings *writable)
{
    bool is_ready = unshare_mounts() && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                    set_read_only("/", true);
    EACH(folder, *writable)
        is_ready = is_ready && bind_writable(*folder, *folder);
    is_ready = is_ready && bind_writable(side->idle_surroundings, side->run_surroundings) &&
               mkdir(side->run_path, S_IRWXU) == 0 && bind_writable(side->idle_path, side->run_path);
    return is_ready ? filter_sockets() : -1;
}
