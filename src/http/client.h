/* client.h: requests to other people's servers, made on the loops.
 *
 * It speaks HTTP/1.1, follows no redirect, sends no Expect and takes no proxy from the
 * environment. Requests on one loop share their connections to a host. */
#pragma once

#include "base/loop.h"
#include "http/address_policy.h"

typedef struct wsn_http_client wsn_http_client;

/* How to reach one destination. Any may be NULL. */
typedef struct {
    const char *user, *password;
    bool digest;             /* answer a Digest challenge, and never send Basic */
    const char *ca;          /* a PEM file, trusted instead of the system's authorities */
    const char *certificate; /* a PEM file: ours, with its chain */
    const char *key;         /* NULL if it is in the certificate's file */
    const char *proxy;       /* a URL */
} wsn_http_credentials;

/* Whether the files and the proxy can be used. Fails as WSN_BAD_CONFIG. */
wsn_status wsn_http_credentials_check(const wsn_http_credentials *credentials, wsn_error *err);

/* Strings are copied. NULL and 0 mean none, or the default in brackets. */
typedef struct {
    const wsn_address_policy *policy; /* must outlive the client; NULL allows every address */

    /* For destinations that name none. The certificate is not shown on behalf of an
     * anonymous remote caller. */
    const char *ca, *certificate, *key; /* delivery.ca, delivery.certificate, delivery.key */

    int64_t timeout_ms;       /* delivery.timeout [30 s] */
    size_t max_sockets;       /* delivery.sockets [16,384]; at most 1/3 of the descriptors */
    size_t max_retry_sockets; /* delivery.retry_sockets [256]; at most 1/4 of max_sockets */
} wsn_http_client_options;

/* Neither is for a loop's thread, and the loops must run until the client is closed. Every
 * request must be freed before that. Fails as WSN_BAD_CONFIG. */
wsn_status wsn_http_client_open(const wsn_http_client_options *options, const wsn_loops *loops,
                                wsn_http_client **out, wsn_error *err);
void wsn_http_client_close(wsn_http_client *client); /* accepts NULL */

/* Strings are copied. */
typedef struct {
    const char *url;            /* http or https */
    const wsn_principal *owner; /* on whose behalf, for the address policy; NULL: the operator */
    const char *const *headers; /* name, value, ..., NULL: sent every time; or NULL */
    wsn_http_credentials credentials;
    size_t max_reply_bytes; /* [64 KiB] */
} wsn_http_destination;

/* Prepared once and sent many times, one at a time. All its functions are for its loop only. */
typedef struct wsn_http_request wsn_http_request;

/* Cannot fail: a bad URL is the outcome of each send. */
wsn_http_request *wsn_http_request_new(wsn_http_client *client, wsn_loop *loop,
                                       const wsn_http_destination *destination);

/* Cancels, and frees. Accepts NULL. */
void wsn_http_request_free(wsn_http_request *request);

typedef struct {
    const char *bytes;
    size_t size;
} wsn_http_piece;

/* The bytes of the pieces must stay valid until the send ends. All else is copied. */
typedef struct {
    const char *method;         /* NULL: POST */
    const char *const *headers; /* name, value, ..., NULL; or NULL. Controls become blanks. */
    const wsn_http_piece *pieces;
    size_t piece_count;
    int64_t timeout_ms; /* from when it gets a socket; 0: the client's */
    bool is_retry;      /* the last attempt failed, so it waits its turn in a small pool */
    bool is_long_poll;  /* slow by design, so it is not cut short when sockets run out */
} wsn_http_send;

/* Valid during the callback, until that sends again or frees the request. */
typedef struct {
    /* NULL if the server answered, with whatever status. Otherwise WSN_ADDRESS_REFUSED or
     * WSN_PEER_UNAVAILABLE, and the rest is empty. */
    const wsn_error *err;

    int status;
    const char *content_type; /* or NULL */
    const char *body;         /* NUL-terminated, never NULL */
    size_t body_bytes;
    bool is_truncated;      /* the body went on beyond max_reply_bytes */
    int64_t retry_after_ms; /* or 0 */
} wsn_http_response;

typedef void (*wsn_http_done_fn)(void *context, const wsn_http_response *response);

/* Calls `done` once, on the loop, and never from inside this call. `done` may send or free. */
void wsn_http_request_send(wsn_http_request *request, const wsn_http_send *send,
                           wsn_http_done_fn done, void *context);

/* Abandons a send in flight, if there is one, without calling its `done`. */
void wsn_http_request_cancel(wsn_http_request *request);

/* A header of the response, or NULL. Only during `done`, and valid until the next call. */
const char *wsn_http_request_reply_header(wsn_http_request *request, const char *name);

/* Whether any challenge of the response is for HTTP Digest. Only during `done`. */
bool wsn_http_request_offers_digest(const wsn_http_request *request);
