/* states.h: the last state of each ONVIF property in a realm: see state_message.h.
 *
 * Each is a record of the store, so every node has them all, and has them after a restart. */
#pragma once

#include "engine/realm.h"

/* The states of the moment: a table from a property's name to its wsn_message. Not screened by any
 * rights. The caller unrefs. */
GHashTable *wsn_realm_copy_states(wsn_realm *realm);

/* Queues those that the subscription `id` selects (ON-11). It checks only its owner's rights. */
void wsn_realm_synchronise(wsn_realm *realm, const wsn_id *id, wsn_done done);

/* The rest is for the realm itself. */
typedef struct wsn_states wsn_states;

wsn_states *wsn_states_new(wsn_realm *realm);
void wsn_states_free(wsn_states *states);

/* These take each publication that this node commits, and every event of the realm. */
void wsn_states_note(wsn_states *states, const wsn_message *message);
void wsn_states_notice(wsn_states *states, const wsn_event *event);
