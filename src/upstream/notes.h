/* notes.h: a registration's `notes`, as one text for each of its subscriptions at the producer.
 * Changes are written one at a time, and again until the store has taken them. For one loop. */
#pragma once

#include "engine/realm.h"

typedef struct wsn_notes wsn_notes;

/* `on_saved` runs each time the store has caught up. */
wsn_notes *wsn_notes_new(wsn_realm *realm, wsn_loop *loop, const wsn_resource *registration,
                         wsn_task_fn on_saved, void *context);
void wsn_notes_free(wsn_notes *notes);

/* NULL stands for none. The result is borrowed until the next change. */
const char *wsn_notes_get(const wsn_notes *notes, size_t index);
void wsn_notes_set(wsn_notes *notes, size_t index, const char *text);

bool wsn_notes_are_saved(const wsn_notes *notes);
