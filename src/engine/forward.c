/* Delivers to a pull point of the same realm by appending to its queue. */
#include "engine/queue.h"

typedef struct {
    wsn_realm *realm;
    wsn_loop *loop;
    wsn_id subscription, pull_point;
    wsn_sent_fn done; /* while a send is in flight */
    void *context;
    bool is_closed;
} forwarder;

static void on_appended(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    forwarder *channel = context;
    wsn_sent_fn done = channel->done;
    channel->done = NULL;
    if (channel->is_closed)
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
    wsn_done appended = { channel->loop, on_appended, channel };

    g_autoptr(wsn_resource) pull_point =
        wsn_catalogue_find(channel->realm->catalogue, &channel->pull_point, NULL);
    if (!pull_point) {
        /* A crash came between the pull point's end and ours. */
        wsn_realm_end_feeder(channel->realm, &channel->subscription);
        wsn_done_failf(appended, WSN_RESOURCE_UNKNOWN, "its pull point is gone");
        return;
    }

    g_autofree wsn_posting *postings = g_new(wsn_posting, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        wsn_message copy = *batch->messages[i];
        copy.via = channel->subscription;
        postings[i] = (wsn_posting){ .message = wsn_message_new(&copy),
                                     .recipients = &pull_point->key,
                                     .recipient_count = 1 };
    }
    wsn_store_append(channel->realm->store, postings, batch->count, appended);
    for (size_t i = 0; i < batch->count; i++)
        wsn_message_unref(postings[i].message);
}

static void close_channel(void *opened)
{
    forwarder *channel = opened;
    channel->is_closed = true;
    if (!channel->done)
        g_free(channel);
}

void *wsn_forward_open(wsn_realm *realm, wsn_loop *loop, const wsn_resource *subscription,
                       wsn_binding **binding)
{
    static const wsn_binding_ops ops = { .send = forward,
                                         .close = close_channel,
                                         .takes_batches = true };
    static const wsn_binding forwarding = { &ops };
    *binding = (wsn_binding *)&forwarding;

    forwarder *channel = g_new(forwarder, 1);
    *channel = (forwarder){ .realm = realm,
                            .loop = loop,
                            .subscription = subscription->id,
                            .pull_point = subscription->pull_point };
    return channel;
}
