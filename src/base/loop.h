/* loop.h: a libevent loop on a thread of its own. Nothing that runs on it may block. */
#pragma once

#include "base/error.h"

typedef struct wsn_loop wsn_loop;
typedef void (*wsn_task_fn)(void *context);
struct event_base;

/* `index` is its place among a broker's loops, by which modules find their per-loop state. */
wsn_status wsn_loop_open(size_t index, wsn_loop **out, wsn_error *err);

/* Runs what was posted, and what that posts, then ends the thread and frees. */
void wsn_loop_close(wsn_loop *loop);

size_t wsn_loop_index(const wsn_loop *loop);

/* Only for use on the loop's own thread: the base has no lock. */
struct event_base *wsn_loop_base(const wsn_loop *loop);

/* The loop that this thread runs, or NULL. */
wsn_loop *wsn_loop_current(void);

/* Runs `task` on the loop, later. Any thread may call; tasks run in the order of the calls. */
void wsn_loop_post(wsn_loop *loop, wsn_task_fn task, void *context);

/* The same, and waits for it. Not from a loop's thread. */
void wsn_loop_call(wsn_loop *loop, wsn_task_fn task, void *context);

/* Between these two calls this thread's posts wake no loop, so many posts cost one wake-up. */
void wsn_loop_hold_wakeups(void);
void wsn_loop_release_wakeups(void);

/* A one-shot timer on the steady clock. Only for use on its loop's thread. */
typedef struct wsn_timer wsn_timer;

wsn_timer *wsn_timer_new(wsn_loop *loop, wsn_task_fn task, void *context);
void wsn_timer_start(wsn_timer *timer, int64_t delay_ms); /* replaces an earlier start */
void wsn_timer_stop(wsn_timer *timer);
void wsn_timer_free(wsn_timer *timer); /* also from its own task; accepts NULL */

/* A broker's loops. */
typedef struct {
    wsn_loop **at;
    size_t count;
} wsn_loops;
