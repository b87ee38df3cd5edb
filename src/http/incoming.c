#include <event2/buffer.h>
#include <event2/event.h>
#include <poll.h>
#include <strings.h>

#include "http/connection.h"

enum {
    WATCH_INTERVAL_MS = 100,
};

static bool caller_has_left(const wsn_connection *connection)
{
    struct pollfd probe = { .fd = connection->peer.socket, .events = POLLRDHUP };
    return !connection->stream || poll(&probe, 1, 0) > 0;
}

static void on_watched(evutil_socket_t socket, short what, void *context)
{
    (void)socket;
    (void)what;
    wsn_connection_ring(context);
}

/* Only a handler that asks is told: a caller may shut its sending side and still want a reply. */
void wsn_incoming_watch(wsn_connection *connection)
{
    wsn_incoming *incoming = &connection->incoming;
    if (incoming->knows_caller_gone)
        return;
    wsn_task_fn on_gone = incoming->exchange.on_gone;
    if (on_gone && (connection->station->is_stopping || caller_has_left(connection))) {
        incoming->knows_caller_gone = true;
        on_gone(incoming->exchange.on_gone_context);
    } else if (!on_gone || incoming->watch) {
        /* The handler may yet ask; or the watch was spent on more data, which stays unread. */
        wsn_connection_set_alarm(connection, WATCH_INTERVAL_MS);
    } else {
        incoming->watch = event_new(wsn_loop_base(connection->station->loop),
                                    connection->peer.socket, EV_READ, on_watched, connection);
        event_add(incoming->watch, NULL);
    }
}

static const char *header_of(const wsn_exchange *exchange, const char *name)
{
    const wsn_incoming *incoming = (const wsn_incoming *)exchange;
    return evhttp_find_header(evhttp_request_get_input_headers(incoming->request), name);
}

static void dispatch(wsn_connection *connection)
{
    const wsn_listener *listener = connection->station->listener;
    connection->state = WSN_CONNECTION_HANDLING;
    listener->handler(listener->handler_context, &connection->incoming.exchange);
    if (connection->state == WSN_CONNECTION_HANDLING)
        wsn_incoming_watch(connection);
}

void wsn_incoming_resume(wsn_connection *connection)
{
    wsn_incoming *incoming = &connection->incoming;
    const GString *output = wsn_gunzip_output(incoming->gunzip);
    size_t before = output->len;
    wsn_gunzip_progress progress = wsn_gunzip_step(incoming->gunzip);
    if (output->len > connection->station->listener->limits.max_body_bytes) {
        wsn_connection_refuse(connection, WSN_REFUSE_GUNZIPPED_SIZE);
    } else if (progress == WSN_GUNZIP_CORRUPT) {
        wsn_connection_refuse(connection, WSN_REFUSE_CORRUPT_GZIP);
    } else if (!wsn_connection_charge(connection, output->len - before)) {
        wsn_connection_refuse(connection, WSN_REFUSE_BYTES_IN_FLIGHT);
    } else if (progress == WSN_GUNZIP_MORE) {
        wsn_connection_set_alarm(connection, 0);
    } else {
        incoming->exchange.body = output->str;
        incoming->exchange.body_bytes = output->len;
        dispatch(connection);
    }
}

static const char *method_of(const struct evhttp_request *request)
{
    switch (evhttp_request_get_command(request)) {
    case EVHTTP_REQ_POST:
        return "POST";
    case EVHTTP_REQ_HEAD:
        return "HEAD";
    case EVHTTP_REQ_PUT:
        return "PUT";
    case EVHTTP_REQ_DELETE:
        return "DELETE";
    case EVHTTP_REQ_OPTIONS:
        return "OPTIONS";
    case EVHTTP_REQ_PATCH:
        return "PATCH";
    default:
        return "GET";
    }
}

