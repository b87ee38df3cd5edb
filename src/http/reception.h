/* reception.h: what a request's headers say about who sent it and which site it is for, and how
 * much of that to believe. */
#pragma once

#include <event2/keyvalq_struct.h>

#include "http/listener.h"

/* Immutable. */
typedef struct wsn_reception wsn_reception;

/* Fails as WSN_BAD_CONFIG. */
wsn_status wsn_reception_new(const wsn_listener_options *options, bool is_on_loopback,
                             wsn_reception **out, wsn_error *err);
void wsn_reception_free(wsn_reception *reception);

/* The other end of a connection. */
typedef struct {
    wsn_ip ip;
    wsn_ip_text address;
    char *subject; /* of its certificate, or NULL */
    int socket;
} wsn_peer;

/* `caller` points into this, the peer and the headers. */
typedef struct {
    wsn_principal caller;
    GString *base_url; /* yours, and used again for each request */
    wsn_ip_text forwarded_address;
} wsn_visit;

/* Fails as WSN_FORBIDDEN or WSN_BAD_REQUEST. */
wsn_status wsn_reception_admit(const wsn_reception *reception, const wsn_peer *peer,
                               const struct evkeyvalq *headers, wsn_visit *visit, wsn_error *err);
