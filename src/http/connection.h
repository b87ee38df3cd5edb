/* connection.h: one caller's connection, and the limits that evhttp lacks. Only for src/http. */
#pragma once

#include "http/gunzip.h"
#include "http/refusal.h"

typedef enum {
    WSN_CONNECTION_NEW,  /* evhttp has not finished setting it up */
    WSN_CONNECTION_IDLE, /* no byte of the next request has come */
    WSN_CONNECTION_RECEIVING,
    WSN_CONNECTION_OBJECTING, /* evhttp has queued an error page, which we will replace */
    WSN_CONNECTION_PREPARING, /* the request is whole, and on its way to the handler */
    WSN_CONNECTION_HANDLING,
    WSN_CONNECTION_REPLYING,
    WSN_CONNECTION_REFUSING, /* evhttp is cut off; we say why, and discard what comes */
    WSN_CONNECTION_ENDED,    /* closed, and about to be freed */
} wsn_connection_state;

/* The request being handled. */
typedef struct {
    wsn_exchange exchange;
    struct evhttp_request *request;
    wsn_visit visit;
    char *decoded_path; /* if it had escapes */
    wsn_gunzip *gunzip;
    struct event *watch; /* for the caller's leaving */
    bool knows_caller_gone;
} wsn_incoming;

typedef struct {
    wsn_incoming incoming; /* first, so that an exchange leads to its connection */
    wsn_station *station;
    GList link;
    wsn_connection_state state;
    struct bufferevent *stream;     /* NULL once closed */
    struct evhttp_connection *http; /* likewise */
    wsn_peer peer;
    bool has_read_subject, is_reading_ahead;
    bool is_downloading; /* a file, which takes no memory and so may take as long as it moves */

    struct event *alarm; /* what it means depends on the state */
    size_t rank;         /* among the listener's connections, when it was accepted */
    size_t charged_bytes;
    size_t parsed_bytes; /* of this request, by evhttp */
} wsn_connection;

/* The stream for a socket that evhttp has just accepted. */
struct bufferevent *wsn_connection_accept(wsn_station *station);

/* evhttp's callback for a whole request. The context is the station. */
void wsn_connection_on_request(struct evhttp_request *request, void *context);

/* Soon closes the connection if it is idle, and otherwise hurries it. */
void wsn_connection_wind_down(wsn_connection *connection);

/* Counts bytes in flight until the reply has left. False if they are more than may be. */
bool wsn_connection_charge(wsn_connection *connection, size_t bytes);

/* Sends the reply that stands in the request's output. */
void wsn_connection_reply(wsn_connection *connection, int status);

/* Answers in evhttp's stead, and closes the connection. */
void wsn_connection_refuse(wsn_connection *connection, wsn_refusal refusal);
void wsn_connection_refuse_for(wsn_connection *connection, const wsn_error *err);

/* Each replaces the alarm's earlier time. Ringing comes before the loop next looks at sockets. */
void wsn_connection_set_alarm(wsn_connection *connection, int64_t delay_ms);
void wsn_connection_ring(wsn_connection *connection);

/* In incoming.c: a request's way from evhttp to the handler. The alarm
 * leads to `resume` while preparing, and to `watch` while handling. */
void wsn_incoming_start(wsn_connection *connection);
void wsn_incoming_resume(wsn_connection *connection);
void wsn_incoming_watch(wsn_connection *connection);
void wsn_incoming_clear(wsn_incoming *incoming);

/* In reply.c: the exchange's `reply`. */
void wsn_reply_send(wsn_exchange *exchange, const wsn_reply *reply);
