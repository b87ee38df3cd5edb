/* lookup.h: finding publishers by their registrations, and renewing those on their behalf.
 *
 * What a searcher gets is an entry: a wsn_resource with only `name`, `lease`, `peer.address`,
 * `demand`, `attributes`, the `topics` that the searcher has a right to, and an `id` that is
 * derived from the registration's. That id finds and renews, and is good for nothing else. */
#pragma once

#include "engine/realm.h"

enum {
    WSN_LOOKUP_PAGE = 100
};

/* All that is set must hold. */
typedef struct {
    wsn_id id;                     /* an entry's, or a registration's own */
    const wsn_pattern *topic;      /* it may publish on some topic that this selects */
    const char *const *attributes; /* name, value, ..., NULL */
    wsn_key after;                 /* the `next` of the page before */
    size_t limit;                  /* 0, or more than that, means WSN_LOOKUP_PAGE */
} wsn_lookup_query;

/* The matching entries, oldest first. Sets `*next` to 0 on the last page. It may go through all
 * registrations, so it is not for a loop's thread. */
GPtrArray *wsn_lookup_find(wsn_realm *realm, const wsn_principal *caller,
                           const wsn_lookup_query *query, wsn_key *next);

/* Makes a registration last at least as long as `lease`. For its owner, an operator, a caller who
 * may publish all that it may, and one who gives the registration's own id. Result: the wsn_lease
 * that it then has, for g_free(). Not for a loop's thread. */
void wsn_lookup_renew(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                      wsn_lease lease, wsn_done done);

/* The entry of `registration` for `viewer`, or NULL if they may not see it. */
wsn_resource *wsn_lookup_entry(wsn_realm *realm, const wsn_principal *viewer,
                               const wsn_resource *registration);

/* Appends a wsnd:Registration that stands alone. */
void wsn_lookup_append(GString *out, const wsn_resource *entry);
