/* station.h: one loop's part of a listener, and what those parts share. Only for src/http. */
#pragma once

#include <event2/http.h>

#include "base/done.h"
#include "base/log_pace.h"
#include "http/reception.h"

typedef struct wsn_station wsn_station;

struct wsn_listener {
    wsn_listener_options limits; /* with the defaults filled in, and without the strings */
    char *setting;
    int socket;
    wsn_ip address;
    char *url;
    wsn_reception *reception;

    pthread_mutex_t tls_lock;
    struct ssl_ctx_st *tls; /* NULL for plain HTTP */

    wsn_handler_fn handler;
    void *handler_context;
    wsn_station *stations; /* NULL unless it is serving */
    size_t station_count;

    atomic_size_t connections, bytes_in_flight;
    atomic_uint_fast64_t refusals;
    wsn_log_pace warnings;
};

struct wsn_station {
    wsn_listener *listener;
    wsn_loop *loop;
    struct evhttp *http;
    struct evconnlistener *acceptor; /* enabled on one station at a time; NULL once stopping */
    wsn_timer *accept_again;

    GHashTable *by_evhttp; /* struct evhttp_connection -> wsn_connection */
    GQueue connections;    /* also those whose socket has closed while a handler holds them */
    atomic_size_t load;    /* how many that is, for the other stations to read */

    bool is_stopping;
    wsn_done drained; /* called once it is stopping and has no connections */
    wsn_waiter drained_waiter;
};

/* Tasks for a station, on its loop. The first station to open has the turn to accept. */
void wsn_station_open(void *context);
void wsn_station_stop(void *context);
void wsn_station_close(void *context);
