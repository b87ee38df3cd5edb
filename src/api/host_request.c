/* wsn_handle_request(): carries an exchange between the host's HTTP stack and the endpoints. */
#include <string.h>

#include "api/broker.h"
#include "api/server_ports.h"
#include "http/forwarded.h"

struct wsn_exchanges {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    GHashTable *open; /* of host_exchange */
    size_t serial;
    bool is_stopping;
};

typedef struct {
    wsn_exchange base;
    wsn_exchanges *requests;
    wsn_server *server;
    GStringChunk *texts;
    char **headers;
    wsn_respond_fn respond;
    void *context;
} host_exchange;

wsn_exchanges *wsn_exchanges_new(void)
{
    wsn_exchanges *requests = g_new0(wsn_exchanges, 1);
    pthread_mutex_init(&requests->lock, NULL);
    pthread_cond_init(&requests->ended, NULL);
    requests->open = g_hash_table_new(NULL, NULL);
    return requests;
}

static host_exchange *find_held(wsn_exchanges *requests)
{
    WSN_LOCK(&requests->lock);
    GHashTableIter all;
    g_hash_table_iter_init(&all, requests->open);
    for (host_exchange *exchange; g_hash_table_iter_next(&all, (void **)&exchange, NULL);)
        if (exchange->base.loop == wsn_loop_current() && exchange->base.on_gone)
            return exchange;
    return NULL;
}

static void end_held(void *requests)
{
    for (host_exchange *held; (held = find_held(requests));) {
        wsn_task_fn on_gone = held->base.on_gone;
        held->base.on_gone = NULL;
        on_gone(held->base.on_gone_context);
    }
}

/* Refuses new requests, and waits a moment for the open ones. */
static bool are_ended(wsn_exchanges *requests)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;

    WSN_LOCK(&requests->lock);
    if (requests->is_stopping && g_hash_table_size(requests->open) > 0)
        pthread_cond_timedwait(&requests->ended, &requests->lock, &limit);
    requests->is_stopping = true;
    return g_hash_table_size(requests->open) == 0;
}

void wsn_exchanges_close(wsn_exchanges *requests, const wsn_server *server)
{
    /* Repeated, because a request that is still being authenticated is not yet held. */
    while (!are_ended(requests))
        for (size_t i = 0; i < server->loops.count; i++)
            wsn_loop_call(server->loops.at[i], end_held, requests);

    g_hash_table_unref(requests->open);
    pthread_cond_destroy(&requests->ended);
    pthread_mutex_destroy(&requests->lock);
    g_free(requests);
}

static const char *find_header(const wsn_exchange *base, const char *name)
{
    for (char **at = ((const host_exchange *)base)->headers; at && at[0] && at[1]; at += 2)
        if (g_ascii_strcasecmp(at[0], name) == 0)
            return at[1];
    return NULL;
}

static void free_exchange(host_exchange *exchange)
{
    g_string_chunk_free(exchange->texts);
    g_strfreev(exchange->headers);
    g_free(exchange);
}

static void reply(wsn_exchange *base, const wsn_reply *answer)
{
    host_exchange *exchange = (host_exchange *)base;
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    if (answer->content_type) {
        g_ptr_array_add(headers, "Content-Type");
        g_ptr_array_add(headers, (char *)answer->content_type);
    }
    for (const char *const *at = answer->headers; at && *at; at++)
        g_ptr_array_add(headers, (char *)*at);
    g_ptr_array_add(headers, NULL);
    exchange->respond(exchange->context,
                      &(wsn_host_response){ answer->status, (const char *const *)headers->pdata,
                                            answer->body ? answer->body : "", answer->body_bytes });

    wsn_exchanges *requests = exchange->requests;
    WSN_LOCK(&requests->lock);
    g_hash_table_remove(requests->open, exchange);
    free_exchange(exchange);
    if (g_hash_table_size(requests->open) == 0)
        pthread_cond_broadcast(&requests->ended);
}

static const char *keep(host_exchange *exchange, const char *text)
{
    return text ? g_string_chunk_insert(exchange->texts, text) : NULL;
}

