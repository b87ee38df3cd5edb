/* datagram.h: the messages of WS-Discovery, each a SOAP envelope in one UDP datagram. */
#pragma once

#include "base/id.h"

/* Types are written as {URI}name. */
#define WSN_TYPE_BROKER "{http://docs.oasis-open.org/wsn/brw-2}NotificationBroker"
#define WSN_TYPE_PRODUCER "{http://docs.oasis-open.org/wsn/bw-2}NotificationProducer"
#define WSN_TYPE_CONSUMER "{http://docs.oasis-open.org/wsn/bw-2}NotificationConsumer"
#define WSN_TYPE_CAMERA "{http://www.onvif.org/ver10/network/wsdl}NetworkVideoTransmitter"
#define WSN_TYPE_DEVICE "{http://www.onvif.org/ver10/device/wsdl}Device"

/* A group's scope is this and its name. */
#define WSN_GROUP_SCOPE "urn:wsnd:group:"

typedef enum {
    WSN_DISCOVERY_1_1,
    WSN_DISCOVERY_2005, /* of April 2005, which ONVIF uses */
} wsn_discovery_version;

typedef enum {
    WSN_HELLO,
    WSN_BYE,
    WSN_PROBE,
    WSN_PROBE_MATCHES,
    WSN_RESOLVE,
    WSN_RESOLVE_MATCHES,
} wsn_datagram_kind;

/* A service, or what is asked of one. Any member may be NULL, except in one that was read. */
typedef struct {
    char *id; /* the address of its endpoint reference */
    char **types, **scopes, **addresses;
    char *match_by; /* the rule for the scopes of a Probe */
    uint32_t metadata_version;
} wsn_service;

void wsn_service_free(wsn_service *service);

/* Whether `service` has all the types and scopes that `probe` asks for. */
bool wsn_service_matches(const wsn_service *service, const wsn_service *probe);

/* The scopes of those groups, which may be NULL. For g_strfreev(). */
char **wsn_group_scopes(const char *const *groups);

/* Fails as WSN_BAD_CONFIG unless that can be the name of a group. */
wsn_status wsn_group_check(const char *name, wsn_error *err);

/* urn:uuid: and the id. The caller frees. */
char *wsn_id_urn(wsn_id id);

typedef struct {
    wsn_discovery_version version;
    wsn_datagram_kind kind;
    char *id, *relates_to;
    uint32_t instance, number; /* its AppSequence; none is written if `number` is 0 */
} wsn_heading;

/* The caller frees. */
char *wsn_datagram_write(const wsn_heading *heading, const wsn_service *service);

typedef struct {
    wsn_heading heading; /* its strings are empty if absent; without the AppSequence */
    bool redirects;      /* it wants the answer sent to someone else */
    GPtrArray *services; /* wsn_service: one, or one for each match */
} wsn_datagram;

/* NULL if that is not a message of WS-Discovery. */
wsn_datagram *wsn_datagram_parse(const char *bytes, size_t size);
void wsn_datagram_free(wsn_datagram *datagram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_datagram, wsn_datagram_free)
