/* backoff.h: how long to wait before trying again. */
#pragma once

#include <stdint.h>

/* `min_ms`, doubled for each of the `earlier` failures in a row up to `max_ms`, less a random part
 * of up to half so that those who failed together do not return together. */
int64_t wsn_backoff_ms(int64_t min_ms, int64_t max_ms, unsigned earlier);
