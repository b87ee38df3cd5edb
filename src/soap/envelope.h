/* envelope.h: the envelopes that carry notifications to consumers, joined from ready pieces.
 *
 * They declare no default namespace, so a payload in no namespace stays there. */
#pragma once

#include "engine/binding.h"
#include "http/client.h"

#define WSN_ACTION_NOTIFY "http://docs.oasis-open.org/wsn/bw-2/NotificationConsumer/Notify"

/* What is the same in every delivery to one subscription. */
typedef struct wsn_envelope wsn_envelope;

wsn_envelope *wsn_envelope_new(const wsn_channel_spec *spec);
void wsn_envelope_free(wsn_envelope *envelope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_envelope, wsn_envelope_free)

/* Sets the pieces of `send` to a whole envelope, valid while the messages are and until the next
 * call. That of a raw subscription takes one message. `header` is one more, or NULL. */
void wsn_envelope_fill(wsn_envelope *envelope, const wsn_batch *batch, const char *header,
                       wsn_http_send *send);

/* The HTTP headers of a SOAP request: name, value, ..., NULL. The caller frees with g_strfreev. */
char **wsn_envelope_http_headers(wsn_soap_version version, const char *action);

/* The subscription that caused a delivery. */
typedef struct {
    const char *url; /* NULL leaves SubscriptionReference out */
    const wsn_id *id;
    const char *dialect; /* NULL for Concrete */
} wsn_envelope_cause;

/* Appends a wsnt:NotificationMessage that stands alone. */
void wsn_envelope_append_message(GString *out, const wsn_message *message,
                                 const wsn_envelope_cause *cause);

/* Appends wsa:Action, wsa:To and the reference parameters of `to` (SA-18), for a SOAP Header.
 * Each stands alone. */
void wsn_envelope_append_addressing(GString *out, const char *action, const wsn_reference *to);
