/* Writes the last checkpoint when the program leaves by exit or quick_exit, after all of its own handlers. */
#pragma once

/* Registers the handler for quick_exit, which reports the status last given to at_exit_set_status. */
void at_exit_prepare(void);
void at_exit_set_status(int status);

/* Looks for leaks, if waste was asked for, and writes the last checkpoint. The state must be this process's.
 */
void at_exit_finish(int status);

/* Writes the last checkpoint again, after an allocation or a free in MODE_AFTER_EXIT. */
void at_exit_write_again(void);
