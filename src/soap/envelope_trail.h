/* envelope_trail.h: the header that says which messages an envelope holds and where they have
 * been. Consumers may ignore it. It has one child for each message, in the order of the Body:
 *
 *     <wsnd:Trail xmlns:wsnd="urn:wsnd:1">
 *       <wsnd:Message id="UUID" origin="UUID" hops="UUID UUID" position="17"/>
 *     </wsnd:Trail>
 *
 * `id` is the sender's, and the same in every repeat. `origin` is the id at the first broker, and
 * absent if that is the sender. `hops` lists the brokers passed, the sender last. `position` is
 * only in replies to GetMessages, for acknowledging. */
#pragma once

#include "base/xml.h"
#include "store/store.h"

/* The same three values in the HTTP headers of a webhook. */
#define WSN_HEADER_ID "Wsn-Message-Id"
#define WSN_HEADER_ORIGIN "Wsn-Origin"
#define WSN_HEADER_HOPS "Wsn-Hops"

#define WSN_TRAIL_START "<wsnd:Trail xmlns:wsnd=\"urn:wsnd:1\">"
#define WSN_TRAIL_END "</wsnd:Trail>"

/* Appends one child. `broker` is the sender's id as text. A `position` of 0 is left out. */
void wsn_trail_append(GString *out, const wsn_message *message, const char *broker,
                      wsn_position position);

/* Appends just the value of `hops`. */
void wsn_trail_append_hops(GString *out, const wsn_message *message, const char *broker);

/* What came with one message. `origin` and `hops` are ready for a wsn_notification. */
typedef struct {
    wsn_id id;
    wsn_id origin; /* `id`, if none was given */
    char *hops;    /* well-formed ids with single spaces; or NULL */
    wsn_position position;
} wsn_trail;

void wsn_trail_clear(wsn_trail *trail);

/* From the three texts, any of which may be NULL. Fails as WSN_BAD_REQUEST. */
wsn_status wsn_trail_parse(const char *id, const char *origin, const char *hops, wsn_trail *out,
                           wsn_error *err);

/* From a SOAP Header, which may be NULL, for a Body with `count` messages. Sets `*out` to a GArray
 * of as many wsn_trail, which clears them, or to NULL if there is no such header. Fails as
 * WSN_BAD_REQUEST. */
wsn_status wsn_trail_read(const xmlNode *header, size_t count, GArray **out, wsn_error *err);
