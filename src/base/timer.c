#include <event2/event.h>

#include "base/loop.h"

struct wsn_timer {
    struct event *event;
    wsn_task_fn task;
    void *context;
};

static void fire(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    wsn_timer *timer = context;
    timer->task(timer->context);
}

wsn_timer *wsn_timer_new(wsn_loop *loop, wsn_task_fn task, void *context)
{
    wsn_timer *timer = g_new(wsn_timer, 1);
    *timer = (wsn_timer){ evtimer_new(wsn_loop_base(loop), fire, timer), task, context };
    return timer;
}

void wsn_timer_start(wsn_timer *timer, int64_t delay_ms)
{
    delay_ms = MAX(delay_ms, 0);
    struct timeval delay = { .tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000 };
    evtimer_add(timer->event, &delay);
}

void wsn_timer_stop(wsn_timer *timer)
{
    evtimer_del(timer->event);
}

void wsn_timer_free(wsn_timer *timer)
{
    if (!timer)
        return;
    event_free(timer->event);
    g_free(timer);
}
