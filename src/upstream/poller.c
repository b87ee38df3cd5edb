#include "upstream/poller.h"

#include "base/backoff.h"
#include "soap/call_camera.h"

enum {
    WAIT_MS = 4000, /* a stop waits for the pull, for half of stop.grace */
    MIN_WAIT_MS = 1000,
    MAX_COUNT = 100,

    /* From one pull to the next, for cameras that answer at once. */
    IDLE_PACE_MS = 500,
    BUSY_PACE_MS = 20,

    MAX_RETRY_MS = 10000,
    MAX_REFUSALS = 5,
    WARNING_INTERVAL_MS = 60000,
};

/* It outlives a poller that is freed while the store has it. */
typedef struct {
    wsn_poller *poller;
    GArray *messages; /* wsn_notification */
    bool is_with_store;
} batch;

struct wsn_poller {
    const wsn_line *line;
    wsn_timer *timer;
    wsn_reference subscription; /* without an address if there is none */
    wsn_camera_pull pull;
    int64_t lease_ms; /* as of the last reply; 0 if unknown */
    int64_t pulled_at_ms, next_warning_ms;
    bool is_pulling, is_finishing;
    batch *batch;                /* pulled, and not yet durable */
    unsigned failures, refusals; /* in a row */
};

static void warn(wsn_poller *poller, const char *what, const char *why)
{
    const wsn_resource *registration = poller->line->registration;
    bool is_due = wsn_steady_ms() >= poller->next_warning_ms;
    if (is_due)
        poller->next_warning_ms = wsn_steady_ms() + WARNING_INTERVAL_MS;
    wsn_log_about(poller->line->log, is_due ? WSN_LOG_WARNING : WSN_LOG_DEBUG, &registration->id,
                  NULL, "upstream %s: %s %s: %s", registration->name, what,
                  registration->peer.address, why);
}

static void carry_on(wsn_poller *poller, int64_t pace_ms)
{
    poller->failures = poller->refusals = 0;
    wsn_timer_start(poller->timer, MAX(poller->pulled_at_ms + pace_ms - wsn_steady_ms(), 0));
}

static void back_off(wsn_poller *poller)
{
    const wsn_keeper_timing *timing = &poller->line->timing;
    int64_t delay_ms = wsn_backoff_ms(MIN(timing->retry_min_ms, MAX_RETRY_MS),
                                      MIN(timing->retry_max_ms, MAX_RETRY_MS), poller->failures++);
    wsn_timer_start(poller->timer, delay_ms);
}

static void free_batch(batch *pulled)
{
    g_array_unref(pulled->messages);
    g_free(pulled);
}

static void on_published(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    batch *pulled = context;
    wsn_poller *poller = pulled->poller;
    pulled->is_with_store = false;
    if (!poller) {
        free_batch(pulled);
        return;
    }
    if (err && wsn_error_status(err) == WSN_UNAVAILABLE) {
        warn(poller, "holding back the messages of", err->text);
        back_off(poller);
        return;
    }
    if (err)
        warn(poller, "lost messages of", err->text);
    g_clear_pointer(&poller->batch, free_batch);
    carry_on(poller, BUSY_PACE_MS);
}

static void publish(batch *pulled)
{
    const wsn_line *line = pulled->poller->line;
    const GArray *messages = pulled->messages;
    g_autofree wsn_id *ids = g_new(wsn_id, messages->len);

    pulled->is_with_store = true;
    wsn_realm_publish(line->realm, WSN_OPERATOR,
                      &(wsn_publish_target){ .secret = line->registration->secret },
                      &g_array_index(messages, wsn_notification, 0), messages->len, ids,
                      (wsn_done){ line->loop, on_published, pulled });
}

static void take(wsn_poller *poller, const wsn_answer *answer)
{
    size_t spoiled_count = answer->spoiled_count;
    g_autoptr(GArray) messages = wsn_camera_messages_new(answer->body, &spoiled_count);

    poller->lease_ms = answer->lease_ms;
    wsn_keeper_extend(poller->line->keeper, answer->lease_ms);
    if (spoiled_count > 0)
        warn(poller, "left out a message of", "it is empty, or not well-formed XML");
    if (messages->len == 0) {
        carry_on(poller, IDLE_PACE_MS);
        return;
    }
    poller->batch = g_new(batch, 1);
    *poller->batch = (batch){ .poller = poller, .messages = g_steal_pointer(&messages) };
    publish(poller->batch);
}

