#include "api/host_binding.h"

typedef struct {
    wsn_binding base;
    wsn_taker taker;
    wsn_receivers *receivers;
    wsn_host_binding host; /* all zeros for callbacks */
} local_binding;

typedef struct {
    const local_binding *binding;
    wsn_loop *loop;
    char *address;
    wsn_errand *errand; /* or NULL */
    wsn_sent_fn done;
    void *context;
} local_channel;

static wsn_status accept_subscription(wsn_binding *base, const wsn_resource *subscription,
                                      wsn_error *err)
{
    const wsn_host_binding *host = &((local_binding *)base)->host;
    const wsn_principal *owner = &subscription->owner;
    const char *address = subscription->peer.address;

    bool is_open = !host->deliver                            ? subscription->origin == WSN_FROM_HOST
                   : subscription->origin != WSN_FROM_CLIENT ? true
                   : host->accept ? host->accept(host->context, address, owner->identity)
                                  : owner->trust != WSN_TRUST_REMOTE;
    if (is_open)
        return WSN_OK;
    return wsn_fail(err, WSN_ADDRESS_REFUSED,
                    "%s lies within the program that hosts this broker, which does not open it to "
                    "this caller",
                    address);
}

static void *open_channel(wsn_binding *base, wsn_loop *loop, const wsn_channel_spec *spec)
{
    local_channel *channel = g_new0(local_channel, 1);
    channel->binding = (local_binding *)base;
    channel->loop = loop;
    channel->address = g_strdup(spec->subscription->peer.address);
    return channel;
}

static void on_back(void *context, const wsn_outcome *outcome)
{
    local_channel *channel = context;
    channel->errand = NULL;
    channel->done(channel->context, outcome);
}

static void send_batch(void *context, const wsn_batch *batch, wsn_sent_fn done, void *done_context)
{
    local_channel *channel = context;
    channel->done = done;
    channel->context = done_context;
    channel->errand = wsn_errand_start(&channel->binding->taker, channel->loop, channel->address,
                                       batch->messages, batch->count, on_back, channel);
}

static void close_channel(void *context)
{
    local_channel *channel = context;
    wsn_errand_cancel(channel->errand);
    g_free(channel->address);
    g_free(channel);
}

static const wsn_binding_ops ops = {
    .accept = accept_subscription,
    .open = open_channel,
    .send = send_batch,
    .close = close_channel,
    .takes_batches = true,
};

wsn_binding *wsn_callback_binding_new(wsn_receivers *receivers, wsn_workers *workers)
{
    local_binding *binding = g_new0(local_binding, 1);
    binding->base.ops = &ops;
    binding->taker = (wsn_taker){ workers, wsn_receivers_offer, receivers };
    return &binding->base;
}

static wsn_verdict offer_to_host(void *context, const char *address, const wsn_delivery *delivery,
                                 wsn_error *err)
{
    const local_binding *binding = context;
    if (!wsn_receivers_enter(binding->receivers))
        return WSN_NOT_NOW;
    wsn_error said = { 0 };
    wsn_status status = binding->host.deliver(binding->host.context, address, delivery, &said);
    wsn_receivers_leave(binding->receivers);
    if (status == WSN_OK)
        return WSN_DELIVERED;

    wsn_fail(err, WSN_PEER_UNAVAILABLE, "%.*s", (int)sizeof said.text,
             *said.text ? said.text : "the host's binding reported failure");
    return status == WSN_INVALID ? WSN_REJECTED : WSN_RETRY;
}

wsn_binding *wsn_host_binding_new(const wsn_host_binding *host, wsn_receivers *receivers,
                                  wsn_workers *workers)
{
    local_binding *binding = g_new(local_binding, 1);
    *binding = (local_binding){ { &ops }, { workers, offer_to_host, binding }, receivers, *host };
    return &binding->base;
}
