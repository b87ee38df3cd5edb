/* What happens as a backlog nears and reaches backlog.max_bytes. */
#include <inttypes.h>

#include "engine/queue.h"
#include "engine/record.h"

enum {
    DROP_LOG_INTERVAL_MS = 60 * 1000
};

static void announce(wsn_queue *queue, wsn_event_kind kind, const char *news)
{
    g_autofree char *label = wsn_record_label(queue->resource);
    wsn_log_about(&queue->dispatcher->realm->log, WSN_LOG_WARNING, &queue->resource->id, NULL,
                  "the backlog of %s, %" PRId64 " messages in %" PRId64 " bytes, %s", label,
                  queue->backlog.count, queue->backlog.bytes, news);
    wsn_queue_notice(queue, (wsn_event){ .kind = kind, .detail = news });
}

static wsn_status set_full(wsn_resource *draft, void *is_full, wsn_error *err G_GNUC_UNUSED)
{
    draft->is_full = *(bool *)is_full;
    return WSN_OK;
}

static void mark_again(void *context)
{
    wsn_queue *queue = context;
    g_clear_pointer(&queue->mark_timer, wsn_timer_free);
    queue->is_marking = false;
    wsn_queue_pump(queue);
}

static void on_marked(wsn_queue *queue, const wsn_error *err, void *result G_GNUC_UNUSED,
                      void *data G_GNUC_UNUSED)
{
    /* Only the marking waits: deliveries go on while the store cannot write. */
    if (err) {
        queue->mark_timer = wsn_timer_new(queue->dispatcher->loop, mark_again, queue);
        wsn_timer_start(queue->mark_timer, WSN_STORE_RETRY_MS);
        return;
    }
    queue->is_marking = false;
    if (queue->resource->is_full)
        announce(queue, WSN_EVENT_QUOTA_REACHED,
                 "has reached backlog.max_bytes: publishes that match it are refused");
    else
        wsn_log_about(&queue->dispatcher->realm->log, WSN_LOG_INFO, &queue->resource->id, NULL,
                      "the backlog is under backlog.max_bytes again: publishes are accepted");
    wsn_queue_pump(queue);
}

/* In the catalogue, so that every node refuses publishers. */
static void mark_full(wsn_queue *queue, bool is_full)
{
    if (queue->is_marking || queue->resource->is_full == is_full)
        return;
    queue->is_marking = true;
    wsn_realm_change_to(queue->dispatcher->realm, WSN_OPERATOR, &queue->resource->id, set_full,
                        &is_full, sizeof is_full,
                        wsn_queue_then(queue, on_marked, (GDestroyNotify)wsn_resource_unref, NULL));
}

static void log_drops(wsn_queue *queue, int64_t count)
{
    queue->unlogged_drops += count;
    int64_t now_ms = wsn_steady_ms();
    if (queue->unlogged_drops == 0 || now_ms < queue->next_drop_log_ms)
        return;
    g_autofree char *news =
        g_strdup_printf("is at backlog.max_bytes: drop-oldest has dropped %" PRId64 " messages",
                        queue->unlogged_drops);
    announce(queue, WSN_EVENT_QUOTA_REACHED, news);
    queue->unlogged_drops = 0;
    queue->next_drop_log_ms = now_ms + DROP_LOG_INTERVAL_MS;
}

static bool must_drop(const wsn_backlog *backlog, int64_t max_bytes)
{
    return backlog->bytes > max_bytes && backlog->count > 1;
}

static int64_t drop_from_window(wsn_queue *queue, int64_t max_bytes)
{
    wsn_backlog *backlog = &queue->backlog;
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(wsn_position));
    while (must_drop(backlog, max_bytes) && wsn_backlog_held(backlog) > 0) {
        wsn_backlog_pop(backlog);
        g_array_append_val(positions, backlog->cursor);
    }
    queue->first_attempts = 0;
    wsn_store_drop(queue->dispatcher->realm->store, queue->resource->key,
                   &g_array_index(positions, wsn_position, 0), positions->len,
                   "drop-oldest dropped it at backlog.max_bytes");
    wsn_queue_notice(queue, (wsn_event){ .kind = WSN_EVENT_DROPPED, .count = positions->len });
    return positions->len;
}

/* True if more must go than the window holds. */
static bool drop_oldest(wsn_queue *queue, int64_t max_bytes)
{
    wsn_backlog *backlog = &queue->backlog;
    if (queue->is_burying || wsn_delivery_in_flight(queue) > 0)
        return false;
    bool can_drop = must_drop(backlog, max_bytes) && wsn_backlog_held(backlog) > 0;
    log_drops(queue, can_drop ? drop_from_window(queue, max_bytes) : 0);
    return must_drop(backlog, max_bytes);
}

static bool enforce(wsn_queue *queue, int64_t max_bytes)
{
    int64_t bytes = queue->backlog.bytes;
    if (!queue->is_warned && bytes >= max_bytes / 5 * 4)
        announce(queue, WSN_EVENT_QUOTA_WARNING, "has passed 80% of backlog.max_bytes");
    queue->is_warned = bytes >= (queue->is_warned ? max_bytes / 2 : max_bytes / 5 * 4);

    const wsn_resource *resource = queue->resource;
    if (resource->origin == WSN_FROM_CLIENT || wsn_resource_is_pulled(resource)) {
        if (bytes >= max_bytes) {
            announce(queue, WSN_EVENT_QUOTA_REACHED, "has reached backlog.max_bytes");
            wsn_tenure_end(queue, "its backlog reached backlog.max_bytes");
        }
        return false;
    }
    /* Without a margin, each delivery and each publish would change the catalogue. */
    int64_t margin = resource->is_full ? max_bytes / 100 : 0;
    mark_full(queue, bytes >= max_bytes - margin && !resource->drops_oldest);
    return resource->drops_oldest && drop_oldest(queue, max_bytes);
}

static int64_t quota_bytes(const wsn_queue *queue)
{
    int64_t max_bytes = wsn_queue_settings(queue)->backlog_max_bytes;
    return max_bytes > 0 ? max_bytes : INT64_MAX;
}

static void on_measured(wsn_queue *queue, const wsn_error *err, void *states,
                        void *data G_GNUC_UNUSED)
{
    queue->is_measuring = false;
    if (err || queue->is_ending)
        return;
    const wsn_queue_state *state = &g_array_index((GArray *)states, wsn_queue_state, 0);
    queue->backlog.count = state->count;
    queue->backlog.bytes = state->bytes;
    enforce(queue, quota_bytes(queue));
}

bool wsn_quota_enforce(wsn_queue *queue)
{
    int64_t max_bytes = quota_bytes(queue);
    if (!wsn_resource_is_pulled(queue->resource))
        return enforce(queue, max_bytes);

    /* Pulls happen on any node, so our count is only an upper bound until the store confirms it. */
    if (queue->backlog.bytes >= max_bytes / 5 * 4 && !queue->is_measuring) {
        queue->is_measuring = true;
        wsn_store_describe(queue->dispatcher->realm->store, &queue->resource->key, 1,
                           wsn_queue_then(queue, on_measured, (GDestroyNotify)g_array_unref, NULL));
    }
    return false;
}
