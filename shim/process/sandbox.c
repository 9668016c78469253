/* Gives up, ahead of a seccomp filter, whatever the shim could not go on doing under it. */
#include "process/sandbox.h"

#include "base/fault.h"
#include "base/memory.h"
#include "base/system_call.h"
#include "dump/image.h"
#include "process/signals.h"
#include "runtime/config.h"
#include "runtime/lock.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum {
    RESERVE_SIZE = 1 << 30,
    PASSED_LIMIT = 8000, /* instructions; the kernel limits one variable to 128 KiB */
    DIGITS = 2 * sizeof(struct sock_filter),
};

#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
static struct sock_filter strict_rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    ALLOW(read),
    ALLOW(write),
    ALLOW(rt_sigreturn),
    BPF_STMT(BPF_RET, SECCOMP_RET_KILL),
};
const struct sock_fprog sandbox_strict_mode = {LENGTH(strict_rules), strict_rules};

/* Each instruction is 16 hexadecimal digits. */
static char variable[sizeof SANDBOX_VARIABLE "=" + (size_t)PASSED_LIMIT * DIGITS];

static void update_variable(void)
{
    char *end = stpcpy(variable, SANDBOX_VARIABLE "=");
    for (size_t i = 0; i < seccomp_filters.length && i < PASSED_LIMIT; i++, end += DIGITS) {
        uint64_t word;
        memcpy(&word, &seccomp_filters.instructions[i], sizeof word);
        text_append_number(end, DIGITS + 1, word, 16, DIGITS);
    }
}

static bool allows(long number, long first_argument)
{
    return seccomp_allows(number, (const long[SECCOMP_ARGUMENTS]){first_argument});
}

/* The precise clock may fall back from the vDSO to a system call, and reads the TSC, which
 * SECCOMP_MODE_STRICT forbids. `now` is the last time that was read, or 1 if none has been. */
static void follow_filters(uint64_t now)
{
    clock_use_coarse(allows(SYS_clock_gettime, CLOCK_MONOTONIC) ? 0 : now);
    update_variable();
}

static bool allows_mmap(void)
{
    const long arguments[SECCOMP_ARGUMENTS] = {0, RESERVE_SIZE, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1};
    return seccomp_allows(SYS_mmap, arguments);
}

/* Address space that is reserved but not touched costs nothing, unless RLIMIT_AS is set. */
static void reserve_memory(void)
{
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &limit);
    const long start = limit.rlim_cur != RLIM_INFINITY
                           ? -1
                           : SYS(mmap, NULL, RESERVE_SIZE, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start > 0)
        system_call_reserve_memory((void *)start, RESERVE_SIZE);
}

struct request {
    const struct sock_fprog *filter;
    bool acceptable;
};

/* Tries the filter out, and does what must be done while the calls that it forbids can still be made. */
static void prepare_for_filter(void *arg)
{
    struct request *request = arg;
    const bool had_mmap = allows_mmap(), had_signals = signals_can_be_handled();
    if (!(request->acceptable = seccomp_add(request->filter->filter, request->filter->len)))
        return;
    const bool loses_mmap = had_mmap && !allows_mmap(),
               loses_signals = had_signals && !signals_can_be_handled();
    seccomp_remove_last();
    if (loses_mmap)
        reserve_memory();
    if (loses_signals)
        signals_remove_handlers();
    system_call_remember_pid(false);
    fault_set(FAULT_SECCOMP, "the program installed a filter");
    if (image.pid == SYS(getpid))
        image_write_faults();
}

/* libseccomp finds out what the kernel supports by passing it null pointers. */
static bool is_readable(const struct sock_fprog *filter)
{
    return address_is_readable((uintptr_t)filter) && filter->len > 0 &&
           address_is_readable((uintptr_t)filter->filter) &&
           address_is_readable((uintptr_t)&filter->filter[filter->len - 1]);
}

bool sandbox_before_filter(const struct sock_fprog *filter)
{
    if (!is_readable(filter))
        return false;
    /* lock_run cannot be used here: it ends with rt_sigprocmask, which the new filter may forbid. */
    while (!seccomp_try_lock())
        SYS(sched_yield);
    struct request request = {filter, false};
    lock_run(prepare_for_filter, &request);
    if (request.acceptable) {
        seccomp_add(filter->filter, filter->len);
        follow_filters(clock_ns());
    }
    seccomp_unlock();
    return request.acceptable;
}

static void restore_handlers(void *unused)
{
    (void)unused;
    signals_restore_handlers();
}

void sandbox_after_failure(void)
{
    seccomp_remove_last();
    follow_filters(clock_ns());
    lock_run(restore_handlers, NULL);
}

char *sandbox_variable(void)
{
    return seccomp_filters.length > 0 ? variable : NULL;
}

static struct sock_filter parse_instruction(const char *digits)
{
    const uint64_t word = text_parse_hex(digits, DIGITS);
    struct sock_filter instruction;
    memcpy(&instruction, &word, sizeof word);
    return instruction;
}

void sandbox_inherit(char *const *environment)
{
    static struct sock_filter filter[BPF_MAXINSNS];
    const char *text = environment_find(environment, SANDBOX_VARIABLE);
    if (!text)
        return;
    for (size_t left = strlen(text) / DIGITS; left > 0;) {
        const size_t length = parse_instruction(text).k;
        if (length >= left || length > LENGTH(filter))
            break;
        for (size_t i = 0; i < length; i++)
            filter[i] = parse_instruction(text + (1 + i) * DIGITS);
        seccomp_add(filter, length);
        text += (1 + length) * DIGITS;
        left -= 1 + length;
    }
    system_call_remember_pid(true);
    follow_filters(1);
    fault_set(FAULT_SECCOMP, "an earlier program installed a filter");
}
