/* Ends a resource when its lease runs out or it has been abandoned. */
#include "engine/queue.h"

enum {
    /* The time that the broker was away counts as disuse, so its clients get this long to return.
     */
    MAX_GRACE_AFTER_CLAIM_MS = 60 * 60 * 1000
};

#define NEVER INT64_MAX

static int64_t steady_or_zero(int64_t wall_ms)
{
    int64_t steady_ms = wall_ms ? wsn_steady_at(wall_ms) : 0;
    return wall_ms && steady_ms == 0 ? -1 : steady_ms;
}

/* By the clocks as they stood before the change was acknowledged, since the wall clock may have
 * jumped while the news of it waited for this loop. */
static int64_t steady_when_told(const wsn_queue *queue, int64_t wall_ms)
{
    int64_t steady_ms = wall_ms - queue->dispatcher->order_offset_ms;
    return !wall_ms ? 0 : steady_ms ? steady_ms : -1;
}

static int64_t lease_end_when_told(const wsn_queue *queue)
{
    wsn_lease lease = queue->resource->lease;
    return lease.is_duration ? steady_when_told(queue, lease.ends_ms)
                             : steady_or_zero(lease.ends_ms);
}

static bool is_unused(const wsn_queue *queue)
{
    return wsn_resource_is_pulled(queue->resource) || queue->resource->paused_ms ||
           queue->failing_since_wall_ms;
}

void wsn_tenure_begin(wsn_queue *queue, const wsn_queue_state *state)
{
    const wsn_resource *resource = queue->resource;
    int64_t unused_since_ms = wsn_resource_is_pulled(resource)
                                  ? MAX(resource->created_ms, state->read_ms)
                                  : MAX(resource->paused_ms, state->failing_since_ms);
    queue->unused_since_ms = steady_when_told(queue, unused_since_ms);
    queue->lease_ends_ms = lease_end_when_told(queue);
    queue->claimed_ms = wsn_steady_ms();
}

void wsn_tenure_note_use(wsn_queue *queue)
{
    queue->unused_since_ms = is_unused(queue) ? wsn_steady_ms() : 0;
    wsn_tenure_schedule(queue);
}

void wsn_tenure_update(wsn_queue *queue, const wsn_resource *before)
{
    if (before->lease.ends_ms != queue->resource->lease.ends_ms)
        queue->lease_ends_ms = lease_end_when_told(queue);
    if (before->paused_ms != queue->resource->paused_ms ||
        g_strcmp0(before->peer.address, queue->resource->peer.address) != 0)
        wsn_tenure_note_use(queue);
}

static int64_t abandoned_at_ms(const wsn_queue *queue)
{
    int64_t after_ms = wsn_queue_settings(queue)->abandon_after_ms;
    if (queue->resource->origin != WSN_FROM_CLIENT || !queue->unused_since_ms || after_ms <= 0)
        return NEVER;
    return MAX(queue->unused_since_ms + after_ms,
               queue->claimed_ms + MIN(after_ms, MAX_GRACE_AFTER_CLAIM_MS));
}

static bool lease_is_over(const wsn_queue *queue)
{
    if (!queue->lease_ends_ms)
        return false;
    return queue->resource->lease.is_duration ? wsn_steady_ms() >= queue->lease_ends_ms
                                              : wsn_wall_ms() >= queue->resource->lease.ends_ms;
}

bool wsn_tenure_is_over(const wsn_queue *queue)
{
    return queue->is_ending || lease_is_over(queue);
}

static void on_due(void *context);

static void check_in(wsn_queue *queue, int64_t delay_ms)
{
    if (!queue->tenure_timer)
        queue->tenure_timer = wsn_timer_new(queue->dispatcher->loop, on_due, queue);
    wsn_timer_start(queue->tenure_timer, MAX(delay_ms, 1));
}

void wsn_tenure_schedule(wsn_queue *queue)
{
    int64_t due_ms =
        MIN(queue->lease_ends_ms ? queue->lease_ends_ms : NEVER, abandoned_at_ms(queue));
    if (due_ms == NEVER || !queue->dispatcher->is_running)
        g_clear_pointer(&queue->tenure_timer, wsn_timer_free);
    else
        check_in(queue, due_ms - wsn_steady_ms());
}

typedef struct {
    wsn_realm *realm;
    wsn_resource *resource;
    const char *why;
    wsn_done next;
} expiry;

