/* The window of the whole process. */
#pragma once

#include "windows/window.h"

/* Every event so far. The time is left at zero. Under the lock. */
struct totals process_totals(void);
