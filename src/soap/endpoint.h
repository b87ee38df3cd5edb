/* endpoint.h: the SOAP endpoints of one listener, whichever HTTP stack it has.
 *
 * Under a realm's path are NotificationBroker, NotificationProducer, NotificationConsumer and
 * CreatePullPoint, the addresses of its resources, and topics/TOPIC for bare documents.
 * The first realm is also an ONVIF device, under /onvif. */
#pragma once

#include "base/exchange.h"
#include "engine/publish.h"

typedef struct wsn_endpoint wsn_endpoint;
typedef struct wsn_authenticator wsn_authenticator;

typedef struct {
    wsn_realm *realm;
    const char *path; /* such as /wsn, with no final slash */

    /* Whole paths that are one more address of the broker, then NULL; or NULL. */
    const char *const *aliases;
} wsn_mount;

/* The endpoint copies the mounts and their strings, and borrows the rest until freed. */
typedef struct {
    const wsn_mount *mounts;
    size_t mount_count;
    wsn_authenticator *authenticator; /* NULL: credentials are ignored */
    wsn_workers *workers;
    size_t max_body_bytes; /* of a request's messages, once each has its namespace bindings */
    unsigned max_depth;
    wsn_log log;
} wsn_endpoint_parts;

wsn_endpoint *wsn_endpoint_new(const wsn_endpoint_parts *parts);

/* Every exchange must have had its reply. Accepts NULL. */
void wsn_endpoint_free(wsn_endpoint *endpoint);

/* A wsn_handler_fn whose context is the endpoint. Any other path gets 404. */
void wsn_endpoint_handle(void *context, wsn_exchange *exchange);

/* `notification` is borrowed. A failure ends the reading, and is its result. */
typedef wsn_status (*wsn_notification_fn)(void *context, const wsn_notification *notification,
                                          wsn_error *err);

/* Reads a Notify, with or without its envelope, as an endpoint would, but publishes nothing. */
wsn_status wsn_endpoint_read_notify(const char *bytes, size_t size, wsn_notification_fn each,
                                    void *context, wsn_error *err);
