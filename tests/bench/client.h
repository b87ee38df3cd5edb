/* client.h: SOAP 1.1 requests to a broker, over a pool of kept-alive connections. */
#pragma once

#include "bench/wire.h"

#define BROKER_PATH "/wsn/NotificationBroker"

typedef struct {
    int poller;
    size_t connections;
    const int *ports; /* the connections are spread over these */
    size_t port_count;
    SSL_CTX *tls;              /* or NULL */
    const char *authorization; /* the header's value, or NULL */
} client_setup;

typedef struct client client;

client *client_new(client_setup setup);
void client_free(client *pool);

/* A whole HTTP request around `body`, in which the prefix `n` is WS-BaseNotification. */
GString *client_request(const client *pool, const char *path, const char *body);

bool client_can_send(const client *pool);
void client_await_idle(client *pool);

/* Sends on an idle connection. Once it is answered, `*reply` is the body, for the caller to free;
 * `reply` may be NULL. Any answer but success ends the benchmark. */
void client_send(client *pool, const GString *request, char **reply);

/* Waits for an idle connection, then sends `body` to `path`. */
void client_start_call(client *pool, const char *path, const char *body, char **reply);

/* Waits for every answer. */
void client_finish(client *pool);

/* One request and its reply, which the caller frees. */
char *client_call(client *pool, const char *path, const char *body);

/* The path of the first address in a reply. The caller frees. */
char *reference_path(const char *reply);
