/* resource.h: a subscription, pull point or publisher registration, as the catalogue keeps it.
 *
 * A draft from wsn_resource_new() or wsn_resource_copy() is yours to fill in, and owns its
 * strings. One that a realm gives out is an immutable snapshot. */
#pragma once

#include "base/principal.h"
#include "engine/lease.h"
#include "engine/selector.h"
#include "store/store.h"

typedef enum {
    WSN_SUBSCRIPTION,
    WSN_PULL_POINT,
    WSN_REGISTRATION,
} wsn_resource_kind;

typedef enum {
    WSN_FROM_CLIENT, /* over SOAP: it ends when abandoned */
    WSN_FROM_FILE,   /* standing: an entry of subscribers.cfg, or (a registration) consumer.cfg */
    WSN_FROM_HOST,   /* through libwsn: kept like a standing one, until it is ended */
} wsn_origin;

/* An endpoint reference. The XML pieces are sequences of elements that stand alone, or NULL. */
typedef struct {
    char *address;
    char *parameters; /* the children of ReferenceParameters */
    char *extras;     /* what follows that: Metadata and extensions */
} wsn_reference;

typedef enum {
    WSN_SOAP_11,
    WSN_SOAP_12,
} wsn_soap_version;

typedef struct {
    /* The realm sets these. */
    wsn_id id;
    wsn_key key;
    int64_t version;
    int64_t created_ms;
    wsn_principal owner;

    wsn_resource_kind kind;
    wsn_origin origin;
    char *name; /* the entry's ID, or the host's name for it; or NULL */
    wsn_lease lease;

    /* A subscription's consumer, or a registration's publisher. A subscription without an address
     * is pulled, like a pull point. */
    wsn_reference peer;
    wsn_soap_version soap_version; /* that the peer is spoken to in */

    /* For the module that serves it, such as the subscription held at a publisher. Or NULL. */
    char *notes;

    /* Subscriptions. */
    wsn_selector *selector;
    bool raw;
    unsigned batch;       /* 0: as the realm's settings say */
    bool drops_oldest;    /* at its quota, instead of refusing publishers; not WSN_FROM_CLIENT */
    wsn_id pull_point;    /* the local one that its address names, if any; the realm sets it */
    int64_t paused_ms;    /* since when, or 0 */
    bool is_full;         /* at its quota: publishes that match it are refused */
    int64_t retry_serial; /* raised to cut a back-off short, on whichever node */
    wsn_position skip_through; /* what waits up to here goes to the dead letters */

    /* Registrations. */
    GPtrArray *topics; /* wsn_pattern: all that it may publish; NULL or empty for any */
    bool demand;
    wsn_id secret;     /* in the address that it publishes to; the realm sets it */
    char **attributes; /* name, value, ..., NULL; or NULL */

    /* A camera's: what the ProducerReference of each of its messages holds. A camera sends nothing
     * twice, so a message that cannot be taken is left out and its neighbours are published. */
    char *stamp;
} wsn_resource;

wsn_resource *wsn_resource_new(wsn_resource_kind kind);
wsn_resource *wsn_resource_copy(const wsn_resource *resource);
wsn_resource *wsn_resource_ref(const wsn_resource *resource);
void wsn_resource_unref(wsn_resource *resource); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_resource, wsn_resource_unref)

/* Adds to a draft registration's topics. */
void wsn_resource_adopt_topic(wsn_resource *draft, wsn_pattern *pattern);

/* Whether its messages wait to be fetched. */
bool wsn_resource_is_pulled(const wsn_resource *resource);

/* "subscription", "pull point" or "registration". */
const char *wsn_resource_noun(wsn_resource_kind kind);

/* Its folder under a realm's URL: "subscriptions", "pullpoints" or "registrations". */
const char *wsn_resource_folder(wsn_resource_kind kind);

/* The folder under a realm's URL in which a registration's secret takes its Notify. */
#define WSN_PUBLISH_FOLDER "publish"

void wsn_reference_clear(wsn_reference *reference);
wsn_reference wsn_reference_copy(const wsn_reference *reference);
