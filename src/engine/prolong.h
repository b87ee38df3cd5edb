/* prolong.h: renewing a lease in a way that can never shorten it. */
#pragma once

#include "engine/realm.h"

/* As wsn_realm_renew(), but a lease that ends later stays. It checks no rights. */
void wsn_realm_prolong(wsn_realm *realm, const wsn_id *id, wsn_lease lease, wsn_done done);
