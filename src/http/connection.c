/* evhttp 2.1 tells nobody of a new connection, and has neither a deadline for a request nor a say
 * in its error pages. So we make its stream, watch the stream's two buffers, and find the
 * connection in the stream's callback context. The last is not documented; the listener's tests
 * pin it. */
#include "http/connection.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/bufferevent_struct.h>
#include <event2/event.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LINGER_MS = 5000,           /* for a refused caller to stop sending and read why */
    STOP_GRACE_MS = 2000,       /* for a request to arrive or a reply to leave */
    SPARE_CONNECTIONS = 64,     /* beyond the limit, for telling callers about it */
    SMALL_REQUEST_BYTES = 8192, /* always let in, so that health checks get through */
    EVBUFFER_READ_BYTES = 4096,
    READ_AHEAD_BYTES = 256 * 1024,
};

static struct timeval timeval_of(int64_t ms)
{
    return (struct timeval){ .tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000 };
}

void wsn_connection_set_alarm(wsn_connection *connection, int64_t delay_ms)
{
    if (connection->station->is_stopping)
        delay_ms = MIN(delay_ms, STOP_GRACE_MS);
    struct timeval delay = timeval_of(delay_ms);
    event_add(connection->alarm, &delay);
}

void wsn_connection_ring(wsn_connection *connection)
{
    event_active(connection->alarm, EV_TIMEOUT, 1);
}

static const wsn_listener_options *limits_of(const wsn_connection *connection)
{
    return &connection->station->listener->limits;
}

bool wsn_connection_charge(wsn_connection *connection, size_t bytes)
{
    connection->charged_bytes += bytes;
    size_t total = atomic_fetch_add(&connection->station->listener->bytes_in_flight, bytes) + bytes;
    return total <= limits_of(connection)->max_bytes_in_flight ||
           connection->charged_bytes <= SMALL_REQUEST_BYTES || connection->charged_bytes == total;
}

static void discharge(wsn_connection *connection, size_t kept_bytes)
{
    connection->station->listener->bytes_in_flight -= connection->charged_bytes - kept_bytes;
    connection->charged_bytes = kept_bytes;
    connection->parsed_bytes = 0;
}

/* Freeing waits for the alarm, so no caller up the stack is left with a dangling pointer. */
static void end(wsn_connection *connection)
{
    connection->state = WSN_CONNECTION_ENDED;
    wsn_connection_ring(connection);
}

static void connection_free(wsn_connection *connection)
{
    wsn_station *station = connection->station;
    discharge(connection, 0);
    wsn_incoming_clear(&connection->incoming);
    g_string_free(connection->incoming.visit.base_url, TRUE);
    event_free(connection->alarm);
    g_free(connection->peer.subject);
    g_queue_unlink(&station->connections, &connection->link);
    g_free(connection);

    station->load--;
    station->listener->connections--;
    if (station->is_stopping && g_queue_is_empty(&station->connections))
        wsn_done_succeed(station->drained, NULL);
}

static void say_goodbye_in_tls(wsn_connection *connection)
{
    SSL *session = bufferevent_openssl_get_ssl(connection->stream);
    if (!session)
        return;
    const char *cause = ERR_reason_error_string(bufferevent_get_openssl_error(connection->stream));
    if (SSL_is_init_finished(session))
        SSL_shutdown(session);
    else if (cause)
        wsn_log_write(&limits_of(connection)->log, WSN_LOG_DEBUG, "%s: no TLS session with %s: %s",
                      connection->station->listener->setting, connection->peer.address.text, cause);
    ERR_clear_error();
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context);
static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change,
                      void *context);

static void on_closed(struct evhttp_connection *http, void *context)
{
    wsn_connection *connection = context;
    say_goodbye_in_tls(connection);
    evbuffer_remove_cb(bufferevent_get_input(connection->stream), on_input, connection);
    evbuffer_remove_cb(bufferevent_get_output(connection->stream), on_output, connection);
    g_hash_table_remove(connection->station->by_evhttp, http);
    g_clear_pointer(&connection->incoming.watch, event_free);
    connection->stream = NULL;
    connection->http = NULL;
    /* evhttp leaves a whole request to us. If a handler has it, its reply ends the connection. */
    if (connection->state == WSN_CONNECTION_PREPARING)
        evhttp_request_free(connection->incoming.request);
    if (connection->state == WSN_CONNECTION_HANDLING)
        wsn_connection_ring(connection);
    else
        end(connection);
}