/* A camera that hung up in the middle of a wait may have less patience than it was asked for. */
static bool shorten_wait(wsn_poller *poller)
{
    int64_t waited_ms = wsn_steady_ms() - poller->pulled_at_ms;
    if (waited_ms < MIN_WAIT_MS || waited_ms >= poller->pull.wait_ms)
        return false;
    poller->pull.wait_ms = MAX(poller->pull.wait_ms / 2 / 1000 * 1000, MIN_WAIT_MS);
    return true;
}

/* A renewal tells whether the subscription is still there. But some cameras renew anything and
 * some nothing, so pulls that keep being refused settle it too. */
static void on_failed(wsn_poller *poller, const wsn_error *err, const wsn_answer *fault)
{
    if (fault ? wsn_camera_pull_lower(&poller->pull, fault->body) : shorten_wait(poller)) {
        wsn_timer_start(poller->timer, 0);
        return;
    }
    if (fault && err->reason != WSN_UNAUTHENTICATED && err->reason != WSN_BUSY)
        poller->refusals++;
    if (poller->failures + 1 >= MAX_REFUSALS)
        warn(poller, "cannot pull from", err->text);
    if (err->reason == WSN_RESOURCE_UNKNOWN || poller->refusals >= MAX_REFUSALS) {
        wsn_keeper_lost(poller->line->keeper);
        return;
    }
    wsn_keeper_check(poller->line->keeper);
    back_off(poller);
}

static void on_pulled(void *context, const wsn_error *err, const wsn_answer *answer)
{
    wsn_poller *poller = context;
    poller->is_pulling = false;
    if (!err)
        take(poller, answer);
    else if (poller->is_finishing)
        carry_on(poller, 0);
    else
        on_failed(poller, err, answer);
}

static void pull(wsn_poller *poller)
{
    /* Pulling is all that keeps the subscription alive at some cameras. */
    wsn_camera_pull request = poller->pull;
    if (poller->lease_ms > 0)
        request.wait_ms = CLAMP(poller->lease_ms / 2, MIN_WAIT_MS, request.wait_ms);

    poller->pulled_at_ms = wsn_steady_ms();
    poller->is_pulling = true;
    wsn_call_pull_messages(
        (wsn_call){ poller->line->caller, &poller->subscription, on_pulled, poller }, request);
}

static void step(void *context)
{
    wsn_poller *poller = context;
    if (poller->batch && !poller->batch->is_with_store)
        publish(poller->batch);
    else if (!poller->batch && poller->is_finishing)
        wsn_keeper_halt(poller->line->keeper);
    else if (!poller->batch && poller->subscription.address)
        pull(poller);
}

wsn_poller *wsn_poller_new(const wsn_line *line)
{
    wsn_poller *poller = g_new0(wsn_poller, 1);
    poller->line = line;
    poller->timer = wsn_timer_new(line->loop, step, poller);
    return poller;
}

void wsn_poller_free(wsn_poller *poller)
{
    if (!poller)
        return;
    if (poller->batch && poller->batch->is_with_store) {
        poller->batch->poller = NULL;
    } else if (poller->batch) {
        poller->next_warning_ms = 0;
        warn(poller, "lost messages of", "they were still held back when collecting ended");
        free_batch(poller->batch);
    }
    wsn_reference_clear(&poller->subscription);
    wsn_timer_free(poller->timer);
    g_free(poller);
}

void wsn_poller_aim(wsn_poller *poller, const wsn_reference *subscription)
{
    wsn_caller_cancel(poller->line->caller, poller);
    poller->is_pulling = false;
    wsn_reference_clear(&poller->subscription);
    poller->subscription = subscription ? wsn_reference_copy(subscription) : (wsn_reference){ 0 };
    poller->pull = (wsn_camera_pull){ WAIT_MS, MAX_COUNT };
    poller->lease_ms = MIN_WAIT_MS; /* until the first reply tells */
    carry_on(poller, 0);
}

bool wsn_poller_finish(wsn_poller *poller)
{
    poller->is_finishing = true;
    return !poller->is_pulling && !poller->batch;
}
