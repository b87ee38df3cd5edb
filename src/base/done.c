#include "base/done.h"

#include <string.h>

typedef struct {
    wsn_done done;
    wsn_error *err;
    void *result;
} outcome;

static void report(void *context)
{
    outcome *posted = context;
    posted->done.fn(posted->done.context, posted->err, posted->result);
    g_free(posted->err);
    g_free(posted);
}

void wsn_done_finish(wsn_done done, const wsn_error *err, void *result)
{
    if (!done.fn)
        return;
    if (!done.loop) {
        done.fn(done.context, err, result);
        return;
    }
    outcome *posted = g_new(outcome, 1);
    *posted = (outcome){ done, err ? g_memdup2(err, sizeof *err) : NULL, result };
    wsn_loop_post(done.loop, report, posted);
}

void wsn_done_succeed(wsn_done done, void *result)
{
    wsn_done_finish(done, NULL, result);
}

void wsn_done_fail(wsn_done done, const wsn_error *err)
{
    wsn_done_finish(done, err, NULL);
}

void wsn_done_failf(wsn_done done, wsn_reason reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wsn_error err;
    wsn_fail(&err, reason, "%s", text);
    wsn_done_fail(done, &err);
}

static void wake_waiter(void *context, const wsn_error *err, void *result)
{
    wsn_waiter *waiter = context;
    WSN_LOCK(&waiter->lock);
    waiter->is_finished = true;
    waiter->failed = err != NULL;
    if (err)
        waiter->err = *err;
    waiter->result = result;
    pthread_cond_signal(&waiter->finished);
}

wsn_done wsn_waiter_done(wsn_waiter *waiter)
{
    *waiter =
        (wsn_waiter){ .lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER };
    return (wsn_done){ .fn = wake_waiter, .context = waiter };
}

wsn_status wsn_wait(wsn_waiter *waiter, void *result, wsn_error *err)
{
    pthread_mutex_lock(&waiter->lock);
    while (!waiter->is_finished)
        pthread_cond_wait(&waiter->finished, &waiter->lock);
    pthread_mutex_unlock(&waiter->lock);
    pthread_cond_destroy(&waiter->finished);
    pthread_mutex_destroy(&waiter->lock);

    if (waiter->failed) {
        if (err)
            *err = waiter->err;
        return wsn_error_status(&waiter->err);
    }
    if (result)
        memcpy(result, &waiter->result, sizeof waiter->result);
    return WSN_OK;
}
