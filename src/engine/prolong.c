#include "engine/prolong.h"

#include "engine/realm_private.h"

static wsn_status prolong(wsn_resource *draft, void *context, wsn_error *err)
{
    const wsn_lease *lease = context;
    WSN_TRY(wsn_lease_check(*lease, wsn_wall_ms(), err));
    if (draft->lease.ends_ms && (!lease->ends_ms || lease->ends_ms > draft->lease.ends_ms))
        draft->lease = *lease;
    return WSN_OK;
}

void wsn_realm_prolong(wsn_realm *realm, const wsn_id *id, wsn_lease lease, wsn_done done)
{
    wsn_realm_change_to(realm, WSN_OPERATOR, id, prolong, &lease, sizeof lease, done);
}
