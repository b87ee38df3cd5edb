/* forwarded.h: the Forwarded (RFC 7239) and X-Forwarded-* headers of a reverse proxy. */
#pragma once

#include <event2/keyvalq_struct.h>

#include "http/ip.h"

/* Whether a header of this name shows that the request came through a proxy. */
bool wsn_forwarded_is_header(const char *name);

typedef struct {
    bool has_client; /* not if it is hidden or unreadable, or if the two headers disagree */
    wsn_ip client;
    const char *scheme; /* "http", "https" or NULL */
    char host[264];     /* as in a Host header, or empty */
} wsn_forwarded;

/* For a request from one of `proxies`. Its client is the last hop that is not among them, since
 * what stands before that is the client's own word. */
wsn_forwarded wsn_forwarded_read(const struct evkeyvalq *headers, const wsn_networks *proxies);
