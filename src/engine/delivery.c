/* One attempt to deliver the front of a queue, and what follows from the answer. */
#include <inttypes.h>

#include "base/backoff.h"
#include "engine/queue.h"
#include "engine/record.h"

/* Stored with the error, so that a held queue stays held across a restart. */
#define HELD_AFTER_REJECTIONS "three messages in a row were rejected: "

enum {
    REJECTIONS_IN_AN_OUTAGE = 3,
    IDLE_LINE_MS = 30 * 1000,
    MAX_WAIT_WITH_LINE_MS = 2000,
    MAX_RETRY_AFTER_MS = 60 * 60 * 1000,
    FORWARD_BATCH = 256,
};

void wsn_delivery_resume(wsn_queue *queue, const wsn_queue_state *state)
{
    queue->failing_since_wall_ms = state->failing_since_ms;
    if (state->last_error && g_str_has_prefix(state->last_error, HELD_AFTER_REJECTIONS))
        queue->rejections_in_a_row = REJECTIONS_IN_AN_OUTAGE - 1;
}

size_t wsn_delivery_in_flight(const wsn_queue *queue)
{
    return queue->line ? queue->line->flight->len : 0;
}

size_t wsn_delivery_batch_limit(const wsn_queue *queue)
{
    const wsn_resource *subscription = queue->resource;
    if (wsn_id_is_set(&subscription->pull_point))
        return FORWARD_BATCH;
    if (subscription->raw || (queue->line && !queue->line->binding->ops->takes_batches))
        return 1;
    return subscription->batch ? subscription->batch : MAX(wsn_queue_settings(queue)->batch, 1);
}

void wsn_delivery_hang_up(wsn_queue *queue)
{
    wsn_line *line = g_steal_pointer(&queue->line);
    if (!line)
        return;
    line->binding->ops->close(line->channel);
    if (line->flight->len > 0)
        wsn_dispatcher_note_sent(queue->dispatcher);
    g_ptr_array_unref(line->flight);
    wsn_timer_free(line->idle_timer);
    g_free(line);
}

static void hang_up_if_idle(void *context)
{
    wsn_queue *queue = context;
    if (queue->line->was_used || wsn_delivery_in_flight(queue) > 0) {
        queue->line->was_used = false;
        wsn_timer_start(queue->line->idle_timer, IDLE_LINE_MS);
        return;
    }
    wsn_delivery_hang_up(queue);
    if (!queue->is_burying)
        wsn_backlog_trim(&queue->backlog, wsn_backlog_held(&queue->backlog));
}

static wsn_status open_line(wsn_queue *queue, wsn_error *err)
{
    wsn_realm *realm = queue->dispatcher->realm;
    wsn_loop *loop = queue->dispatcher->loop;
    const wsn_resource *subscription = queue->resource;
    wsn_line line = { 0 };
    if (wsn_id_is_set(&subscription->pull_point)) {
        line.channel = wsn_forward_open(queue, &line.binding);
    } else {
        WSN_TRY(wsn_bindings_find(realm->bindings, subscription->peer.address, &line.binding, err));
        g_autofree char *url =
            g_strjoin("/", realm->url ? realm->url : "", wsn_resource_folder(WSN_SUBSCRIPTION),
                      wsn_id_format(&subscription->id).text, NULL);
        line.channel = line.binding->ops->open(
            line.binding, loop,
            &(wsn_channel_spec){ subscription, url, realm->name, wsn_store_id(realm->store) });
    }
    line.flight = g_ptr_array_new();
    line.idle_timer = wsn_timer_new(loop, hang_up_if_idle, queue);
    wsn_timer_start(line.idle_timer, IDLE_LINE_MS);
    queue->line = g_memdup2(&line, sizeof line);
    return WSN_OK;
}

static void note_recovery(wsn_queue *queue)
{
    wsn_realm *realm = queue->dispatcher->realm;
    const wsn_message *first = wsn_backlog_at(&queue->backlog, 0)->message;
    g_autofree char *label = wsn_record_label(queue->resource);
    wsn_log_about(&realm->log, WSN_LOG_INFO, &queue->resource->id, NULL,
                  "delivery to %s has recovered; %" PRId64 " messages were waiting", label,
                  queue->backlog.count);
    queue->failing_since_wall_ms = 0;
    wsn_store_set_health(realm->store, queue->resource->key, 0, NULL);
    wsn_tenure_note_use(queue);
    wsn_queue_notice(queue, (wsn_event){ .kind = WSN_EVENT_RECOVERED, .message = first });
}

void wsn_delivery_note_buried(wsn_queue *queue, wsn_burial_cause cause)
{
    queue->first_attempts = 0;
    queue->rejections_in_a_row += cause == WSN_WAS_REJECTED;
    /* With nothing left to send, no success could end the outage before abandon.after does. */
    if (queue->failing_since_wall_ms && queue->backlog.count == 1 && cause != WSN_WAS_UNDELIVERABLE)
        note_recovery(queue);
}

static void note_delivered(wsn_queue *queue, size_t count)
{
    if (queue->failing_since_wall_ms)
        note_recovery(queue);
    wsn_queue_notice(queue, (wsn_event){ .kind = WSN_EVENT_DELIVERED,
                                         .message = wsn_backlog_at(&queue->backlog, 0)->message,
                                         .count = (int64_t)count });
    /* The cursor moves last: a crash here repeats the messages, whereas the opposite order would
     * lose them. */
    for (size_t i = 0; i < count; i++)
        wsn_backlog_pop(&queue->backlog);
    wsn_store_advance(queue->dispatcher->realm->store, queue->resource->key, queue->backlog.cursor);
    if (wsn_backlog_is_falling_behind(&queue->backlog, wsn_delivery_batch_limit(queue)))
        wsn_pace_note_late_delivery(queue->dispatcher->pace);

    queue->outage_attempts = queue->first_attempts = queue->rejections_in_a_row = 0;
}