static void discard_input(struct bufferevent *stream, void *context)
{
    (void)context;
    evbuffer_drain(bufferevent_get_input(stream), SIZE_MAX);
}

static void on_refusal_sent(struct bufferevent *stream, void *context)
{
    wsn_connection *connection = context;
    if (evbuffer_get_length(bufferevent_get_output(stream)) == 0 &&
        !bufferevent_openssl_get_ssl(stream))
        shutdown(connection->peer.socket, SHUT_WR);
}

static void on_refused_event(struct bufferevent *stream, short what, void *context)
{
    (void)stream;
    if (!(what & BEV_EVENT_CONNECTED))
        wsn_connection_ring(context);
}

/* Closing on unread input would reset the connection, and the caller would never see why. */
static void refuse_with(wsn_connection *connection, char *response)
{
    struct bufferevent *stream = connection->stream;
    connection->state = WSN_CONNECTION_REFUSING;
    bufferevent_setcb(stream, discard_input, on_refusal_sent, on_refused_event, connection);
    bufferevent_write(stream, response, strlen(response));
    bufferevent_enable(stream, EV_READ | EV_WRITE);
    wsn_connection_set_alarm(connection, LINGER_MS);
    g_free(response);

    /* What evhttp has taken stays in memory until the connection closes; the rest goes now. */
    discharge(connection, MIN(connection->parsed_bytes, connection->charged_bytes));
    discard_input(stream, NULL);
    wsn_incoming_clear(&connection->incoming);
}

void wsn_connection_refuse(wsn_connection *connection, wsn_refusal refusal)
{
    refuse_with(connection,
                wsn_refusal_response(connection->station->listener, &connection->peer, refusal));
}

void wsn_connection_refuse_for(wsn_connection *connection, const wsn_error *err)
{
    refuse_with(connection,
                wsn_refusal_response_for(connection->station->listener, &connection->peer, err));
}

static bool headers_are_too_large(const wsn_connection *connection)
{
    struct evbuffer *input = bufferevent_get_input(connection->stream);
    bool in_mid_line = evbuffer_search(input, "\n", 1, NULL).pos < 0;
    return connection->parsed_bytes + (in_mid_line ? evbuffer_get_length(input) : 0) >
           limits_of(connection)->max_header_bytes;
}

/* The status of the last response that evhttp has queued. */
static long queued_status(struct evbuffer *output)
{
    g_autofree char *text =
        g_strndup((const char *)evbuffer_pullup(output, -1), evbuffer_get_length(output));
    const char *line = text ? g_strrstr(text, "HTTP/") : NULL;
    const char *blank = line ? strchr(line, ' ') : NULL;
    return blank ? strtol(blank, NULL, 10) : HTTP_BADREQUEST;
}

static void replace_error_page(wsn_connection *connection)
{
    struct evbuffer *output = bufferevent_get_output(connection->stream);
    long status = queued_status(output);
    evbuffer_unfreeze(output, 1);
    evbuffer_drain(output, SIZE_MAX);

    wsn_refusal refusal = WSN_REFUSE_MALFORMED;
    if (status == HTTP_ENTITYTOOLARGE)
        refusal = WSN_REFUSE_BODY_SIZE;
    else if (status == HTTP_EXPECTATIONFAILED)
        refusal = WSN_REFUSE_EXPECTATION;
    else if (status == HTTP_NOTIMPLEMENTED)
        refusal = WSN_REFUSE_METHOD;
    else if (headers_are_too_large(connection))
        refusal = WSN_REFUSE_HEADER_SIZE;
    wsn_connection_refuse(connection, refusal);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *context)
{
    wsn_connection *connection = context;
    if (connection->is_downloading && change->n_deleted > 0 && !connection->station->is_stopping)
        wsn_connection_set_alarm(connection, limits_of(connection)->idle_timeout_ms);
    if (connection->state != WSN_CONNECTION_RECEIVING || change->n_added == 0)
        return;
    if (evbuffer_search(output, " 100 Continue", strlen(" 100 Continue"), NULL).pos >=
        (ev_ssize_t)change->orig_size)
        return;
    connection->state = WSN_CONNECTION_OBJECTING;
    wsn_connection_ring(connection);
}

