/* call_exchange.h: one request and its reply, for the files that define calls. */
#pragma once

#include "soap/call.h"
#include "soap/codec.h"

/* A successful reply, and what is read from it. The exchange frees all of it. */
typedef struct {
    const char *asked; /* the address that was called */
    const xmlNode *header;
    const char *message_ids; /* the HTTP header, or NULL */
    int64_t peer_now_ms;     /* our best guess at the peer's clock; a reader may correct it */

    wsn_answer answer; /* `body` is set */
    GArray *items;     /* behind `ids` or `fetched` */
} wsn_reading;

typedef wsn_status (*wsn_reader_fn)(wsn_reading *reading, wsn_error *err);

typedef struct {
    const char *action;
    wsn_outgoing outgoing; /* only its body */
    bool needs_body;       /* in the reply */
    wsn_reader_fn read;    /* may be NULL */
    bool may_be_large;     /* the reply holds payloads */
    int64_t wait_ms;       /* for which the peer may hold the request */
} wsn_question;

void wsn_call_ask(wsn_call call, const wsn_question *question);

/* The readers, in call_answer.c. */
wsn_status wsn_read_subscription(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_lease(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_pull_point(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_ids(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_current(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_messages(wsn_reading *reading, wsn_error *err);
