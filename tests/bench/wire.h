/* wire.h: just enough HTTP/1.1 for the generator, the sink and the floor.
 *
 * They share the machine with the broker, so a message costs them one read and one write. */
#pragma once

#include "bench/sockets.h"

#include <openssl/ssl.h>

typedef struct wire wire;

/* A request or a reply. Borrowed for the length of the call; the body is unchunked. */
typedef struct {
    int status; /* 0 in a request */
    const char *head, *body;
    size_t size;
} http_message;

typedef struct {
    int poller;
    SSL_CTX *tls; /* or NULL */
    void (*received)(void *context, wire *from, const http_message *message);
    void (*closed)(void *context, wire *by_peer); /* must free the wire */
    void *context;
} wire_setup;

wire *wire_connect(int port, wire_setup setup);

/* Not from within poller_turn(), except in this wire's `closed`. Accepts NULL. */
void wire_free(wire *connection);

void wire_send(wire *connection, const char *bytes, size_t size);

/* Answers a request with an empty 202. */
void wire_accept_request(wire *connection);

/* Accepts connections and owns them; `setup.closed` is not used. */
typedef struct listener listener;

listener *listener_new(int *port, wire_setup setup);
void listener_free(listener *server);
