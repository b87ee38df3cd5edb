#include "http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "http/descriptors.h"
#include "http/fields.h"
#include "http/station.h"

enum {
    MIB = 1024 * 1024,
};

typedef struct addrinfo addrinfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(addrinfo, freeaddrinfo)

#define OR_DEFAULT(value, fallback) ((value) > 0 ? (value) : (fallback))

static wsn_listener_options limits_from(const wsn_listener_options *options)
{
    size_t body_bytes = OR_DEFAULT(options->max_body_bytes, 16 * MIB);
    return (wsn_listener_options){
        .max_body_bytes = body_bytes,
        .max_header_bytes = OR_DEFAULT(options->max_header_bytes, 32 * 1024),
        .max_bytes_in_flight = OR_DEFAULT(options->max_bytes_in_flight, 256 * MIB),
        .max_connections = wsn_descriptor_share(OR_DEFAULT(options->max_connections, 10000)),
        .request_timeout_ms = OR_DEFAULT(options->request_timeout_ms, 30000),
        .idle_timeout_ms = OR_DEFAULT(options->idle_timeout_ms, 120000),
        .log = options->log,
    };
}

static wsn_status resolve(const wsn_listener_options *options, addrinfo **out, wsn_error *err)
{
    wsn_authority wanted;
    if (!wsn_authority_parse(options->address, &wanted) || !wanted.has_port)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "%s: write \"%s\" as HOST:PORT, like 127.0.0.1:8084 or [::1]:8084",
                        options->setting, options->address);

    g_autofree char *port = g_strdup_printf("%u", wanted.port);
    const char *host = wsn_ip_is_localhost(wanted.host) ? "127.0.0.1" : wanted.host;
    int code = getaddrinfo(host, port, &(addrinfo){ .ai_socktype = SOCK_STREAM }, out);
    if (code != 0)
        return wsn_fail(err, WSN_BAD_CONFIG, "%s: cannot find the address of %s: %s",
                        options->setting, wanted.host, gai_strerror(code));
    return WSN_OK;
}

/* All but the socket. Sets `*out` even if it fails. */
static wsn_status prepare(const wsn_listener_options *options, wsn_listener **out, addrinfo **place,
                          wsn_error *err)
{
    wsn_listener *listener = *out = g_new0(wsn_listener, 1);
    listener->socket = -1;
    listener->limits = limits_from(options);
    listener->setting = g_strdup(options->setting);
    pthread_mutex_init(&listener->tls_lock, NULL);

    WSN_TRY(resolve(options, place, err));
    g_assert(*place);
    wsn_ip_from_socket((*place)->ai_addr, &listener->address);
    bool is_on_loopback = wsn_ip_kind_of(&listener->address) == WSN_IP_LOOPBACK;
    if (!is_on_loopback && !options->may_be_public)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "%s: other machines can reach %s, and authentication is not set up; add a "
                        "user with `wsnctl user`, or write `anonymous = true` to let anyone in",
                        options->setting, options->address);
    return wsn_reception_new(options, is_on_loopback, &listener->reception, err);
}

wsn_status wsn_listener_check(const wsn_listener_options *options, wsn_error *err)
{
    g_autoptr(wsn_listener) listener = NULL;
    g_autoptr(addrinfo) place = NULL;
    return prepare(options, &listener, &place, err);
}

static bool turn_on(int socket, int level, int option)
{
    return setsockopt(socket, level, option, &(int){ 1 }, sizeof(int)) == 0;
}

/* Accepted sockets inherit TCP_NODELAY and SO_KEEPALIVE. */
static bool listen_at(wsn_listener *listener, const addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    listener->socket = fd;
    return fd >= 0 && turn_on(fd, SOL_SOCKET, SO_REUSEADDR) &&
           turn_on(fd, SOL_SOCKET, SO_KEEPALIVE) && turn_on(fd, IPPROTO_TCP, TCP_NODELAY) &&
           bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
           wsn_ip_of_own_end(fd, &listener->address);
}

wsn_status wsn_listener_open(const wsn_listener_options *options, wsn_listener **out,
                             wsn_error *err)
{
    g_autoptr(wsn_listener) listener = NULL;
    g_autoptr(addrinfo) place = NULL;
    WSN_TRY(prepare(options, &listener, &place, err));
    if (!listen_at(listener, place))
        return wsn_fail(
            err, WSN_BAD_CONFIG, "%s: cannot listen on %s: %s; %sset %s to another address",
            options->setting, options->address, g_strerror(errno),
            errno == EADDRINUSE ? "stop the program that has the port, or " : "", options->setting);

    listener->url = g_strdup_printf("%s://%s", options->tls ? "https" : "http",
                                    wsn_ip_format_with_port(&listener->address).text);
    if (options->public_url && *options->public_url && !options->may_be_public)
        wsn_log_write(
            &options->log, WSN_LOG_WARNING,
            "%s has a public_url and no authentication; add a user with `wsnctl user`, or "
            "write `anonymous = true` to let anyone in",
            options->setting);
    if (options->tls)
        wsn_listener_use_tls(listener, options->tls);
    *out = g_steal_pointer(&listener);
    return WSN_OK;
}

const wsn_ip *wsn_listener_address(const wsn_listener *listener)
{
    return &listener->address;
}

const char *wsn_listener_url(const wsn_listener *listener)
{
    return listener->url;
}

void wsn_listener_use_tls(wsn_listener *listener, const wsn_tls *tls)
{
    WSN_LOCK(&listener->tls_lock);
    SSL_CTX_up_ref(wsn_tls_context(tls));
    SSL_CTX_free(listener->tls);
    listener->tls = wsn_tls_context(tls);
}

/* Last to first, since the first station starts accepting as soon as it is open. */
static void call_stations(wsn_listener *listener, wsn_task_fn task)
{
    for (size_t i = listener->station_count; i-- > 0;)
        wsn_loop_call(listener->stations[i].loop, task, &listener->stations[i]);
}

void wsn_listener_serve(wsn_listener *listener, const wsn_loops *loops, wsn_handler_fn handler,
                        void *context)
{
    listener->handler = handler;
    listener->handler_context = context;
    listener->station_count = loops->count;
    listener->stations = g_new0(wsn_station, loops->count);
    for (size_t i = 0; i < loops->count; i++) {
        wsn_station *station = &listener->stations[i];
        station->listener = listener;
        station->loop = loops->at[i];
        station->drained = wsn_waiter_done(&station->drained_waiter);
    }
    call_stations(listener, wsn_station_open);
}

void wsn_listener_stop(wsn_listener *listener)
{
    if (listener->socket < 0)
        return;
    call_stations(listener, wsn_station_stop);
    shutdown(listener->socket, SHUT_RDWR); /* refuses new callers at once */
    for (size_t i = 0; i < listener->station_count; i++)
        wsn_wait(&listener->stations[i].drained_waiter, NULL, NULL);
    call_stations(listener, wsn_station_close);

    g_clear_pointer(&listener->stations, g_free);
    listener->station_count = 0;
    close(listener->socket);
    listener->socket = -1;
}

void wsn_listener_close(wsn_listener *listener)
{
    if (!listener)
        return;
    wsn_listener_stop(listener);
    wsn_reception_free(listener->reception);
    SSL_CTX_free(listener->tls);
    pthread_mutex_destroy(&listener->tls_lock);
    g_free(listener->url);
    g_free(listener->setting);
    g_free(listener);
}

wsn_listener_stats wsn_listener_measure(const wsn_listener *listener)
{
    return (wsn_listener_stats){ listener->connections, listener->bytes_in_flight,
                                 listener->refusals };
}
