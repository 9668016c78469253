/* A file is rewound. A pipe is copied into a new pipe for each run, by a thread that reads only as far as the
 * run does: the pipe may never end, and a program may behave differently when its input is a file. */
#include "run/record/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { CHUNK = 64 << 10, SAVED_LIMIT = 1 << 30 };

struct repeated_input repeated_input_open(void)
{
    return (struct repeated_input){.start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
}

/* Returns false if the run is over. */
static bool await_descriptor(const struct repeated_input *input, int fd, short event)
{
    struct pollfd awaited[] = {{.fd = input->run_is_over, .events = POLLIN}, {.fd = fd, .events = event}};
    poll(awaited, LENGTH(awaited), -1);
    return !awaited[0].revents;
}

/* This runs beside the main thread, so it does not use base/memory. */
static void save_more(struct repeated_input *input)
{
    if (!(input->saved =
              realloc(input->saved, input->length + CHUNK))) // NOLINT(bugprone-suspicious-realloc-usage)
        out_of_memory();
    const ssize_t got = read(STDIN_FILENO, input->saved + input->length, CHUNK);
    input->length += got > 0 ? (size_t)got : 0;
    input->is_too_long = input->length > SAVED_LIMIT;
    input->has_ended = got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN) || input->is_too_long;
}

static void *feed(void *argument)
{
    struct repeated_input *input = argument;
    for (size_t sent = 0; sent < input->length || !input->has_ended;) {
        if (sent == input->length) {
            if (!await_descriptor(input, STDIN_FILENO, POLLIN))
                break;
            save_more(input);
            continue;
        }
        if (!await_descriptor(input, input->pipe[1], POLLOUT))
            break;
        const ssize_t written = write(input->pipe[1], input->saved + sent, input->length - sent);
        sent += written > 0 ? (size_t)written : 0;
    }
    close(input->pipe[1]);
    return NULL;
}

struct error *repeated_input_begin(struct repeated_input *input, int *fd)
{
    *fd = input->pipe[0] = 0;
    if (lseek(STDIN_FILENO, input->start, SEEK_SET) >= 0 || isatty(STDIN_FILENO))
        return NULL;
    /* The thread inherits a mask that leaves every signal, SIGCHLD above all, to the main one. */
    sigset_t all, old_mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old_mask);
    input->run_is_over = eventfd(0, EFD_CLOEXEC);
    const int failure = input->run_is_over < 0 || pipe2(input->pipe, O_CLOEXEC) != 0 ||
                                fcntl(input->pipe[1], F_SETFL, O_NONBLOCK) != 0
                            ? errno
                            : pthread_create(&input->feeder, NULL, feed, input);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    *fd = input->pipe[0];
    return failure ? error_new("the input cannot be repeated: %s; redirect it from a file", strerror(failure))
                   : NULL;
}

struct error *repeated_input_end(struct repeated_input *input)
{
    if (!input->pipe[0])
        return NULL;
    eventfd_write(input->run_is_over, 1);
    pthread_join(input->feeder, NULL);
    close(input->pipe[0]);
    close(input->run_is_over);
    return input->is_too_long
               ? error_new("the piped input is longer than the limit of %d MB that --repeat keeps; "
                           "redirect it from a file",
                           SAVED_LIMIT >> 20)
               : NULL;
}
