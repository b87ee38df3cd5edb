/* upstream.h: the broker's subscriptions at other producers: at demand-based publishers, and for
 * the entries of consumer.cfg. Each is a registration, served by the node that has claimed it. */
#pragma once

#include "base/log.h"
#include "binding/destination.h"
#include "engine/observer.h"
#include "upstream/keeper.h"

typedef struct wsn_upstream wsn_upstream;

/* All borrowed until it is freed. */
typedef struct {
    wsn_loops loops;
    wsn_http_client *client;
    wsn_destinations *destinations; /* may be NULL */
    wsn_keeper_timing timing;
    const wsn_id *own_id; /* by which others discover this broker; may be NULL */
    wsn_log log;
} wsn_upstream_parts;

/* One serves all of a broker's realms. Make it before them, and give each the observer. */
wsn_upstream *wsn_upstream_new(const wsn_upstream_parts *parts);
wsn_observer wsn_upstream_observer(wsn_upstream *upstream);

/* Once the standing resources are set, the realms started, and the listeners accept. */
void wsn_upstream_start(wsn_upstream *upstream);

/* After the destinations have been replaced. */
void wsn_upstream_reload(wsn_upstream *upstream);

/* Blocks; before the realms are stopped. Subscriptions stay at their producers for the next run.
 * Calls in flight get `grace_ms`, so that none is made and then forgotten. */
void wsn_upstream_stop(wsn_upstream *upstream, int64_t grace_ms);

/* After the realms are closed, and before the loops are. Accepts NULL. */
void wsn_upstream_free(wsn_upstream *upstream);

/* The draft, for wsn_realm_set_standing(), of one entry of consumer.cfg and one of its consumers;
 * `consumer` is NULL for this broker. The caller adds the topic (wsn_resource_adopt_topic()), and
 * may set `soap_version`, a `selector` that holds the topic with further filters, and `raw`. */
wsn_resource *wsn_upstream_draft(const char *entry, const char *producer, const char *consumer);

/* The same for an ONVIF device, whose messages come to this broker stamped with its address. */
wsn_resource *wsn_upstream_camera_draft(const char *entry, const char *device, bool pushes);
