/* Delivers to a pull point of the same realm by appending to its queue. */
#include "engine/queue.h"

typedef struct {
    wsn_queue *queue; /* until the channel is closed */
    wsn_sent_fn done; /* while a send is in flight */
    void *context;
} forwarder;

static void on_appended(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    forwarder *channel = context;
    wsn_sent_fn done = channel->done;
    channel->done = NULL;
    if (!channel->queue)
        g_free(channel);
    else
        done(channel->context, &(wsn_outcome){ .verdict = err ? WSN_RETRY : WSN_DELIVERED,
                                               .detail = err ? err->text : NULL });
}

static void forward(void *opened, const wsn_batch *batch, wsn_sent_fn done, void *context)
{
    forwarder *channel = opened;
    channel->done = done;
    channel->context = context;
    const wsn_queue *queue = channel->queue;
    wsn_realm *realm = queue->dispatcher->realm;
    wsn_done appended = { queue->dispatcher->loop, on_appended, channel };

    g_autoptr(wsn_resource) pull_point =
        wsn_catalogue_find(realm->catalogue, &queue->resource->pull_point, NULL);
    if (!pull_point) {
        /* A crash came between the pull point's end and ours. */
        wsn_realm_end_feeder(realm, &queue->resource->id);
        wsn_done_failf(appended, WSN_RESOURCE_UNKNOWN, "its pull point is gone");
        return;
    }

    g_autofree wsn_posting *postings = g_new(wsn_posting, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        wsn_message copy = *batch->messages[i];
        copy.via = queue->resource->id;
        postings[i] = (wsn_posting){ .message = wsn_message_new(&copy),
                                     .recipients = &pull_point->key,
                                     .recipient_count = 1 };
    }
    /* The cursor moves in the same commit, or a crash would bring pulled messages back. */
    wsn_position through = wsn_backlog_at(&queue->backlog, batch->count - 1)->position;
    wsn_store_forward(realm->store, queue->resource->key, through, postings, batch->count,
                      appended);
    for (size_t i = 0; i < batch->count; i++)
        wsn_message_unref(postings[i].message);
}

static void close_channel(void *opened)
{
    forwarder *channel = opened;
    channel->queue = NULL;
    if (!channel->done)
        g_free(channel);
}

void *wsn_forward_open(wsn_queue *queue, wsn_binding **binding)
{
    static const wsn_binding_ops ops = { .send = forward,
                                         .close = close_channel,
                                         .takes_batches = true };
    static const wsn_binding forwarding = { &ops };
    *binding = (wsn_binding *)&forwarding;

    forwarder *channel = g_new(forwarder, 1);
    *channel = (forwarder){ .queue = queue };
    return channel;
}
