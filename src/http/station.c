#include "http/station.h"

#include <errno.h>
#include <event2/listener.h>

#include "http/connection.h"

enum {
    ACCEPT_PAUSE_MS = 100,
    EVERY_METHOD = EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_HEAD | EVHTTP_REQ_PUT |
                   EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS | EVHTTP_REQ_PATCH,
};

/* evhttp puts itself in the acceptor's context, so the error callback looks its station up here. */
static _Thread_local GSList *stations_of_thread;

static void take_turn(void *context)
{
    wsn_station *station = context;
    if (station->acceptor)
        evconnlistener_enable(station->acceptor);
}

/* evhttp cannot be handed a socket that another loop accepted. So the loops take turns at the one
 * listening socket, and the turn goes to the loop with the fewest connections. */
static void pass_turn(wsn_station *station)
{
    wsn_station *idlest = station;
    for (size_t i = 0; i < station->listener->station_count; i++)
        if (station->listener->stations[i].load < idlest->load)
            idlest = &station->listener->stations[i];
    if (idlest == station)
        return;
    evconnlistener_disable(station->acceptor);
    wsn_loop_post(idlest->loop, take_turn, idlest);
}

static struct bufferevent *on_accepted(struct event_base *base, void *context)
{
    (void)base;
    struct bufferevent *stream = wsn_connection_accept(context);
    pass_turn(context);
    return stream;
}

/* Without a pause, a process that is out of descriptors would spin on the waiting caller. */
static void on_accept_failed(struct evconnlistener *acceptor, void *http)
{
    const char *cause = g_strerror(errno);
    for (GSList *each = stations_of_thread; each; each = each->next) {
        wsn_station *station = each->data;
        if (station->http != http)
            continue;
        evconnlistener_disable(acceptor);
        wsn_timer_start(station->accept_again, ACCEPT_PAUSE_MS);
        wsn_listener *listener = station->listener;
        wsn_log_write(&listener->limits.log, wsn_log_pace_level(&listener->warnings),
                      "%s: cannot accept a connection: %s", listener->setting, cause);
    }
}

void wsn_station_open(void *context)
{
    wsn_station *station = context;
    const wsn_listener *listener = station->listener;
    struct event_base *base = wsn_loop_base(station->loop);
    station->by_evhttp = g_hash_table_new(NULL, NULL);
    station->accept_again = wsn_timer_new(station->loop, take_turn, station);
    stations_of_thread = g_slist_prepend(stations_of_thread, station);

    station->http = evhttp_new(base);
    evhttp_set_max_body_size(station->http, (ev_ssize_t)listener->limits.max_body_bytes);
    evhttp_set_max_headers_size(station->http, (ev_ssize_t)listener->limits.max_header_bytes);
    evhttp_set_allowed_methods(station->http, EVERY_METHOD);
    evhttp_set_default_content_type(station->http, NULL);
    evhttp_set_bevcb(station->http, on_accepted, station);
    evhttp_set_gencb(station->http, wsn_connection_on_request, station);

    station->acceptor = evconnlistener_new(
        base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_DISABLED, 0, listener->socket);
    evconnlistener_set_error_cb(station->acceptor, on_accept_failed);
    evhttp_bind_listener(station->http, station->acceptor);
    if (station == listener->stations)
        take_turn(station);
}

void wsn_station_stop(void *context)
{
    wsn_station *station = context;
    evconnlistener_disable(g_steal_pointer(&station->acceptor));
    station->is_stopping = true;
    if (g_queue_is_empty(&station->connections))
        wsn_done_succeed(station->drained, NULL);
    for (GList *each = station->connections.head; each; each = each->next)
        wsn_connection_wind_down(each->data);
}

void wsn_station_close(void *context)
{
    wsn_station *station = context;
    stations_of_thread = g_slist_remove(stations_of_thread, station);
    evhttp_free(station->http);
    wsn_timer_free(station->accept_again);
    g_hash_table_unref(station->by_evhttp);
}
