/* soap.c: Notify, or the raw payload, in a SOAP envelope. */
#include "binding/post.h"
#include "soap/call_token.h"
#include "soap/envelope.h"

typedef struct {
    wsn_post post;
    wsn_envelope *envelope;
    wsn_destination *destination;
} soap_channel;

static void *open_channel(wsn_binding *binding, wsn_loop *loop, const wsn_channel_spec *spec)
{
    g_auto(GStrv) headers =
        wsn_envelope_http_headers(spec->subscription->soap_version, WSN_ACTION_NOTIFY);
    soap_channel *channel = g_new0(soap_channel, 1);

    channel->envelope = wsn_envelope_new(spec);
    channel->destination = wsn_post_open(&channel->post, binding, loop, spec->subscription,
                                         (const char *const *)headers);
    return channel;
}

static void send_batch(void *opened, const wsn_batch *batch, wsn_sent_fn done, void *context)
{
    soap_channel *channel = opened;
    wsn_http_send send = { .is_retry = batch->is_retry };
    g_autofree char *token =
        channel->destination ? wsn_token_header(channel->destination, wsn_wall_ms()) : NULL;

    wsn_envelope_fill(channel->envelope, batch, token, &send);
    wsn_post_send(&channel->post, &send, done, context);
}

static void close_channel(void *opened)
{
    soap_channel *channel = opened;
    wsn_post_close(&channel->post);
    wsn_envelope_free(channel->envelope);
    wsn_destination_free(channel->destination);
    g_free(channel);
}

const wsn_binding_ops wsn_soap_binding_ops = {
    .accept = wsn_post_accept,
    .open = open_channel,
    .send = send_batch,
    .close = close_channel,
    .takes_batches = true,
};
