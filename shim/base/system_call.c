/* Makes system calls without libc, whose `syscall` the shim replaces. */
#include "base/system_call.h"

#include "base/seccomp.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum { LARGEST_ERRNO = 4095, LARGEST_PAGE = 64 << 10 };

static long known_pid;
static struct {
    uintptr_t next, end;
} reserve;

static long enter_kernel(long number, const long at[static SECCOMP_ARGUMENTS])
{
#ifdef __x86_64__
    register long r10 __asm__("r10") = at[3], r8 __asm__("r8") = at[4], r9 __asm__("r9") = at[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(at[0]), "S"(at[1]), "d"(at[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = at[0], x1 __asm__("x1") = at[1];
    register long x2 __asm__("x2") = at[2], x3 __asm__("x3") = at[3], x4 __asm__("x4") = at[4];
    register long x5 __asm__("x5") = at[5];
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#endif
}

/* Gets the tid without a system call: glibc derives a thread's CPU clock id from the tid that it has cached,
 * as ~tid << 3 | flags. */
static long thread_id_from_libc(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return ~(clock >> 3);
}

static long take_reserved_memory(size_t size)
{
    size = (size + LARGEST_PAGE - 1) & -(size_t)LARGEST_PAGE;
    const uintptr_t start = __atomic_fetch_add(&reserve.next, size, __ATOMIC_RELAXED);
    return start + size <= reserve.end ? (long)start : -ENOMEM;
}

static COLD long answer_forbidden_call(long number, const long at[static SECCOMP_ARGUMENTS])
{
    if (number == SYS_gettid)
        return thread_id_from_libc();
    if (number == SYS_getpid)
        return known_pid;
    if (number == SYS_mmap && !at[0] && at[2] == (PROT_READ | PROT_WRITE) && at[3] & MAP_ANONYMOUS)
        return take_reserved_memory((size_t)at[1]);
    return -ENOSYS;
}

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    const long at[SECCOMP_ARGUMENTS] = {a, b, c, d, e, f};
    if (UNLIKELY(LOAD_ACQUIRE(seccomp_filters.length)) && !seccomp_allows(number, at))
        return answer_forbidden_call(number, at);
    return enter_kernel(number, at);
}

long system_call_for_program(long number, long a, long b, long c, long d, long e, long f)
{
    const long result = enter_kernel(number, (const long[]){a, b, c, d, e, f});
    if (result >= 0 || result < -LARGEST_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

void system_call_remember_pid(bool is_only_thread)
{
    known_pid = is_only_thread ? thread_id_from_libc() : SYS(getpid);
}

void system_call_reserve_memory(void *start, size_t size)
{
    reserve.next = (uintptr_t)start;
    reserve.end = reserve.next + size;
}
