/* log_pace.h: keeps callers who are refused over and over from flooding the log. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

/* Starts as zeros. Any thread may use it. */
typedef struct {
    _Atomic int64_t due_ms;
} wsn_log_pace;

/* The level for one more such line: a warning every `interval_ms`, and debug between. */
static inline wsn_log_level wsn_log_pace_every(wsn_log_pace *pace, int64_t interval_ms)
{
    int64_t now_ms = wsn_steady_ms(), due_ms = pace->due_ms;
    bool is_due = now_ms >= due_ms &&
                  atomic_compare_exchange_strong(&pace->due_ms, &due_ms, now_ms + interval_ms);
    return is_due ? WSN_LOG_WARNING : WSN_LOG_DEBUG;
}

/* The same, every ten seconds. */
static inline wsn_log_level wsn_log_pace_level(wsn_log_pace *pace)
{
    return wsn_log_pace_every(pace, 10000);
}
