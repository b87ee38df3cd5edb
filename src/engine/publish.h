/* publish.h: putting messages into a realm. */
#pragma once

#include "engine/realm.h"
#include "engine/router.h"

/* A message as its publisher gave it. See wsn_message for the fields. */
typedef struct {
    const wsn_expression *topic; /* or NULL */
    const char *payload;
    size_t payload_bytes;
    const char *producer;
    wsn_id origin;
    const char *hops;
    bool is_event;
} wsn_notification;

/* A message is not passed on after this many brokers. */
enum {
    WSN_MAX_HOPS = 8
};

/* Where a publish was addressed. All zeros: to the realm's subscribers. */
typedef struct {
    wsn_id secret;     /* of a registration: it stands in for the caller's rights */
    wsn_id pull_point; /* into that pull point only */
} wsn_publish_target;

/* Accepts all of the notifications or none, and completes once they are durable (see also
 * engine/pace.h). Sets `ids`, which has room for `count`, before it returns. `target` may be NULL.
 * Calls from one thread that is not a loop commit in their order. */
void wsn_realm_publish(wsn_realm *realm, const wsn_principal *caller,
                       const wsn_publish_target *target, const wsn_notification *notifications,
                       size_t count, wsn_id *ids, wsn_done done);

/* Result: the wsn_message. Fails as wsn_topic_parse() does, or as WSN_TOPIC_NOT_SUPPORTED,
 * WSN_FORBIDDEN or WSN_NO_CURRENT_MESSAGE. */
void wsn_realm_get_current(wsn_realm *realm, const wsn_principal *caller,
                           const wsn_expression *expression, wsn_done done);

/* Appends stored messages to one queue again, under their old ids, for redelivery and replay. A
 * subscription's filters and rights apply: what they do not want is left out, and what they cannot
 * judge becomes a dead letter. Sets `interests`, which has room for `count`, before it returns.
 * It evaluates filters, so it is not for a loop's thread. */
void wsn_realm_requeue(wsn_realm *realm, const wsn_id *id, wsn_message *const *messages,
                       size_t count, wsn_interest *interests, wsn_done done);

/* Calls `tell` for each subscription with what a publish would do for it, and why not. Sets
 * `*near_miss` to a sentence or NULL, even on failure. Fails as that publish would. Not for a
 * loop's thread. */
typedef void (*wsn_explain_fn)(void *context, const wsn_resource *subscription,
                               wsn_interest interest, const char *why);
wsn_status wsn_realm_explain(wsn_realm *realm, const wsn_notification *notification,
                             wsn_explain_fn tell, void *context, char **near_miss, wsn_error *err);