/* libevent reads 4 KB for each turn of the loop, which makes a large body needlessly dear. */
static void read_ahead(wsn_connection *connection, struct evbuffer *input)
{
    int waiting = 0;
    if (bufferevent_openssl_get_ssl(connection->stream) ||
        ioctl(connection->peer.socket, FIONREAD, &waiting) != 0 || waiting <= 0)
        return;
    struct evbuffer_iovec space;
    size_t wanted = MIN((size_t)waiting, READ_AHEAD_BYTES);
    if (evbuffer_reserve_space(input, (ev_ssize_t)wanted, &space, 1) != 1)
        return;
    ssize_t got = read(connection->peer.socket, space.iov_base, wanted);
    space.iov_len = (size_t)MAX(got, 0);
    connection->is_reading_ahead = true;
    evbuffer_commit_space(input, &space, 1);
    connection->is_reading_ahead = false;
}

static void start_receiving(wsn_connection *connection)
{
    connection->state = WSN_CONNECTION_RECEIVING;
    wsn_connection_set_alarm(connection, limits_of(connection)->request_timeout_ms);
}

/* evhttp waits without limit for the end of the line that gives a chunk's size. */
static bool holds_more_than_a_request(const wsn_connection *connection, struct evbuffer *input)
{
    const wsn_listener_options *limits = limits_of(connection);
    return evbuffer_get_length(input) >
           limits->max_header_bytes + limits->max_body_bytes + 2 * (size_t)READ_AHEAD_BYTES;
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    wsn_connection *connection = context;
    connection->parsed_bytes += change->n_deleted;
    if (change->n_added == 0)
        return;
    if (connection->state == WSN_CONNECTION_IDLE)
        start_receiving(connection);
    if (connection->state != WSN_CONNECTION_RECEIVING)
        return;
    if (!wsn_connection_charge(connection, change->n_added))
        wsn_connection_refuse(connection, WSN_REFUSE_BYTES_IN_FLIGHT);
    else if (holds_more_than_a_request(connection, input))
        wsn_connection_refuse(connection, WSN_REFUSE_BODY_SIZE);
    else if (change->n_added == EVBUFFER_READ_BYTES && !connection->is_reading_ahead)
        read_ahead(connection, input);
}

static void adopt(wsn_connection *connection)
{
    void *http = NULL;
    bufferevent_getcb(connection->stream, NULL, NULL, NULL, &http);
    bufferevent_decref(connection->stream);
    if (!http) {
        end(connection);
        return;
    }
    connection->http = http;
    connection->peer.socket = bufferevent_getfd(connection->stream);
    wsn_ip_from_socket(evhttp_connection_get_addr(http), &connection->peer.ip);
    connection->peer.address = wsn_ip_format(&connection->peer.ip);
    g_hash_table_insert(connection->station->by_evhttp, http, connection);
    evhttp_connection_set_closecb(http, on_closed, connection);
    evbuffer_add_cb(bufferevent_get_input(connection->stream), on_input, connection);
    evbuffer_add_cb(bufferevent_get_output(connection->stream), on_output, connection);
    bufferevent_set_max_single_write(connection->stream, READ_AHEAD_BYTES);

    /* A caller that says nothing, or never ends its handshake, gets no longer than a request. */
    connection->state = WSN_CONNECTION_IDLE;
    wsn_connection_set_alarm(connection, limits_of(connection)->request_timeout_ms);

    size_t limit = limits_of(connection)->max_connections;
    if (connection->rank > limit + SPARE_CONNECTIONS)
        evhttp_connection_free(http);
    else if (connection->rank > limit)
        wsn_connection_refuse(connection, WSN_REFUSE_CONNECTIONS);
}

