/* Parses the COUNTALLOC_ variables, without any libc function that needs libc to have started. */
#include "runtime/config.h"

#include "base/fault.h"
#include "base/memory.h"

#include <signal.h>
#include <string.h>

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier): the loader's address of argc

struct config config;

const char *environment_find(char *const *environment, const char *name)
{
    const size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

/* A lasting copy of a variable that is set and not empty. */
static const char *setting(const char *name)
{
    const char *value = environment_find(config.environment, name);
    /* This does not use the arena, so that even where mmap fails, the dump goes to the right place and says
     * so. */
    char *copy = value && *value ? private_alloc(1, strlen(value) + 1) : NULL;
    return copy ? memcpy(copy, value, strlen(value) + 1) : NULL;
}

/* Reads exactly `length` digits. */
static bool parse_number(const char *text, size_t length, uint64_t *number)
{
    if (length == 0 || length > 18 || strspn(text, "0123456789") < length)
        return false;
    for (*number = 0; length > 0; length--)
        *number = *number * 10 + (uint64_t)(*text++ - '0');
    return true;
}

/* strcasecmp needs a locale, which libc may not have set up yet. `word` is in capitals. */
static bool skip_word(const char **text, const char *word)
{
    size_t i = 0;
    for (; word[i]; i++)
        if ((*text)[i] != word[i] && (*text)[i] != (word[i] | 0x20))
            return false;
    *text += i;
    return true;
}

static int parse_realtime_signal(const char *text, int origin, char sign)
{
    uint64_t distance = 0;
    if (*text && (*text != sign || !parse_number(text + 1, strlen(text + 1), &distance)))
        return 0;
    if (distance > (uint64_t)(SIGRTMAX - SIGRTMIN))
        return 0;
    return sign == '+' ? origin + (int)distance : origin - (int)distance;
}

/* Returns 0 for a signal that does not exist, cannot be caught, or reports a crash. */
static int parse_signal(const char *text)
{
    static const char *const names[] = {
        [SIGHUP] = "HUP",   [SIGINT] = "INT",     [SIGQUIT] = "QUIT", [SIGUSR1] = "USR1",
        [SIGUSR2] = "USR2", [SIGPIPE] = "PIPE",   [SIGALRM] = "ALRM", [SIGTERM] = "TERM",
        [SIGCHLD] = "CHLD", [SIGCONT] = "CONT",   [SIGTSTP] = "TSTP", [SIGTTIN] = "TTIN",
        [SIGTTOU] = "TTOU", [SIGURG] = "URG",     [SIGXCPU] = "XCPU", [SIGVTALRM] = "VTALRM",
        [SIGPROF] = "PROF", [SIGWINCH] = "WINCH", [SIGIO] = "IO",     [SIGSTKFLT] = "STKFLT",
        [SIGPWR] = "PWR",   [SIGXFSZ] = "XFSZ",
    };
    uint64_t number;
    if (parse_number(text, strlen(text), &number)) {
        const bool realtime = number >= (uint64_t)SIGRTMIN && number <= (uint64_t)SIGRTMAX;
        return realtime || (number < LENGTH(names) && names[number]) ? (int)number : 0;
    }
    skip_word(&text, "SIG");
    if (skip_word(&text, "RTMIN"))
        return parse_realtime_signal(text, SIGRTMIN, '+');
    if (skip_word(&text, "RTMAX"))
        return parse_realtime_signal(text, SIGRTMAX, '-');
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *rest = text;
        if (names[i] && skip_word(&rest, names[i]) && !*rest)
            return (int)i;
    }
    return 0;
}

/* The index of a variable's value among NULL-terminated choices. Unset means the first. */
static int choice(const char *name, const char *const *choices, const char *complaint)
{
    const char *value = environment_find(config.environment, name);
    if (!value || !*value)
        return 0;
    for (int i = 0; choices[i]; i++)
        if (strcmp(value, choices[i]) == 0)
            return i;
    fault_set(FAULT_SETTING, complaint);
    return 0;
}

const char *config_next_window(const char *list, size_t *name_length, uint64_t *ops)
{
    /* A comma or colon among a name's parameters or tags belongs to the name. */
    size_t end = 0, colon = 0;
    for (int depth = 0; list[end] && (depth > 0 || list[end] != ','); end++) {
        depth += (list[end] == '(' || list[end] == '[') - (list[end] == ')' || list[end] == ']');
        if (list[end] == ':')
            colon = end;
    }
    *ops = 1;
    *name_length = colon > 0 && parse_number(list + colon + 1, end - colon - 1, ops) ? colon : end;
    return list[end] ? list + end + 1 + strspn(list + end + 1, " ") : NULL;
}

void config_load(void)
{
    const long *argument_count = __libc_stack_end;
    config.arguments = (char **)__libc_stack_end + 1;
    config.environment = config.arguments + *argument_count + 1;

    config.out = setting("COUNTALLOC_OUT");
    config.run = setting("COUNTALLOC_RUN");
    config.windows = setting("COUNTALLOC_WINDOWS");
    config.functions = setting("COUNTALLOC_FUNCTIONS");
    config.pools = setting("COUNTALLOC_POOLS");
    config.preload = setting("LD_PRELOAD");
    const int stacks = choice("COUNTALLOC_STACKS", (const char *[]){"0", "1", "live", "waste", NULL},
                              "COUNTALLOC_STACKS must be 0, 1, live or waste");
    config.waste = stacks > STACKS_LIVE;
    config.stacks = config.waste ? STACKS_LIVE : (enum stacks_mode)stacks;
    config.peak =
        choice("COUNTALLOC_PEAK", (const char *[]){"0", "1", NULL}, "COUNTALLOC_PEAK must be 0 or 1");

    const int pin = choice("COUNTALLOC_PIN", (const char *[]){"0", "time", "random", "time,random", NULL},
                           "COUNTALLOC_PIN must be time, random or time,random");
    config.pin_time = pin & 1;
    config.pin_random = pin & 2;

    const char *signal_windows_toggle = setting("COUNTALLOC_SIGNAL");
    config.signal = signal_windows_toggle ? parse_signal(signal_windows_toggle) : 0;
    if (signal_windows_toggle && !config.signal)
        fault_set(FAULT_SETTING, "COUNTALLOC_SIGNAL must name a signal that can be caught, such as USR2");
}
