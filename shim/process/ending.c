/* Finishes what the shim itself has open, and writes the last checkpoint. */
#include "process/ending.h"

#include "dump/variables.h"
#include "process/signal_windows.h"
#include "runtime/lock.h"
#include "windows/all_threads.h"

static void write_ending(void *ending)
{
    variables_write_missing();
    signal_windows_suspend();
    all_threads_close_for_end();
    checkpoint_end(*(const struct ending *)ending);
    signal_windows_resume();
}

void process_end(struct ending ending)
{
    lock_run(write_ending, &ending);
}
