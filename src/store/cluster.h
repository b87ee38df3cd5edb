/* cluster.h: the nodes that share a store. These calls block, like those of archive.h. */
#pragma once

#include "store/store.h"

typedef enum {
    WSN_NODE_ACTIVE,
    WSN_NODE_SUSPENDED, /* keeps its share, but works none of it: the messages wait */
    WSN_NODE_DRAINING,  /* hands its share to the active nodes; drained once `queues` is 0 */
} wsn_node_mode;

typedef struct {
    int64_t epoch; /* of its lease: new whenever it joins */
    char *name;
    wsn_node_mode mode;
    bool is_self;
    int64_t joined_ms;
    int64_t queues, partitions; /* its share, without those pinned to it */
} wsn_node;

/* Sets `*out` to a GArray of wsn_node, which frees their names. A store that is not shared has
 * one node. */
wsn_status wsn_cluster_list(wsn_store *store, GArray **out, wsn_error *err);

/* Suspends, drains or (WSN_NODE_ACTIVE) resumes the node with that name, or this one if NULL, until
 * it restarts. Every node goes on taking requests. Fails as WSN_RESOURCE_UNKNOWN, or as
 * WSN_BAD_REQUEST if the store is not shared or no active node would be left to drain to. */
wsn_status wsn_cluster_set_mode(wsn_store *store, const char *node, wsn_node_mode mode,
                                wsn_error *err);

/* Evens out the shares more strictly than happens by itself. `*moved` queues change hands, each
 * once its node has finished what is in flight. */
wsn_status wsn_cluster_rebalance(wsn_store *store, int64_t *moved, wsn_error *err);
