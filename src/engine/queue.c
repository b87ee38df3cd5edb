#include "engine/queue.h"

#include <string.h>

enum {
    RECALL_GRACE_MS = 5000,
    CLAIM_RETRY_MS = 200,
};

wsn_queue *wsn_queue_new(wsn_dispatcher *dispatcher, const wsn_resource *resource,
                         const wsn_queue_state *state)
{
    wsn_queue *queue = g_new(wsn_queue, 1);
    *queue = (wsn_queue){ .dispatcher = dispatcher,
                          .resource = wsn_resource_ref(resource),
                          .backlog = wsn_backlog_start(state, &dispatcher->windows),
                          .references = 1 };
    wsn_delivery_resume(queue, state);
    wsn_tenure_begin(queue, state);
    return queue;
}

static void unref(wsn_queue *queue)
{
    if (--queue->references > 0)
        return;
    wsn_resource_unref(queue->resource);
    g_free(queue);
}

void wsn_queue_close(wsn_queue *queue)
{
    queue->is_closed = true;
    wsn_delivery_hang_up(queue);
    wsn_backlog_clear(&queue->backlog);
    wsn_timer_free(queue->wait_timer);
    wsn_timer_free(queue->mark_timer);
    wsn_timer_free(queue->tenure_timer);
    unref(queue);
}

const wsn_realm_settings *wsn_queue_settings(const wsn_queue *queue)
{
    return &queue->dispatcher->profile->settings;
}

void wsn_queue_notice(const wsn_queue *queue, wsn_event event)
{
    event.resource = queue->resource;
    wsn_realm_notice(queue->dispatcher->realm, event);
}

typedef struct {
    wsn_queue *queue;
    wsn_queue_then_fn then;
    GDestroyNotify free_result;
    void *data;
} continuation;

static void resume(void *context, const wsn_error *err, void *result)
{
    continuation *next = context;
    if (!next->queue->is_closed)
        next->then(next->queue, err, result, next->data);
    if (result)
        next->free_result(result);
    unref(next->queue);
    g_free(next->data);
    g_free(next);
}

wsn_done wsn_queue_then(wsn_queue *queue, wsn_queue_then_fn then, GDestroyNotify free_result,
                        void *adopted_data)
{
    continuation *next = g_new(continuation, 1);
    *next = (continuation){ queue, then, free_result, adopted_data };
    queue->references++;
    return (wsn_done){ queue->dispatcher->loop, resume, next };
}

static void end_wait(void *context)
{
    wsn_queue *queue = context;
    queue->is_waiting = false;
    if (queue->is_recalled)
        wsn_delivery_hang_up(queue);
    wsn_queue_pump(queue);
}

void wsn_queue_wait(wsn_queue *queue, int64_t delay_ms)
{
    if (!queue->wait_timer)
        queue->wait_timer = wsn_timer_new(queue->dispatcher->loop, end_wait, queue);
    queue->is_waiting = true;
    wsn_timer_start(queue->wait_timer, delay_ms);
}

static void cut_wait_short(wsn_queue *queue)
{
    if (queue->is_recalled)
        return;
    g_clear_pointer(&queue->wait_timer, wsn_timer_free);
    queue->is_waiting = false;
}

static bool is_pushed(const wsn_queue *queue)
{
    return queue->resource->kind == WSN_SUBSCRIPTION && queue->resource->peer.address;
}

static bool may_send(const wsn_queue *queue)
{
    return is_pushed(queue) && !queue->resource->paused_ms && !queue->is_waiting;
}

void wsn_queue_adopt(wsn_queue *queue, wsn_entry entry)
{
    wsn_backlog_adopt(&queue->backlog, entry,
                      queue->dispatcher->is_running && may_send(queue) &&
                          !queue->failing_since_wall_ms);
}

void wsn_queue_refresh(wsn_queue *queue)
{
    if (queue->line)
        queue->line->is_stale = true;
    wsn_tenure_schedule(queue);
    wsn_queue_pump(queue);
}

void wsn_queue_update(wsn_queue *queue, const wsn_resource *resource)
{
    g_autoptr(wsn_resource) before = queue->resource;
    queue->resource = wsn_resource_ref(resource);

    /* The operator is not kept waiting for a consumer that hangs. */
    bool is_redirected = g_strcmp0(before->peer.address, resource->peer.address) != 0 ||
                         before->skip_through != resource->skip_through;
    if (is_redirected) {
        wsn_delivery_hang_up(queue);
        queue->rejections_in_a_row = 0;
    }
    if (is_redirected || before->retry_serial != resource->retry_serial ||
        before->paused_ms != resource->paused_ms) {
        queue->outage_attempts = 0;
        cut_wait_short(queue);
    }
    wsn_tenure_update(queue, before);
    wsn_queue_refresh(queue);
}