/* NULL if it is not text. */
static const char *decode_path(wsn_incoming *incoming, const char *path)
{
    if (!path || !*path)
        return "/";
    size_t size = strlen(path);
    if (strchr(path, '%'))
        path = incoming->decoded_path = evhttp_uridecode(path, 0, &size);
    return g_utf8_validate_len(path, size, NULL) ? path : NULL;
}

/* Whether the body has one possible length, so that a proxy in front cannot have seen another. */
static bool is_framed_clearly(struct evhttp_request *request, const char **encoding)
{
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    unsigned framings = 0;
    bool has_body = false;
    for (const struct evkeyval *each = headers->tqh_first; each; each = each->next.tqe_next) {
        if (strcasecmp(each->key, "Content-Length") == 0) {
            framings++;
            has_body = strcmp(each->value, "0") != 0;
        } else if (strcasecmp(each->key, "Transfer-Encoding") == 0) {
            framings += strcasecmp(each->value, "chunked") == 0 ? 1 : 2;
            has_body = true;
        } else if (strcasecmp(each->key, "Content-Encoding") == 0) {
            *encoding = each->value;
        }
    }
    /* evhttp would take the body of a HEAD for the next request. */
    return framings <= 1 && !(has_body && evhttp_request_get_command(request) == EVHTTP_REQ_HEAD);
}

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words != NULL;
}

static void decode_body(wsn_connection *connection, const char *encoding)
{
    static const char *const plain[] = { "", "identity", NULL };
    static const char *const compressed[] = { "gzip", "x-gzip", "deflate", NULL };
    wsn_incoming *incoming = &connection->incoming;
    if (!encoding || is_one_of(encoding, plain) || incoming->exchange.body_bytes == 0) {
        dispatch(connection);
    } else if (is_one_of(encoding, compressed)) {
        incoming->gunzip = wsn_gunzip_new(incoming->exchange.body, incoming->exchange.body_bytes);
        wsn_incoming_resume(connection);
    } else {
        wsn_connection_refuse(connection, WSN_REFUSE_ENCODING);
    }
}

static void fill_exchange(wsn_connection *connection)
{
    wsn_incoming *incoming = &connection->incoming;
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(incoming->request);
    struct evbuffer *input = evhttp_request_get_input_buffer(incoming->request);
    const char *body = (const char *)evbuffer_pullup(input, -1);
    incoming->exchange = (wsn_exchange){
        .loop = connection->station->loop,
        .method = method_of(incoming->request),
        .path = decode_path(incoming, evhttp_uri_get_path(uri)),
        .query = evhttp_uri_get_query(uri),
        .body = body ? body : "",
        .body_bytes = evbuffer_get_length(input),
        .caller = incoming->visit.caller,
        .base_url = incoming->visit.base_url->str,
        .header = header_of,
        .reply = wsn_reply_send,
    };
}

void wsn_incoming_start(wsn_connection *connection)
{
    wsn_incoming *incoming = &connection->incoming;
    const char *encoding = NULL;
    if (!is_framed_clearly(incoming->request, &encoding)) {
        wsn_connection_refuse(connection, WSN_REFUSE_FRAMING);
        return;
    }
    wsn_error err;
    if (wsn_reception_admit(connection->station->listener->reception, &connection->peer,
                            evhttp_request_get_input_headers(incoming->request), &incoming->visit,
                            &err) != WSN_OK) {
        wsn_connection_refuse_for(connection, &err);
        return;
    }
    fill_exchange(connection);
    if (incoming->exchange.path)
        decode_body(connection, encoding);
    else
        wsn_connection_refuse(connection, WSN_REFUSE_PATH);
}

void wsn_incoming_clear(wsn_incoming *incoming)
{
    g_clear_pointer(&incoming->decoded_path, free);
    g_clear_pointer(&incoming->gunzip, wsn_gunzip_free);
    g_clear_pointer(&incoming->watch, event_free);
    incoming->request = NULL;
    incoming->knows_caller_gone = false;
}
