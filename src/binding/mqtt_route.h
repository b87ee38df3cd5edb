/* mqtt_route.h: the part of connecting that blocks, done on a worker: looking the host up, and
 * reading certificates. libmosquitto would do both on the loop, and could not be told which
 * addresses the policy forbids. */
#pragma once

#include <openssl/ssl.h>

#include "base/workers.h"
#include "binding/mqtt_address.h"
#include "http/client.h"

typedef struct {
    GArray *addresses; /* wsn_ip: at least one, and all allowed */
    SSL_CTX *tls;      /* verifies the host's name; NULL for plain MQTT */
} wsn_mqtt_route;

void wsn_mqtt_route_clear(wsn_mqtt_route *route);

/* Copied, except for the policy, which may be NULL. */
typedef struct {
    const wsn_mqtt_address *address;
    const wsn_address_policy *policy;
    const wsn_principal *owner;
    wsn_http_credentials files; /* `ca`, `certificate` and `key` */
} wsn_mqtt_route_query;

/* Runs on the loop. Without `err`, it owns the contents of `route`. */
typedef void (*wsn_mqtt_route_fn)(void *context, const wsn_error *err, wsn_mqtt_route route);

typedef struct wsn_mqtt_search wsn_mqtt_search;

wsn_mqtt_search *wsn_mqtt_search_start(wsn_workers *workers, wsn_loop *loop,
                                       const wsn_mqtt_route_query *query, wsn_mqtt_route_fn done,
                                       void *context);

/* Before `done` has run, which it then never does. */
void wsn_mqtt_search_abandon(wsn_mqtt_search *search);
