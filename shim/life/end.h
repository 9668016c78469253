/* Seals the dump, as the process ends and whenever it is asked to. */
#pragma once

#include "dump/seal.h"

/* Arranges for quick_exit to seal, with the status last given to end_set_status. */
void end_prepare(void);
void end_set_status(int status);

/* Seals with an ending. Flushes are then ignored, so that none is cut off by the end. Takes the lock. */
void end_now(struct ending ending);

/* Takes an ending back, after a failed exec. */
void end_cancel(void);

/* Seals without an ending, unless the process has ended. Takes the lock. */
void end_flush(void);

/* Seals again, after an event in MODE_LATE. */
void end_again(void);

/* In a forked child. */
void end_reset(void);
