/* Writes the records of frames, stacks, sites and waste. Call these under the lock. */
#pragma once

/* Writes all that has changed since the last call. */
void stacks_write(void);

/* Writes only the frames and stacks, so that another record can refer to them. */
void stacks_write_new_stacks(void);

/* In a forked child. */
void stacks_reset(void);
