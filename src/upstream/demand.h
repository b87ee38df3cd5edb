/* demand.h: whether any unpaused subscription wants some topics (BR-11). For one loop.
 *
 * It remembers a bounded number of such subscriptions, and searches the realm for more only when
 * the last of them has gone. So a change costs the same however many subscriptions there are. */
#pragma once

#include "engine/realm.h"

typedef struct wsn_demand wsn_demand;

/* Called with the first answer and with each change, never from inside wsn_demand_new(). */
typedef void (*wsn_demand_fn)(void *context, bool is_wanted);

/* Borrows `topics` (wsn_pattern); none stands for all. */
wsn_demand *wsn_demand_new(wsn_realm *realm, wsn_loop *loop, const GPtrArray *topics,
                           wsn_demand_fn tell, void *context);
void wsn_demand_free(wsn_demand *demand); /* accepts NULL */

/* A subscription of the realm was made, has changed, or has ended. */
void wsn_demand_notice(wsn_demand *demand, const wsn_resource *subscription, bool has_ended);
