/* exchange.h: a request and its reply, whichever HTTP stack carries them. */
#pragma once

#include "base/loop.h"
#include "base/principal.h"

typedef struct {
    int status;
    const char *content_type;   /* NULL without a body */
    const char *const *headers; /* name, value, ..., NULL; or NULL */
    const char *body;
    size_t body_bytes;
    const char *file; /* if set, the body is this file, which may be large */
} wsn_reply;

/* The carrier fills this in, and keeps it and its strings valid until the reply. Any thread may
 * read it; the functions other than `header` are for `loop` only. */
typedef struct wsn_exchange wsn_exchange;
struct wsn_exchange {
    wsn_loop *loop;
    const char *method;
    const char *path;  /* percent-decoded */
    const char *query; /* as sent, without the `?`; or NULL */
    const char *body;  /* after any Content-Encoding is undone; not NUL-terminated */
    size_t body_bytes;

    /* `identity` is set if the carrier has proved it: by a certificate, a trusted proxy or the
     * host's word. Credentials in the request are the handler's to check. */
    wsn_principal caller;

    /* How this caller reaches the listener, with no final slash: `public_url`, else from Host.
     * For references in the reply, never for third parties. */
    const char *base_url;

    /* The value of a request header, or NULL. */
    const char *(*header)(const wsn_exchange *exchange, const char *name);

    /* Sends a copy of `reply` and ends the exchange. Call it exactly once, even if the caller
     * has gone. */
    void (*reply)(wsn_exchange *exchange, const wsn_reply *reply);

    /* A handler that holds the exchange for long sets these. The carrier calls `on_gone` at most
     * once, when the caller disconnects or the listener stops; the handler then replies soon. */
    wsn_task_fn on_gone;
    void *on_gone_context;
};

/* Called on `exchange->loop`. */
typedef void (*wsn_handler_fn)(void *context, wsn_exchange *exchange);
