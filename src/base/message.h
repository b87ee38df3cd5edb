/* message.h: one notification, serialised once and shared by all who receive it. */
#pragma once

#include "base/id.h"

typedef struct {
    wsn_id id;
    int64_t time_ms; /* when the broker accepted it */

    /* All NULL for a message without a topic. */
    const char *topic;       /* the key: see topic/topic.h */
    const char *topic_text;  /* such as p:boiler/temp; needs no escaping in XML content */
    const char *topic_xmlns; /* such as ` xmlns:p="urn:plant"`, ready for a start tag */

    const char *producer;  /* the children of ProducerReference, each standing alone; or NULL */
    const char *publisher; /* the identity that published it, or NULL */

    wsn_id origin;    /* its id at the first broker, if that was another one */
    const char *hops; /* the ids of the brokers that it passed before, with spaces; or NULL */

    wsn_id via;    /* in a pull point: the local subscription that put it there, if any */
    bool is_event; /* the broker's own, whose delivery raises no further events */

    const char *payload; /* one element that stands alone, in UTF-8, NUL-terminated */
    size_t payload_bytes;
} wsn_message;

/* An immutable, reference-counted copy of `fields`, whose payload needs no NUL. Only such a
 * copy may be passed to the functions below, or kept. */
wsn_message *wsn_message_new(const wsn_message *fields);
wsn_message *wsn_message_ref(const wsn_message *message);
void wsn_message_unref(wsn_message *message); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_message, wsn_message_unref)

/* What it counts for in quotas and batches: the bytes of all its texts. */
size_t wsn_message_size(const wsn_message *message);
