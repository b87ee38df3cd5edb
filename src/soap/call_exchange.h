/* call_exchange.h: one request and its reply, for the files that define calls. */
#pragma once

#include "soap/call.h"
#include "soap/codec.h"

/* A successful reply, and what is read from it. The exchange frees all of it. */
typedef struct {
    const char *asked; /* the address that was called */
    bool is_camera;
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
    bool is_final;         /* success is our only sign that messages have arrived */
    bool salvages;         /* of a reply that is not XML, the messages that are */
} wsn_question;

/* For an `outgoing` whose element no generated struct can hold. */
#define WSN_LITERAL_BODY(text)                                                                     \
    .type = SOAP_TYPE_wsnd__Open, .value = &(struct wsn_open)                                      \
    {                                                                                              \
        .element = text                                                                            \
    }

void wsn_call_ask(wsn_call call, const wsn_question *question);

/* In whole seconds, which is all that some devices read. NULL for 0. The caller frees. */
char *wsn_call_duration(int64_t duration_ms);

/* Appends the children of a Filter. `filters` (wsn_filter) may be NULL. */
void wsn_call_append_filters(GString *out, const GArray *filters);

/* The NotificationMessage elements in `body`. */
GPtrArray *wsn_message_holders_new(const xmlNode *body);

/* The address at which to find what a reply names `given`. The caller frees. */
char *wsn_reading_address(const wsn_reading *reading, const char *given);

/* GetSystemDateAndTime, in call_camera.c. It corrects `peer_now_ms`. */
extern const wsn_question wsn_clock_question;

/* The readers, in call_answer.c. */
wsn_status wsn_read_subscription(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_lease(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_pull_point(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_ids(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_current(wsn_reading *reading, wsn_error *err);
wsn_status wsn_read_messages(wsn_reading *reading, wsn_error *err);
