/* destination.h: the destinations of the configuration files' entries. Any thread may call. */
#pragma once

#include "engine/resource.h"
#include "http/destination.h"

typedef struct wsn_destinations wsn_destinations;

wsn_destinations *wsn_destinations_new(void);
void wsn_destinations_free(wsn_destinations *destinations); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_destinations, wsn_destinations_free)

/* Copies `destination` for the standing resource that `draft` describes. */
void wsn_destinations_add(wsn_destinations *destinations, const wsn_resource *draft,
                          const wsn_destination *destination);

/* On reload: takes over the entries of `fresh` in one step, and frees it. */
void wsn_destinations_adopt(wsn_destinations *destinations, wsn_destinations *fresh);

/* A copy of the one for `resource`; or NULL, also if the resource is not WSN_FROM_FILE or has been
 * moved to another scheme, host or port. `destinations` may be NULL. */
wsn_destination *wsn_destinations_find(wsn_destinations *destinations,
                                       const wsn_resource *resource);