void wsn_queue_recall(wsn_queue *queue)
{
    queue->is_recalled = true;
    wsn_queue_wait(queue, RECALL_GRACE_MS);
    wsn_queue_pump(queue);
}

static void on_page(wsn_queue *queue, const wsn_error *err, void *page, void *data G_GNUC_UNUSED)
{
    wsn_backlog_give_page(&queue->backlog, page);
    /* After a failure, a queue that is over its quota would read again at once. */
    if (err)
        wsn_queue_wait(queue, WSN_STORE_RETRY_MS);
    else
        wsn_queue_pump(queue);
}

static void read_ahead(wsn_queue *queue, bool is_probing)
{
    wsn_position after;
    wsn_page_limit limit;
    if ((is_probing && wsn_backlog_held(&queue->backlog) > 0) ||
        !wsn_backlog_ask_page(&queue->backlog, wsn_delivery_batch_limit(queue), &after, &limit))
        return;
    if (is_probing)
        limit.count = 1;
    wsn_store_read(queue->dispatcher->realm->store, queue->resource->key, after, limit,
                   wsn_queue_then(queue, on_page, (GDestroyNotify)wsn_page_free, NULL));
}

typedef struct {
    wsn_burial_cause cause;
    char reason[];
} burial;

static void on_buried(wsn_queue *queue, const wsn_error *err, void *result G_GNUC_UNUSED,
                      void *data)
{
    const burial *buried = data;
    queue->is_burying = false;
    if (err) {
        wsn_queue_wait(queue, WSN_STORE_RETRY_MS);
    } else {
        wsn_realm_report_dead_letter(queue->dispatcher->realm, queue->resource,
                                     wsn_backlog_at(&queue->backlog, 0)->message, buried->reason);
        wsn_delivery_note_buried(queue, buried->cause);
        wsn_backlog_pop(&queue->backlog);
    }
    wsn_queue_pump(queue);
}

void wsn_queue_bury_first(wsn_queue *queue, wsn_burial_cause cause, const char *reason)
{
    size_t reason_size = strlen(reason) + 1;
    burial *buried = g_malloc(sizeof *buried + reason_size);
    buried->cause = cause;
    memcpy(buried->reason, reason, reason_size);
    queue->is_burying = true;
    wsn_store_bury(queue->dispatcher->realm->store, queue->resource->key,
                   wsn_backlog_at(&queue->backlog, 0)->position, reason,
                   wsn_queue_then(queue, on_buried, NULL, buried));
}

static void deal_with_first(wsn_queue *queue)
{
    wsn_dispatcher *dispatcher = queue->dispatcher;
    const wsn_entry *first = wsn_backlog_at(&queue->backlog, 0);
    if (!wsn_store_holds_claims(dispatcher->realm->store))
        wsn_queue_wait(queue, CLAIM_RETRY_MS);
    else if (first->position <= queue->resource->skip_through)
        wsn_queue_bury_first(queue, WSN_WAS_WITHDRAWN, "an operator skipped it");
    else if (!wsn_realm_still_allows(dispatcher->realm, dispatcher->profile, queue->resource,
                                     first->message))
        wsn_queue_bury_first(queue, WSN_WAS_WITHDRAWN, WSN_NO_LONGER_ALLOWED);
    else
        wsn_delivery_send(queue);
}

static void hand_back(wsn_queue *queue)
{
    wsn_dispatcher *dispatcher = queue->dispatcher;
    wsn_key key = queue->resource->key;
    g_hash_table_remove(dispatcher->queues, WSN_KEY_TO_POINTER(key));
    wsn_store_release(dispatcher->realm->store, key);
}

void wsn_queue_pump(wsn_queue *queue)
{
    bool is_busy = queue->is_burying || wsn_delivery_in_flight(queue) > 0;
    if (queue->is_recalled) {
        if (!is_busy)
            hand_back(queue);
        return;
    }
    if (!queue->dispatcher->is_running || wsn_tenure_is_over(queue))
        return;

    bool is_shedding = wsn_quota_enforce(queue);
    bool is_skipping = queue->resource->skip_through > queue->backlog.cursor && !queue->is_waiting;
    if (queue->is_ending)
        return;
    if (!may_send(queue) && !is_shedding && !is_skipping) {
        if (!is_busy && !queue->resource->drops_oldest)
            wsn_backlog_trim(&queue->backlog, 0);
        return;
    }
    if (!is_busy && !is_shedding && wsn_backlog_held(&queue->backlog) > 0)
        deal_with_first(queue);
    read_ahead(queue, queue->failing_since_wall_ms && !is_shedding);
}