/* As on a listener, a request that came through a proxy is not a local one. */
static wsn_principal identify(host_exchange *exchange, const wsn_host_request *request,
                              bool is_public)
{
    wsn_ip peer;
    bool is_known = request->peer_address && wsn_ip_parse(request->peer_address, &peer);
    bool is_proxied = false;
    for (char **at = exchange->headers; at && at[0] && at[1]; at += 2)
        is_proxied |= wsn_forwarded_is_header(*at);

    bool is_loopback = is_known && wsn_ip_kind_of(&peer) == WSN_IP_LOOPBACK;
    bool is_local = is_loopback && !is_proxied && !is_public;
    return (wsn_principal){
        .trust = is_local ? WSN_TRUST_LOOPBACK : WSN_TRUST_REMOTE,
        .identity = keep(exchange, request->identity),
        .address =
            is_known && is_local == is_loopback ? keep(exchange, wsn_ip_format(&peer).text) : NULL,
    };
}

static host_exchange *new_exchange(const wsn_server *server, const wsn_host_request *request,
                                   const char *path)
{
    host_exchange *exchange = g_new0(host_exchange, 1);
    exchange->texts = g_string_chunk_new(512);
    exchange->headers = g_strdupv((char **)request->headers);

    const char *query = strchr(request->target, '?');
    const char *base_url = request->base_url;
    size_t base_length = strlen(base_url) - (g_str_has_suffix(base_url, "/") ? 1 : 0);
    exchange->base = (wsn_exchange){
        .method = keep(exchange, request->method),
        .path = keep(exchange, path),
        .query = query ? keep(exchange, query + 1) : NULL,
        .body = g_string_chunk_insert_len(exchange->texts, request->body ? request->body : "",
                                          (gssize)request->body_bytes),
        .body_bytes = request->body_bytes,
        .caller =
            identify(exchange, request, server->started->settings.public_url[WSN_LISTEN_MAIN]),
        .base_url = g_string_chunk_insert_len(exchange->texts, base_url, (gssize)base_length),
        .header = find_header,
        .reply = reply,
    };
    return exchange;
}

static void handle(void *context)
{
    host_exchange *exchange = context;
    wsn_server_handle(exchange->server, &exchange->base);
}

static wsn_status admit(const wsn_server *server, host_exchange *exchange, wsn_error *err)
{
    wsn_exchanges *requests = exchange->requests;
    WSN_LOCK(&requests->lock);
    if (requests->is_stopping) {
        free_exchange(exchange);
        return wsn_fail(err, WSN_STOPPING, "the broker is closing");
    }
    g_hash_table_add(requests->open, exchange);
    exchange->base.loop = server->loops.at[requests->serial++ % server->loops.count];
    wsn_loop_post(exchange->base.loop, handle, exchange);
    return WSN_OK;
}

wsn_status wsn_handle_request(wsn_broker *broker, const wsn_host_request *request,
                              wsn_respond_fn respond, void *context, wsn_error *err)
{
    wsn_server *server;
    WSN_TRY(wsn_broker_server(broker, &server, err));
    if (!request->method || !request->target || !request->base_url)
        return wsn_fail(err, WSN_BAD_REQUEST, "a request needs a method, a target and a base_url");

    size_t limit = server->started->settings.listener.max_body_bytes;
    if (request->body_bytes > limit)
        return wsn_fail(err, WSN_TOO_LARGE, "the body has %zu bytes; limits.body_bytes is %zu",
                        request->body_bytes, limit);
    const char *target = request->target;
    g_autofree char *path = g_uri_unescape_segment(target, strchrnul(target, '?'), NULL);
    if (!path)
        return wsn_fail(err, WSN_BAD_REQUEST, "the path has a faulty %% escape");

    host_exchange *exchange = new_exchange(server, request, path);
    exchange->requests = broker->requests;
    exchange->server = server;
    exchange->respond = respond;
    exchange->context = context;
    return admit(server, exchange, err);
}
