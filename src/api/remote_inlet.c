#include "api/remote.h"

#include <string.h>

struct wsn_inlet {
    wsn_remote *remote;
    wsn_listener *listener;
    char *url;
    GHashTable *keys; /* secret to key */
};

static void reply(wsn_exchange *exchange, int status, const char *text)
{
    exchange->reply(exchange,
                    &(wsn_reply){ .status = status,
                                  .content_type = text ? "text/plain; charset=utf-8" : NULL,
                                  .body = text,
                                  .body_bytes = text ? strlen(text) : 0 });
}

static void on_offered(void *exchange, const wsn_outcome *outcome)
{
    if (outcome->verdict == WSN_DELIVERED)
        reply(exchange, 202, NULL);
    else
        reply(exchange, 503,
              outcome->verdict == WSN_NOT_NOW ? "not receiving now" : outcome->detail);
}

static void handle(void *context, wsn_exchange *exchange)
{
    wsn_inlet *inlet = context;
    const char *slash = strrchr(exchange->path, '/');
    const char *key = slash ? g_hash_table_lookup(inlet->keys, slash + 1) : NULL;
    g_autoptr(GPtrArray) messages = NULL;
    wsn_error err;

    if (!key)
        reply(exchange, 404, "no subscription is open at this address");
    else if (wsn_notify_read(exchange->body, exchange->body_bytes,
                             exchange->header(exchange, "Content-Type"), &messages, &err) != WSN_OK)
        reply(exchange, 400, err.text);
    else
        wsn_errand_start(&inlet->remote->taker, exchange->loop, key,
                         (wsn_message *const *)messages->pdata, messages->len, on_offered,
                         exchange);
}

wsn_status wsn_inlet_open(wsn_remote *remote, const wsn_options *options, wsn_inlet **out,
                          wsn_error *err)
{
    wsn_listener_options wanted = remote->config->settings.listener;
    wanted.setting = "push_listen";
    wanted.address = options->push_listen;
    wanted.public_url = options->push_url;
    wanted.tls = remote->config->tls;
    wanted.may_be_public = true; /* each subscription's path is a secret */
    wanted.max_body_bytes *= 2;  /* a delivery is larger than the publish that it comes from */
    wanted.log = remote->journal.log;

    g_autoptr(wsn_listener) listener = NULL;
    WSN_TRY(wsn_listener_open(&wanted, &listener, err));
    if (!options->push_url && wsn_ip_kind_of(wsn_listener_address(listener)) == WSN_IP_UNSPECIFIED)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "the broker cannot send to %s; name an address of this machine, or give "
                        "the URL by which the broker reaches it",
                        options->push_listen);

    wsn_inlet *inlet = g_new(wsn_inlet, 1);
    inlet->remote = remote;
    inlet->url = g_strdup(options->push_url ? options->push_url : wsn_listener_url(listener));
    inlet->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    inlet->listener = g_steal_pointer(&listener);
    wsn_listener_serve(inlet->listener, &(wsn_loops){ &remote->loop, 1 }, handle, inlet);
    *out = inlet;
    return WSN_OK;
}

void wsn_inlet_close(wsn_inlet *inlet)
{
    if (!inlet)
        return;
    wsn_listener_close(inlet->listener);
    g_hash_table_unref(inlet->keys);
    g_free(inlet->url);
    g_free(inlet);
}

void wsn_inlet_route(wsn_inlet *inlet, const char *secret, const char *key)
{
    if (key)
        g_hash_table_insert(inlet->keys, g_strdup(secret), g_strdup(key));
    else
        g_hash_table_remove(inlet->keys, secret);
}

char *wsn_inlet_address(const wsn_inlet *inlet, const char *secret)
{
    return g_strconcat(inlet->url, g_str_has_suffix(inlet->url, "/") ? "" : "/", secret, NULL);
}
