/* standing.h: making the catalogue agree with subscribers.cfg and consumer.cfg. */
#pragma once

#include "engine/realm.h"

/* Makes the realm's WSN_FROM_FILE resources of `kind` those in `drafts` (wsn_resource), one for
 * each name and peer address. One that stays keeps its id, backlog, notes and pause, also when
 * its entry has a single address and that changes. The backlog of one that goes becomes dead
 * letters. Appends a line to `report` (strings; may be NULL) for each difference. Blocks. */
wsn_status wsn_realm_set_standing(wsn_realm *realm, wsn_resource_kind kind, const GPtrArray *drafts,
                                  GPtrArray *report, wsn_error *err);

/* How many of them the store holds. */
size_t wsn_realm_count_standing(wsn_realm *realm, wsn_resource_kind kind);
