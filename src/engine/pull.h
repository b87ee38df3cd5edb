/* pull.h: fetching from a pull point, or from a subscription that has no consumer. */
#pragma once

#include "engine/realm.h"

typedef struct {
    size_t max_count; /* the realm's `pull_limit` applies too */
    int64_t wait_ms;  /* how long to hold the request while nothing waits */

    /* Messages then stay until a later pull acknowledges their position. Otherwise the reply
     * counts as delivery. */
    bool acknowledges;
    wsn_position acknowledged;

    const void *token; /* for wsn_realm_cancel_pull() */
} wsn_pull;

/* Result: a wsn_page, perhaps empty. While one pull is held, a second fails as WSN_BUSY, unless it
 * acknowledges: it then takes the place of the first, which gets an empty page. */
void wsn_realm_pull(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                    const wsn_pull *pull, wsn_done done);

/* Ends the wait of the pull with that token, if it is still held. */
void wsn_realm_cancel_pull(wsn_realm *realm, const wsn_id *id, const void *token);
