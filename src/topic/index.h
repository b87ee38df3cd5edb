/* index.h: finds the paths that match a topic, at a cost that follows what matches.
 * It has no lock: any number of threads may read it while none changes it. */
#pragma once

#include "topic/pattern.h"

typedef struct wsn_index wsn_index;

/* Each distinct path in it has a slot of `slot_bytes`, at first all zeros, for the user. */
wsn_index *wsn_index_new(size_t slot_bytes);

/* It must be empty. */
void wsn_index_free(wsn_index *index);

/* The slot of `path`, one of wsn_pattern_path(). It lasts until each claim has been released. */
void *wsn_index_claim(wsn_index *index, const wsn_topic *path);
void wsn_index_release(wsn_index *index, void *slot);

/* Calls `visit` once for the slot of each path that matches `topic`. */
void wsn_index_match(const wsn_index *index, const wsn_topic *topic,
                     void (*visit)(void *context, void *slot), void *context);

/* A path without wildcards that has the names of `topic` (in other namespaces first), or NULL. */
const wsn_topic *wsn_index_near_miss(const wsn_index *index, const wsn_topic *topic);