static void on_alarm(evutil_socket_t socket, short what, void *context)
{
    (void)socket;
    (void)what;
    wsn_connection *connection = context;
    switch (connection->state) {
    case WSN_CONNECTION_NEW:
        adopt(connection);
        break;
    case WSN_CONNECTION_RECEIVING:
        wsn_connection_refuse(connection, connection->station->is_stopping ? WSN_REFUSE_STOPPING
                                                                           : WSN_REFUSE_SLOW);
        break;
    case WSN_CONNECTION_OBJECTING:
        replace_error_page(connection);
        break;
    case WSN_CONNECTION_PREPARING:
        wsn_incoming_resume(connection);
        break;
    case WSN_CONNECTION_HANDLING:
        wsn_incoming_watch(connection);
        break;
    case WSN_CONNECTION_IDLE:
    case WSN_CONNECTION_REPLYING:
    case WSN_CONNECTION_REFUSING:
        evhttp_connection_free(connection->http);
        break;
    case WSN_CONNECTION_ENDED:
        connection_free(connection);
        break;
    }
}

static struct bufferevent *stream_new(wsn_listener *listener, struct event_base *base)
{
    WSN_LOCK(&listener->tls_lock);
    if (!listener->tls)
        return bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    return bufferevent_openssl_socket_new(base, -1, SSL_new(listener->tls),
                                          BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
}

struct bufferevent *wsn_connection_accept(wsn_station *station)
{
    struct event_base *base = wsn_loop_base(station->loop);
    wsn_connection *connection = g_new0(wsn_connection, 1);
    connection->station = station;
    connection->link.data = connection;
    connection->incoming.visit.base_url = g_string_new(NULL);
    connection->alarm = evtimer_new(base, on_alarm, connection);
    connection->rank = ++station->listener->connections;
    station->load++;
    g_queue_push_tail_link(&station->connections, &connection->link);

    /* Given NULL, evhttp would serve plain text on a TLS port. */
    connection->stream = stream_new(station->listener, base);
    g_assert(connection->stream);
    bufferevent_incref(connection->stream);
    wsn_connection_ring(connection);
    return connection->stream;
}

void wsn_connection_on_request(struct evhttp_request *request, void *context)
{
    wsn_station *station = context;
    wsn_connection *connection =
        g_hash_table_lookup(station->by_evhttp, evhttp_request_get_connection(request));
    SSL *session =
        connection->has_read_subject ? NULL : bufferevent_openssl_get_ssl(connection->stream);
    if (session)
        connection->peer.subject = wsn_tls_peer_subject(session);
    connection->has_read_subject = true;

    connection->state = WSN_CONNECTION_PREPARING;
    connection->incoming.request = request;
    wsn_incoming_start(connection);
}

/* Some old clients send a line end after the body. */
static void skip_line_end(struct evbuffer *input)
{
    const char *next = (const char *)evbuffer_pullup(input, 2);
    if (next && memcmp(next, "\r\n", 2) == 0)
        evbuffer_drain(input, 2);
}

static void on_reply_sent(struct evhttp_request *request, void *context)
{
    (void)request;
    wsn_connection *connection = context;
    connection->is_downloading = false;
    skip_line_end(bufferevent_get_input(connection->stream));
    discharge(connection, 0);
    size_t pipelined = evbuffer_get_length(bufferevent_get_input(connection->stream));
    if (pipelined > 0) {
        wsn_connection_charge(connection, pipelined);
        start_receiving(connection);
        return;
    }
    connection->state = WSN_CONNECTION_IDLE;
    wsn_connection_set_alarm(connection, limits_of(connection)->idle_timeout_ms);
}

void wsn_connection_reply(wsn_connection *connection, int status)
{
    struct evhttp_request *request = connection->incoming.request;
    wsn_incoming_clear(&connection->incoming);
    if (!connection->stream) {
        evhttp_request_free(request);
        end(connection);
        return;
    }
    if (connection->station->is_stopping)
        evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
    connection->state = WSN_CONNECTION_REPLYING;
    wsn_connection_set_alarm(connection, limits_of(connection)->idle_timeout_ms);
    evhttp_request_set_on_complete_cb(request, on_reply_sent, connection);
    evhttp_send_reply(request, status, NULL, NULL);
    /* The socket almost always has room, so asking the kernel first would only cost calls. */
    event_active(&connection->stream->ev_write, EV_WRITE, 1);
}

void wsn_connection_wind_down(wsn_connection *connection)
{
    if (connection->state == WSN_CONNECTION_RECEIVING ||
        connection->state == WSN_CONNECTION_REPLYING)
        wsn_connection_set_alarm(connection, STOP_GRACE_MS);
    else
        wsn_connection_ring(connection);
}