static void note_outage(wsn_queue *queue, const char *cause)
{
    wsn_realm *realm = queue->dispatcher->realm;
    const wsn_message *first = wsn_backlog_at(&queue->backlog, 0)->message;
    if (!queue->failing_since_wall_ms) {
        g_autofree char *label = wsn_record_label(queue->resource);
        wsn_log_about(&realm->log, WSN_LOG_WARNING, &queue->resource->id, &first->id,
                      "delivery to %s is failing, so its messages wait and are retried: %s", label,
                      cause);
        queue->failing_since_wall_ms = wsn_wall_ms();
        wsn_tenure_note_use(queue);
        wsn_queue_notice(
            queue, (wsn_event){ .kind = WSN_EVENT_FAILING, .message = first, .detail = cause });
    }
    wsn_store_set_health(realm->store, queue->resource->key, queue->failing_since_wall_ms, cause);
}

static void retry_later(wsn_queue *queue, const char *cause, int64_t retry_after_ms)
{
    note_outage(queue, cause);
    const wsn_realm_settings *settings = wsn_queue_settings(queue);
    unsigned max_attempts = settings->max_attempts;
    if (max_attempts && ++queue->first_attempts >= max_attempts) {
        g_autofree char *reason =
            g_strdup_printf("delivery.max_attempts (%u) was reached: %s", max_attempts, cause);
        wsn_queue_bury_first(queue, WSN_WAS_UNDELIVERABLE, reason);
    }
    int64_t delay_ms =
        wsn_backoff_ms(settings->retry_min_ms, settings->retry_max_ms, queue->outage_attempts++);
    delay_ms = MAX(delay_ms, MIN(retry_after_ms, MAX_RETRY_AFTER_MS));
    wsn_queue_wait(queue, delay_ms);
    wsn_backlog_trim(&queue->backlog, queue->is_burying);
    if (delay_ms > MAX_WAIT_WITH_LINE_MS)
        wsn_delivery_hang_up(queue);
}

static void handle_rejection(wsn_queue *queue, size_t count, const char *answer)
{
    if (count > 1) {
        queue->singly_through = wsn_backlog_at(&queue->backlog, count - 1)->position;
    } else if (queue->rejections_in_a_row + 1 < REJECTIONS_IN_AN_OUTAGE) {
        g_autofree char *reason = g_strconcat("the consumer rejected it: ", answer, NULL);
        wsn_queue_bury_first(queue, WSN_WAS_REJECTED, reason);
    } else {
        g_autofree char *cause = g_strconcat(HELD_AFTER_REJECTIONS, answer, NULL);
        retry_later(queue, cause, 0);
    }
}

static void on_sent(void *context, const wsn_outcome *outcome)
{
    wsn_queue *queue = context;
    size_t count = queue->line->flight->len;
    g_ptr_array_set_size(queue->line->flight, 0);
    wsn_dispatcher_note_sent(queue->dispatcher);

    size_t delivered = MIN(outcome->delivered_count, count);
    if (delivered == 0 && outcome->verdict == WSN_DELIVERED)
        delivered = count;
    if (delivered > 0)
        note_delivered(queue, delivered);

    const char *detail = outcome->detail ? outcome->detail : "no cause was given";
    wsn_verdict verdict = delivered == count ? WSN_DELIVERED : outcome->verdict;
    if (verdict == WSN_RETRY || verdict == WSN_REJECTED)
        wsn_queue_notice(
            queue, (wsn_event){ .kind = WSN_EVENT_ATTEMPT_FAILED, .detail = detail, .count = 1 });
    if (verdict == WSN_RETRY)
        retry_later(queue, detail, outcome->retry_after_ms);
    else if (verdict == WSN_REJECTED)
        handle_rejection(queue, count - delivered, detail);
    else if (verdict == WSN_NOT_NOW)
        wsn_queue_wait(queue, wsn_queue_settings(queue)->retry_min_ms);
    wsn_queue_pump(queue);
}

static void fill_flight(wsn_queue *queue)
{
    const wsn_backlog *backlog = &queue->backlog;
    bool goes_singly = wsn_backlog_at(backlog, 0)->position <= queue->singly_through;
    size_t limit = goes_singly ? 1 : wsn_delivery_batch_limit(queue);
    size_t bytes = 0;
    for (size_t i = 0; i < MIN(limit, wsn_backlog_held(backlog)); i++) {
        wsn_message *message = wsn_backlog_at(backlog, i)->message;
        bytes += wsn_message_size(message);
        if (i > 0 && (bytes > WSN_MAX_BATCH_BYTES ||
                      !wsn_realm_still_allows(queue->dispatcher->realm, queue->dispatcher->profile,
                                              queue->resource, message)))
            break;
        g_ptr_array_add(queue->line->flight, message);
    }
}

void wsn_delivery_send(wsn_queue *queue)
{
    if (queue->line && queue->line->is_stale)
        wsn_delivery_hang_up(queue);
    wsn_error err;
    if (!queue->line && open_line(queue, &err) != WSN_OK) {
        retry_later(queue, err.text, 0);
        return;
    }

    wsn_line *line = queue->line;
    fill_flight(queue);
    line->was_used = true;
    queue->dispatcher->sending_count++;
    wsn_batch batch = { (wsn_message *const *)line->flight->pdata, line->flight->len,
                        queue->failing_since_wall_ms != 0 };
    line->binding->ops->send(line->channel, &batch, on_sent, queue);
}
