/* The dump's records of frames, stacks and sites. Under the lock. */
#pragma once

/* Writes the frames and stacks that are new, and what each site has gained since the last call. */
void stacks_write(void);

/* In a forked child. */
void stacks_reset(void);
