#include "api/remote.h"

#include "base/backoff.h"

enum {
    MAX_BATCH = 256,
    WAIT_MS = 20000,
};

struct wsn_puller {
    wsn_remote *remote;
    wsn_caller *caller;
    wsn_reference pull_point;
    char *key;
    wsn_task_fn lost;
    void *context;

    wsn_timer *timer;
    wsn_errand *errand; /* or NULL */
    bool is_calling;
    unsigned failures; /* in a row */
    wsn_done finished; /* once it is finishing */

    /* The batch in hand, of which the callback has yet to take those from `next` on. */
    wsn_message *messages[MAX_BATCH];
    wsn_position positions[MAX_BATCH];
    size_t next, count;
    wsn_position taken;
};

static void pause_for(wsn_puller *puller, bool has_failed, const char *why)
{
    const wsn_keeper_timing *timing = &puller->remote->config->settings.upstream;
    if (has_failed && puller->failures == 0)
        wsn_log_write(&puller->remote->journal.log, WSN_LOG_WARNING,
                      "receiving from %s is held up, and will be tried again: %s",
                      puller->remote->home, why);
    wsn_timer_start(puller->timer, wsn_backoff_ms(timing->retry_min_ms, timing->retry_max_ms,
                                                  has_failed ? puller->failures++ : 0));
}

static void get_messages(wsn_puller *puller, size_t count, int64_t wait_ms, wsn_answer_fn done)
{
    puller->is_calling = true;
    wsn_call_get_messages((wsn_call){ puller->caller, &puller->pull_point, done, puller },
                          &(wsn_pull){ .max_count = count,
                                       .wait_ms = wait_ms,
                                       .acknowledges = true,
                                       .acknowledged = puller->taken });
}

static void on_acknowledged(void *context, const wsn_error *err,
                            const wsn_answer *answer G_GNUC_UNUSED)
{
    wsn_done_finish(((wsn_puller *)context)->finished, err, NULL);
}

/* Without positions the broker is not a wsnd, and one more request would only lose a message. */
static void acknowledge(wsn_puller *puller)
{
    if (puller->taken)
        get_messages(puller, 1, 0, on_acknowledged);
    else
        wsn_done_succeed(puller->finished, NULL);
}

static void step(void *context);

static void on_offered(void *context, const wsn_outcome *outcome)
{
    wsn_puller *puller = context;
    puller->errand = NULL;
    for (size_t i = 0; i < outcome->delivered_count; i++, puller->next++) {
        puller->taken = puller->positions[puller->next];
        wsn_message_unref(puller->messages[puller->next]);
        puller->failures = 0;
    }

    if (puller->finished.fn)
        acknowledge(puller);
    else if (outcome->verdict == WSN_DELIVERED)
        step(puller);
    else
        pause_for(puller, outcome->verdict != WSN_NOT_NOW, outcome->detail);
}

static void on_fetched(void *context, const wsn_error *err, const wsn_answer *answer)
{
    wsn_puller *puller = context;
    puller->is_calling = false;
    if (err && err->reason == WSN_RESOURCE_UNKNOWN) {
        puller->lost(puller->context);
        return;
    }
    if (wsn_place_is_in_doubt(puller->remote, err))
        wsn_place_look(puller->remote, WSN_IGNORE);
    if (err) {
        pause_for(puller, true, err->text);
        return;
    }

    puller->failures = 0;
    puller->next = 0;
    puller->count = MIN(answer->count, MAX_BATCH);
    for (size_t i = 0; i < puller->count; i++) {
        puller->messages[i] = wsn_message_ref(answer->fetched[i].message);
        puller->positions[i] = answer->fetched[i].position;
    }

    /* Other brokers do not hold the request, and must not be asked without a break. */
    if (puller->count == 0)
        pause_for(puller, false, NULL);
    else
        step(puller);
}

static void step(void *context)
{
    wsn_puller *puller = context;
    if (puller->errand || puller->is_calling)
        return;
    if (puller->next == puller->count)
        get_messages(puller, MAX_BATCH, WAIT_MS, on_fetched);
    else
        puller->errand = wsn_errand_start(&puller->remote->taker, puller->remote->loop, puller->key,
                                          puller->messages + puller->next,
                                          puller->count - puller->next, on_offered, puller);
}

wsn_puller *wsn_puller_new(wsn_remote *remote, const wsn_reference *pull_point, const char *key,
                           wsn_task_fn lost, void *context)
{
    wsn_puller *puller = g_new0(wsn_puller, 1);
    puller->remote = remote;
    puller->caller = wsn_remote_caller_new(remote);
    puller->pull_point = wsn_reference_copy(pull_point);
    puller->key = g_strdup(key);
    puller->lost = lost;
    puller->context = context;
    puller->timer = wsn_timer_new(remote->loop, step, puller);
    step(puller);
    return puller;
}

void wsn_puller_free(wsn_puller *puller)
{
    if (!puller)
        return;
    wsn_errand_cancel(puller->errand);
    wsn_timer_free(puller->timer);
    wsn_caller_free(puller->caller);
    for (size_t i = puller->next; i < puller->count; i++)
        wsn_message_unref(puller->messages[i]);
    wsn_reference_clear(&puller->pull_point);
    g_free(puller->key);
    g_free(puller);
}

void wsn_puller_wake(wsn_puller *puller)
{
    step(puller);
}

void wsn_puller_finish(wsn_puller *puller, wsn_done done)
{
    puller->finished = done;
    wsn_timer_stop(puller->timer);
    wsn_caller_free(puller->caller);
    puller->caller = wsn_remote_caller_new(puller->remote);
    if (!puller->errand)
        acknowledge(puller);
}