/* On the store's thread: by now a success has closed the queue. */
static void on_removed(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    expiry *job = context;
    if (!err)
        wsn_realm_notice(job->realm, (wsn_event){ .kind = WSN_EVENT_EXPIRED,
                                                  .resource = job->resource,
                                                  .detail = job->why,
                                                  .count = 1 });
    wsn_done_finish(job->next, err, NULL);
    wsn_resource_unref(job->resource);
    g_free(job);
}

/* A change, such as a renewal, came first; or the store failed. */
static void on_still_here(wsn_queue *queue, const wsn_error *err, void *result G_GNUC_UNUSED,
                          void *data G_GNUC_UNUSED)
{
    queue->is_ending = false;
    if (err && err->reason != WSN_CONFLICT) {
        check_in(queue, WSN_STORE_RETRY_MS);
        return;
    }
    wsn_tenure_schedule(queue);
    wsn_queue_pump(queue);
}

void wsn_tenure_end(wsn_queue *queue, const char *why)
{
    if (queue->is_ending)
        return;
    queue->is_ending = true;
    expiry *job = g_new(expiry, 1);
    *job = (expiry){ queue->dispatcher->realm, wsn_resource_ref(queue->resource), why,
                     wsn_queue_then(queue, on_still_here, NULL, NULL) };
    wsn_realm_remove(job->realm, job->resource, WSN_BURY_BACKLOG, why,
                     (wsn_done){ .fn = on_removed, .context = job });
}

/* Another node may have served a pull. */
static void on_last_read(wsn_queue *queue, const wsn_error *err, void *states,
                         void *data G_GNUC_UNUSED)
{
    if (err) {
        check_in(queue, WSN_STORE_RETRY_MS);
        return;
    }
    int64_t read_ms = g_array_index((GArray *)states, wsn_queue_state, 0).read_ms;
    if (read_ms)
        queue->unused_since_ms =
            MAX(queue->unused_since_ms, MIN(wsn_steady_at(read_ms), wsn_steady_ms()));
    if (g_hash_table_contains(queue->dispatcher->pulls, WSN_KEY_TO_POINTER(queue->resource->key)))
        queue->unused_since_ms = wsn_steady_ms();
    if (wsn_steady_ms() >= abandoned_at_ms(queue))
        wsn_tenure_end(queue, "it went unread for abandon.after");
    else
        wsn_tenure_schedule(queue);
}

static void on_due(void *context)
{
    wsn_queue *queue = context;
    if (!queue->dispatcher->is_running || queue->is_recalled)
        return;
    if (lease_is_over(queue)) {
        wsn_tenure_end(queue, "its lease expired");
    } else if (wsn_steady_ms() < abandoned_at_ms(queue)) {
        if (!queue->resource->lease.is_duration)
            queue->lease_ends_ms = steady_or_zero(queue->resource->lease.ends_ms);
        wsn_tenure_schedule(queue);
        wsn_queue_pump(queue);
    } else if (wsn_resource_is_pulled(queue->resource)) {
        wsn_store_describe(
            queue->dispatcher->realm->store, &queue->resource->key, 1,
            wsn_queue_then(queue, on_last_read, (GDestroyNotify)g_array_unref, NULL));
    } else {
        wsn_tenure_end(queue, queue->resource->paused_ms ? "it was paused for abandon.after"
                                                         : "its consumer failed for abandon.after");
    }
}

typedef struct {
    int64_t from_ms, to_ms;
} shift;

static wsn_status shift_lease(wsn_resource *draft, void *context, wsn_error *err)
{
    const shift *by = context;
    if (draft->lease.ends_ms != by->from_ms)
        return wsn_fail(err, WSN_NOT_MODIFIABLE, "it has been renewed");
    draft->lease.ends_ms = by->to_ms;
    return WSN_OK;
}

void wsn_tenure_follow_clock(wsn_queue *queue)
{
    wsn_lease lease = queue->resource->lease;
    if (!lease.is_duration) {
        queue->lease_ends_ms = steady_or_zero(lease.ends_ms);
        wsn_tenure_schedule(queue);
        return;
    }
    /* What remains of it is stored anew, so that it is reported right and survives a restart. */
    shift by = { lease.ends_ms, wsn_wall_ms() + queue->lease_ends_ms - wsn_steady_ms() };
    wsn_realm_change_to(queue->dispatcher->realm, WSN_OPERATOR, &queue->resource->id, shift_lease,
                        &by, sizeof by, WSN_IGNORE);
}
