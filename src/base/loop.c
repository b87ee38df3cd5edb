#include "base/loop.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/done.h"
#include "base/thread.h"

enum {
    /* Sockets and timers get their turn after this many callbacks, whatever those post. */
    CALLBACKS_PER_POLL = 512,
    MAX_HELD_LOOPS = 64,
};

typedef struct {
    wsn_task_fn run;
    void *context;
} posted_task;

struct wsn_loop {
    size_t index;
    pthread_t thread;
    struct event_base *base;
    int wakeup_fd;
    struct event *wakeup;
    GArray *running;
    bool is_closing;

    pthread_mutex_t lock;
    GArray *posted;
    bool is_woken;
};

static _Thread_local wsn_loop *current;
static _Thread_local struct {
    unsigned depth;
    size_t count;
    wsn_loop *loops[MAX_HELD_LOOPS];
} held;

static void take_posted(wsn_loop *loop)
{
    WSN_LOCK(&loop->lock);
    GArray *posted = loop->posted;
    loop->posted = loop->running;
    loop->running = posted;
    loop->is_woken = false;
}

static bool has_posted(wsn_loop *loop)
{
    WSN_LOCK(&loop->lock);
    return loop->posted->len > 0;
}

static void run_posted(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    wsn_loop *loop = context;
    take_posted(loop);
    for (guint i = 0; i < loop->running->len; i++) {
        posted_task *task = &g_array_index(loop->running, posted_task, i);
        task->run(task->context);
    }
    g_array_set_size(loop->running, 0);
    if (loop->is_closing && !has_posted(loop))
        event_base_loopexit(loop->base, NULL);
}

static void *run(void *context)
{
    current = context;
    event_base_loop(current->base, EVLOOP_NO_EXIT_ON_EMPTY);
    return NULL;
}

static struct event_base *new_base(void)
{
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    event_config_require_features(config, EV_FEATURE_ET);
    event_config_set_max_dispatch_interval(config, NULL, CALLBACKS_PER_POLL, 0);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

wsn_status wsn_loop_open(size_t index, wsn_loop **out, wsn_error *err)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct event_base *base = fd < 0 ? NULL : new_base();
    if (!base) {
        wsn_status status =
            wsn_fail(err, WSN_BUSY, "cannot make an event loop: %s", g_strerror(errno));
        if (fd >= 0)
            close(fd);
        return status;
    }

    wsn_loop *loop = g_new(wsn_loop, 1);
    *loop = (wsn_loop){ .index = index,
                        .base = base,
                        .wakeup_fd = fd,
                        .running = g_array_new(FALSE, FALSE, sizeof(posted_task)),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .posted = g_array_new(FALSE, FALSE, sizeof(posted_task)) };
    /* Edge-triggered, so the counter never needs reading. */
    loop->wakeup = event_new(base, fd, EV_READ | EV_ET | EV_PERSIST, run_posted, loop);
    event_add(loop->wakeup, NULL);
    loop->thread = wsn_thread_start("wsn-loop", run, loop);
    *out = loop;
    return WSN_OK;
}

static void begin_closing(void *context)
{
    wsn_loop *loop = context;
    loop->is_closing = true;
}

void wsn_loop_close(wsn_loop *loop)
{
    wsn_loop_post(loop, begin_closing, loop);
    pthread_join(loop->thread, NULL);
    event_free(loop->wakeup);
    event_base_free(loop->base);
    close(loop->wakeup_fd);
    g_array_free(loop->running, TRUE);
    g_array_free(loop->posted, TRUE);
    pthread_mutex_destroy(&loop->lock);
    g_free(loop);
}

size_t wsn_loop_index(const wsn_loop *loop)
{
    return loop->index;
}

struct event_base *wsn_loop_base(const wsn_loop *loop)
{
    return loop->base;
}

wsn_loop *wsn_loop_current(void)
{
    return current;
}

static void wake_locked(wsn_loop *loop)
{
    if (loop->is_woken || loop->posted->len == 0)
        return;
    loop->is_woken = true;
    if (loop == current)
        event_active(loop->wakeup, EV_READ, 0);
    else
        eventfd_write(loop->wakeup_fd, 1);
}

static bool postpone_wakeup(wsn_loop *loop)
{
    if (held.depth == 0)
        return false;
    for (size_t i = 0; i < held.count; i++)
        if (held.loops[i] == loop)
            return true;
    if (held.count == MAX_HELD_LOOPS)
        return false;
    held.loops[held.count++] = loop;
    return true;
}

void wsn_loop_post(wsn_loop *loop, wsn_task_fn task, void *context)
{
    WSN_LOCK(&loop->lock);
    g_array_append_vals(loop->posted, &(posted_task){ task, context }, 1);
    if (!postpone_wakeup(loop))
        wake_locked(loop);
}

void wsn_loop_hold_wakeups(void)
{
    held.depth++;
}

void wsn_loop_release_wakeups(void)
{
    if (--held.depth > 0)
        return;
    while (held.count > 0) {
        wsn_loop *loop = held.loops[--held.count];
        WSN_LOCK(&loop->lock);
        wake_locked(loop);
    }
}

typedef struct {
    posted_task task;
    wsn_done done;
} awaited_task;

static void run_awaited(void *context)
{
    awaited_task *awaited = context;
    awaited->task.run(awaited->task.context);
    wsn_done_succeed(awaited->done, NULL);
}

void wsn_loop_call(wsn_loop *loop, wsn_task_fn task, void *context)
{
    wsn_waiter waiter;
    awaited_task awaited = { { task, context }, wsn_waiter_done(&waiter) };
    wsn_loop_post(loop, run_awaited, &awaited);
    wsn_wait(&waiter, NULL, NULL);
}
