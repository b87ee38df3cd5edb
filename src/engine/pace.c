#include "engine/pace.h"

#include "base/log.h"
#include "base/log_pace.h"

enum {
    TICK_MS = 25,
    MAX_HOLD_MS = 1000,

    /* Fewer or rarer than this, the late deliveries are not what keeps the loop busy. */
    MIN_LATE_DELIVERIES = 64,
    MAX_CPU_PER_LATE_DELIVERY_US = 400,
};

typedef struct {
    wsn_pace *pace;
    wsn_done done;
    int64_t ends_ms;
    GList link;
} hold;

struct wsn_pace {
    wsn_loop *loop;
    const wsn_log *log;
    wsn_log_pace warnings;
    atomic_bool is_holding;

    bool is_stopped;
    wsn_timer *tick;              /* only while there are late deliveries */
    wsn_pace_load last, smoothed; /* the totals at the last tick, and the recent past */
    int64_t late_deliveries;
    GQueue holds;
};

/* Consumers that are slow leave the loop asleep, or busy with other work. */
bool wsn_pace_is_overload(const wsn_pace_load *load)
{
    return (load->running_us + load->ready_us) * 4 >= load->elapsed_us * 3 &&
           load->late_deliveries >= MIN_LATE_DELIVERIES &&
           load->late_deliveries * MAX_CPU_PER_LATE_DELIVERY_US >= load->running_us;
}

wsn_pace *wsn_pace_new(wsn_loop *loop, const wsn_log *log)
{
    wsn_pace *pace = g_new0(wsn_pace, 1);
    pace->loop = loop;
    pace->log = log;
    return pace;
}

void wsn_pace_free(wsn_pace *pace)
{
    g_free(pace);
}

/* A loop that shares its core is saturated long before its CPU time says so. */
static wsn_pace_load read_totals(const wsn_pace *pace)
{
    wsn_pace_load totals = { g_get_monotonic_time(), pace->last.running_us, pace->last.ready_us,
                             pace->late_deliveries };
    g_autofree char *text = NULL;
    if (g_file_get_contents("/proc/thread-self/schedstat", &text, NULL, NULL)) {
        char *rest = NULL;
        totals.running_us = g_ascii_strtoll(text, &rest, 10) / 1000;
        totals.ready_us = g_ascii_strtoll(rest, NULL, 10) / 1000;
    }
    return totals;
}

static void smooth(int64_t *sum, int64_t more)
{
    *sum += more - *sum / 8;
}

static void release(wsn_pace *pace, int64_t through_ms)
{
    for (hold *first; (first = g_queue_peek_head(&pace->holds)) && first->ends_ms <= through_ms;) {
        g_queue_pop_head_link(&pace->holds);
        wsn_done_succeed(first->done, NULL);
        g_free(first);
    }
}

static void rest(wsn_pace *pace)
{
    pace->is_holding = false;
    g_clear_pointer(&pace->tick, wsn_timer_free);
    release(pace, INT64_MAX);
}

static void on_tick(void *context)
{
    wsn_pace *pace = context;
    if (pace->late_deliveries == pace->last.late_deliveries) {
        rest(pace);
        return;
    }
    wsn_pace_load now = read_totals(pace), *load = &pace->smoothed;
    smooth(&load->elapsed_us, now.elapsed_us - pace->last.elapsed_us);
    smooth(&load->running_us, now.running_us - pace->last.running_us);
    smooth(&load->ready_us, now.ready_us - pace->last.ready_us);
    smooth(&load->late_deliveries, now.late_deliveries - pace->last.late_deliveries);
    pace->last = now;
    bool was_holding = pace->is_holding;
    pace->is_holding = wsn_pace_is_overload(load);
    if (pace->is_holding && !was_holding)
        wsn_log_write(pace->log, wsn_log_pace_level(&pace->warnings),
                      "deliveries need more CPU than there is, so publishers are answered late; "
                      "raise delivery.batch, or add cores or nodes");
    release(pace, pace->is_holding ? wsn_steady_ms() : INT64_MAX);
    wsn_timer_start(pace->tick, TICK_MS);
}

void wsn_pace_note_late_delivery(wsn_pace *pace)
{
    if (!pace->tick && !pace->is_stopped) {
        pace->last = read_totals(pace);
        pace->smoothed = (wsn_pace_load){ 0 };
        pace->tick = wsn_timer_new(pace->loop, on_tick, pace);
        wsn_timer_start(pace->tick, TICK_MS);
    }
    pace->late_deliveries++;
}

void wsn_pace_stop(wsn_pace *pace)
{
    pace->is_stopped = true;
    rest(pace);
}

static void begin_hold(void *context)
{
    hold *added = context;
    wsn_pace *pace = added->pace;
    g_queue_push_tail_link(&pace->holds, &added->link);
    if (!pace->is_holding)
        release(pace, INT64_MAX);
}

bool wsn_pace_hold(wsn_pace *pace, wsn_done done)
{
    if (!atomic_load_explicit(&pace->is_holding, memory_order_relaxed))
        return false;
    hold *added = g_new(hold, 1);
    *added = (hold){ pace, done, wsn_steady_ms() + MAX_HOLD_MS, { .data = added } };
    wsn_loop_post(pace->loop, begin_hold, added);
    return true;
}
