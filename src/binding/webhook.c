/* webhook.c: the bare payload, as a CloudEvent in binary mode, signed as Standard Webhooks says. */
#include <inttypes.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <string.h>

#include "binding/post.h"
#include "soap/envelope_trail.h"

/* CloudEvents' HTTP binding wants only blanks, quotes, % and what is not ASCII encoded. */
#define UNENCODED "!#$&'()*+,/:;<=>?@[\\]^`{|}"

typedef struct {
    wsn_post post;
    wsn_id_text broker;
    EVP_MAC_CTX *signer; /* NULL without a secret */
    wsn_http_piece payload;
} webhook_channel;

typedef struct {
    const char *texts[24];
    size_t count;
} header_list;

static void add(header_list *list, const char *name, const char *value)
{
    g_assert(list->count + 2 < G_N_ELEMENTS(list->texts));
    list->texts[list->count++] = name;
    list->texts[list->count++] = value;
}

static EVP_MAC_CTX *new_signer(GBytes *key)
{
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    EVP_MAC_CTX *signer = EVP_MAC_CTX_new(hmac);
    const OSSL_PARAM sha256[] = { OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 6),
                                  OSSL_PARAM_END };

    EVP_MAC_init(signer, g_bytes_get_data(key, NULL), g_bytes_get_size(key), sha256);
    EVP_MAC_free(hmac);
    return signer;
}

static char *sign(EVP_MAC_CTX *signer, const char *id, const char *timestamp,
                  const wsn_message *message)
{
    g_autofree char *lead = g_strconcat(id, ".", timestamp, ".", NULL);
    unsigned char mac[EVP_MAX_MD_SIZE];
    size_t size = 0;

    EVP_MAC_init(signer, NULL, 0, NULL);
    EVP_MAC_update(signer, (const unsigned char *)lead, strlen(lead));
    EVP_MAC_update(signer, (const unsigned char *)message->payload, message->payload_bytes);
    EVP_MAC_final(signer, mac, &size, sizeof mac);

    g_autofree char *encoded = g_base64_encode(mac, size);
    return g_strconcat("v1,", encoded, NULL);
}

static void *open_channel(wsn_binding *binding, wsn_loop *loop, const wsn_channel_spec *spec)
{
    webhook_channel *channel = g_new0(webhook_channel, 1);
    channel->broker = wsn_id_format(spec->broker_id);

    g_autofree char *source = g_strconcat("urn:uuid:", channel->broker.text, NULL);
    header_list headers = { 0 };
    add(&headers, "Content-Type", "application/xml; charset=utf-8");
    add(&headers, "ce-specversion", "1.0");
    add(&headers, "ce-source", source);

    g_autoptr(wsn_destination) destination =
        wsn_post_open(&channel->post, binding, loop, spec->subscription, headers.texts);
    g_autoptr(GBytes) key = wsn_destination_signing_key(destination);
    channel->signer = key ? new_signer(key) : NULL;
    return channel;
}

static void send_batch(void *opened, const wsn_batch *batch, wsn_sent_fn done, void *context)
{
    webhook_channel *channel = opened;
    const wsn_message *message = batch->messages[0];
    wsn_id_text id = wsn_id_format(&message->id), origin = wsn_id_format(&message->origin);
    wsn_time_text time = wsn_time_format(message->time_ms);
    g_autofree char *type =
        g_uri_escape_string(message->topic ? message->topic : "notification", UNENCODED, FALSE);
    g_autoptr(GString) hops = g_string_new(NULL);
    g_autofree char *timestamp = NULL, *signature = NULL;
    header_list headers = { 0 };

    wsn_trail_append_hops(hops, message, channel->broker.text);
    add(&headers, "ce-id", id.text);
    add(&headers, "ce-type", type);
    add(&headers, "ce-time", time.text);
    add(&headers, WSN_HEADER_ID, id.text);
    add(&headers, WSN_HEADER_HOPS, hops->str);
    if (wsn_id_is_set(&message->origin))
        add(&headers, WSN_HEADER_ORIGIN, origin.text);
    if (channel->signer) {
        timestamp = g_strdup_printf("%" PRId64, wsn_wall_ms() / 1000);
        signature = sign(channel->signer, id.text, timestamp, message);
        add(&headers, "webhook-id", id.text);
        add(&headers, "webhook-timestamp", timestamp);
        add(&headers, "webhook-signature", signature);
    }

    channel->payload = (wsn_http_piece){ message->payload, message->payload_bytes };
    const wsn_http_send send = {
        .headers = headers.texts,
        .pieces = &channel->payload,
        .piece_count = 1,
        .is_retry = batch->is_retry,
    };
    wsn_post_send(&channel->post, &send, done, context);
}

static void close_channel(void *opened)
{
    webhook_channel *channel = opened;
    wsn_post_close(&channel->post);
    EVP_MAC_CTX_free(channel->signer);
    g_free(channel);
}

const wsn_binding_ops wsn_webhook_binding_ops = {
    .accept = wsn_post_accept,
    .open = open_channel,
    .send = send_batch,
    .close = close_channel,
};
