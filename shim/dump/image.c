/* Writes the start, fault and begun records. */
#include "dump/image.h"

#include "base/fault.h"
#include "cpu/cpu.h"
#include "dump/file.h"
#include "dump/json.h"
#include "dump/message.h"
#include "runtime/config.h"
#include "runtime/modules.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <paths.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { COMMAND_LIMIT = 4096 };

struct image image;
static unsigned faults_written;
static bool first_window_written;

/* The name that the executable was run by, which may be a link's. For a script, its interpreter's. */
static const char *executable_name(const char *executed)
{
    struct stat asked, running;
    const bool same = !text_starts_with(executed, "/proc/") && !text_starts_with(executed, "/dev/fd/") &&
                      SYS(newfstatat, AT_FDCWD, executed, &asked, 0) == 0 &&
                      SYS(newfstatat, AT_FDCWD, modules_program_path(), &running, 0) == 0 &&
                      asked.st_dev == running.st_dev && asked.st_ino == running.st_ino;
    return base_name(same ? executed : modules_program_path());
}

static void begin_start_record(void)
{
    image.pid = (pid_t)SYS(getpid);
    image.id[0] = '\0';
    text_append_number(image.id, sizeof image.id, (uint64_t)image.pid, 10, 1);
    text_append(image.id, sizeof image.id, "-");
    text_append_number(image.id, sizeof image.id, clock_ns() & 0xffffffffff, 16, 10);
    json_set_image(image.id);
    faults_written = 0;
    first_window_written = false;

    json_begin("start");
    json_text("run", dump_file_run());
    json_number("pid", (uint64_t)image.pid);
    json_text("name", image.name);
    json_text("stacks", config.waste ? "waste" : (const char *const[]){"off", "on", "live"}[config.stacks]);
    if (image.is_tool)
        json_bool("tool", true);
    if (config.signal)
        json_number("signal", (uint64_t)config.signal);
}

static void write_command(void)
{
    uint64_t digest = 0;
    size_t room = COMMAND_LIMIT;
    json_open("command", '[');
    for (char **argument = config.arguments; *argument; argument++) {
        const size_t length = strlen(*argument), shown = length < room ? length : room;
        digest = hash_bytes(digest, *argument, length);
        if (room > 0)
            json_text_part(NULL, *argument, shown);
        room -= shown < room ? shown + 1 : room;
    }
    json_close(']');
    json_hex("commandDigest", image.command_digest = digest);
}

/* A variable that differs between any two runs is hashed by its length alone, since only its length changes
 * the bytes allocated. */
static uint64_t environment_digest(void)
{
    static const char *const by_length[] = {"COUNTALLOC_", "LD_PRELOAD=", "PWD=", "OLDPWD=", "_="};
    uint64_t digest = 0;
    for (char **entry = config.environment; *entry; entry++) {
        size_t hashed = strlen(*entry);
        for (size_t i = 0; i < LENGTH(by_length); i++)
            hashed = text_starts_with(*entry, by_length[i]) ? 0 : hashed;
        digest += hash_bytes(strlen(*entry), *entry, hashed);
    }
    return digest;
}

static void write_host(void)
{
    struct utsname system = {0};
    uint64_t mask[64] = {0}, cores = 0;
    char processor[64];
    SYS(uname, &system);
    SYS(sched_getaffinity, 0, sizeof mask, mask);
    for (size_t i = 0; i < LENGTH(mask); i++)
        for (; mask[i]; mask[i] &= mask[i] - 1)
            cores++;
    cpu_name(processor);
    json_open("host", '{');
    json_text("name", system.nodename);
    json_text("processor", processor);
    json_number("logicalCores", cores);
    json_text("architecture", system.machine);
    json_text("kernel", system.release);
    json_close('}');
}

static void write_conditions(const char *allocator)
{
    char directory[PATH_MAX] = "";
    SYS(getcwd, directory, sizeof directory);
    write_command();
    json_text("directory", directory);
    json_hex("environment", environment_digest());
    json_text("libc", gnu_get_libc_version());
    json_text("allocator", allocator);
    const long personality = SYS(personality, 0xffffffff);
    json_bool("randomized", personality < 0 || !(personality & ADDR_NO_RANDOMIZE));
    json_bool("terminal", SYS(ioctl, STDOUT_FILENO, TIOCGWINSZ, &(struct winsize){0}) == 0);
    json_bool("pinTime", config.pin_time);
    json_bool("pinRandom", config.pin_random);
    if (image.is_first) {
        json_bool("first", true);
        write_host();
    }
}

/* Writes the parent's pid and a hash of a shell's command. system() does not return its child's pid, so the
 * reporter pairs the two by these. */
static void write_origin(const char *executed)
{
    const long parent = SYS(getppid);
    json_number("ppid", parent > 0 ? (uint64_t)parent : 0);
    char **last = config.arguments;
    while (last[0] && last[1])
        last++;
    if (*last && strcmp(executed, _PATH_BSHELL) == 0)
        image_write_shell_command(*last);
}

void image_start(const char *allocator)
{
    const char *executed = (const char *)getauxval(AT_EXECFN);
    executed = executed ? executed : "";
    text_append(image.name, sizeof image.name, executable_name(executed));
    image.is_first = dump_file_open(image.name);
    begin_start_record();
    json_text("executed", executed);
    write_origin(executed);
    write_conditions(allocator);
    json_end();
    image_write_faults();
}

void image_start_forked(const uint32_t *windows)
{
    char parent[sizeof image.id];
    memcpy(parent, image.id, sizeof parent);
    image.is_first = false;
    begin_start_record();
    json_text("forkedFrom", parent);
    image_write_window_ids(windows);
    json_end();
    image_write_faults();
}

void image_write_faults(void)
{
    for (enum fault fault = 0; fault < FAULT_KINDS; fault++) {
        const char *detail = fault_detail(fault);
        if (!detail || faults_written & 1U << fault)
            continue;
        faults_written |= 1U << fault;
        json_begin("fault");
        json_text("kind", fault_name(fault));
        json_text("detail", detail);
        json_end();
        if (image.is_first && fault == FAULT_SETTING)
            message_print(detail, "; the program runs on unmeasured", NULL);
        else if (image.is_first && fault <= FAULT_NO_STACKS)
            message_print(image.name,
                          fault == FAULT_NO_STACKS ? " runs without stacks (" : " runs unmeasured (",
                          fault_name(fault), ": ", detail, "); see countalloc(7)", NULL);
    }
    json_flush();
}

void image_write_first_window(const char *name)
{
    if (first_window_written)
        return;
    first_window_written = true;
    json_begin("begun");
    json_text("window", name);
    json_end();
    json_flush();
}

void image_write_window_ids(const uint32_t *ids)
{
    if (!ids)
        return;
    json_open("windows", '[');
    for (; *ids; ids++)
        json_number(NULL, *ids);
    json_close(']');
}

void image_write_shell_command(const char *command)
{
    json_hex("shellCommand", hash_bytes(0, command, strlen(command)));
}
