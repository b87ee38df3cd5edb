/* manage.h: making, finding, changing and ending subscriptions, pull points and registrations.
 * Only its owner or an operator sees or manages a resource; others get WSN_FORBIDDEN. One that
 * was made anonymously belongs to whoever knows its id. */
#pragma once

#include "engine/realm.h"

/* Parses a subscription's filters (wsn_filter; may be NULL) or one of a registration's topics,
 * within the realm's limits and against its topic set. */
wsn_status wsn_realm_parse_selector(wsn_realm *realm, const GArray *filters, wsn_selector **out,
                                    wsn_error *err);
wsn_status wsn_realm_parse_pattern(wsn_realm *realm, const wsn_expression *expression,
                                   wsn_pattern **out, wsn_error *err);

/* Checks and stores a copy of `draft`. Result: the wsn_resource, which is in effect by then. */
void wsn_realm_create(wsn_realm *realm, const wsn_principal *caller, const wsn_resource *draft,
                      wsn_done done);

/* Fails as WSN_RESOURCE_UNKNOWN or WSN_FORBIDDEN. */
wsn_status wsn_realm_get(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                         wsn_resource **out, wsn_error *err);

/* Whether this realm has a resource with that id, or a registration with that secret. */
bool wsn_realm_has(wsn_realm *realm, const wsn_id *id);

/* The resource whose queue has that key, or NULL. For operators: it checks no rights. */
wsn_resource *wsn_realm_find_by_key(wsn_realm *realm, wsn_key key);

/* The resources of a kind (wsn_resource) with keys above `after`, by key, at most `limit`. */
GPtrArray *wsn_realm_list(wsn_realm *realm, wsn_resource_kind kind, wsn_key after, size_t limit);
size_t wsn_realm_count(wsn_realm *realm, wsn_resource_kind kind);

/* Edits a draft of the resource, on any thread, and again if another change came first. */
typedef wsn_status (*wsn_edit_fn)(wsn_resource *draft, void *context, wsn_error *err);

/* `context` must last until `done`. Result of this and the next five: the changed wsn_resource,
 * unless `done.fn` is NULL. */
void wsn_realm_change(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                      wsn_edit_fn edit, void *context, wsn_done done);

/* The lease must pass wsn_lease_check(). A standing resource takes none. */
void wsn_realm_renew(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                     wsn_lease lease, wsn_done done);
void wsn_realm_set_paused(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                          bool paused, wsn_done done);

/* For operators: cut a back-off short; make the first waiting message a dead letter; send to
 * another address, keeping the backlog. */
void wsn_realm_retry_now(wsn_realm *realm, const wsn_id *id, wsn_done done);
void wsn_realm_skip_first(wsn_realm *realm, const wsn_id *id, wsn_done done);
void wsn_realm_move(wsn_realm *realm, const wsn_id *id, const char *address, wsn_done done);

typedef enum {
    WSN_GIVE_UP_BACKLOG, /* as Unsubscribe does */
    WSN_BURY_BACKLOG,    /* as the end of a lease does */
} wsn_disposal;

/* The subscriptions that feed a pull point end with it. A standing resource ends only by leaving
 * its file: WSN_NOT_MODIFIABLE. `why` completes "ended: ". */
void wsn_realm_end(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                   wsn_disposal disposal, const char *why, wsn_done done);
