/* A history as JSON, which the page draws from as well. */
#pragma once

#include "model/history.h"

/* Returns the whole report. The caller owns it. */
json_t *json_history_document(const struct history *history);
