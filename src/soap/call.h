/* call.h: asking another WS-Notification party for something, without blocking.
 * A caller and all its calls belong to one loop. Arguments are copied. */
#pragma once

#include "engine/publish.h"
#include "engine/pull.h"
#include "http/destination.h"

typedef struct wsn_caller wsn_caller;

typedef struct {
    wsn_http_client *client; /* borrowed */
    wsn_loop *loop;
    const wsn_principal *owner; /* for the address policy */
    wsn_soap_version soap_version;

    /* The credentials of `destination`, which may be NULL, go only to the scheme, host and port
     * of `home`. */
    const char *home;
    const wsn_destination *destination;

    /* `home` is an ONVIF device service. All calls stay on that host, and carry the credentials
     * to any of its ports. Tokens are dated by the clock that the device service tells. */
    bool is_camera;

    /* The peer is searched for. The credentials go to any that their own `ca` vouches for. */
    bool is_homeless;
} wsn_caller_options;

wsn_caller *wsn_caller_new(const wsn_caller_options *options);

/* Abandons the calls in flight, whose callbacks never run. Also from a callback; accepts NULL. */
void wsn_caller_free(wsn_caller *caller);

/* Abandons the calls in flight that have this context. */
void wsn_caller_cancel(wsn_caller *caller, const void *context);

/* For later calls. */
void wsn_caller_set_destination(wsn_caller *caller, const wsn_destination *destination);

typedef struct {
    wsn_message *message;
    wsn_position position; /* 0 unless the peer is a wsnd */
} wsn_fetched;

/* Borrowed for the callback. Fields that the operation does not name are zero. */
typedef struct {
    const xmlNode *body; /* the element in the Body, if any */

    wsn_reference reference; /* its address is absolute */
    int64_t lease_ms;        /* what is left, by the peer's own clock; 0 if it never ends */
    const wsn_id *ids;
    const wsn_fetched *fetched;
    size_t count;         /* of `ids` or `fetched` */
    size_t spoiled_count; /* messages that were left out because they are not XML */
} wsn_answer;

/* Runs exactly once, on the loop, never from inside the call. `err` is NULL on success.
 * A fault gives the reason that it stands for, and an `answer` whose `body` it is; other failures
 * give no `answer`. A peer that cannot be reached or understood gives WSN_PEER_UNAVAILABLE. */
typedef void (*wsn_answer_fn)(void *context, const wsn_error *err, const wsn_answer *answer);

typedef struct {
    wsn_caller *caller;
    const wsn_reference *to;
    wsn_answer_fn done;
    void *context;
} wsn_call;

typedef struct {
    wsn_reference consumer;
    const GArray *filters; /* wsn_filter; may be NULL */
    int64_t lease_ms;      /* 0 leaves it to the producer */
    bool raw;
} wsn_subscribe_request;

/* Answers: `reference` and `lease_ms`. */
void wsn_call_subscribe(wsn_call call, const wsn_subscribe_request *request);

/* Answers: `lease_ms`. Asking for 0 is asking for no end. */
void wsn_call_renew(wsn_call call, int64_t lease_ms);

void wsn_call_unsubscribe(wsn_call call);
void wsn_call_set_paused(wsn_call call, bool paused);

/* Each payload must be one well-formed element. Answers: `ids`, as many as the peer told. */
void wsn_call_notify(wsn_call call, const wsn_notification *notifications, size_t count);

/* Answers: one `fetched`, with only a payload. */
void wsn_call_get_current(wsn_call call, const wsn_expression *topic);

/* Answers: `reference`. */
void wsn_call_create_pull_point(wsn_call call);

/* Answers: `fetched`. Only a wsnd waits and takes acknowledgements; `token` is not used. */
void wsn_call_get_messages(wsn_call call, const wsn_pull *pull);

void wsn_call_destroy_pull_point(wsn_call call);

/* Answers: `body`, whose children are the values. */
void wsn_call_get_property(wsn_call call, const char *uri, const char *name);

/* Reads a Notify that a producer has sent us, on any thread. Sets `*messages` to a GPtrArray of
 * wsn_message, which unrefs them. Fails as WSN_BAD_REQUEST or WSN_TOO_LARGE. */
wsn_status wsn_notify_read(const char *body, size_t bytes, const char *content_type,
                           GPtrArray **messages, wsn_error *err);
