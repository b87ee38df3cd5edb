/* postgresql_shares.h: which node works which queue. All of it runs on the store's thread. */
#pragma once

#include "store/core.h"

enum {
    /* A partition with no more queues than this is never split. */
    WSN_SMALL_PARTITION = 4
};

/* A row of the table `nodes`. */
typedef struct {
    int64_t epoch;
    wsn_node_mode mode;
    int64_t load; /* the queues that it is heir to, apart from those pinned */
} wsn_member;

/* A shared store's `sharing`. */
typedef struct {
    int64_t epoch; /* 0 without a lease */
    wsn_node_mode mode;
    int64_t renewed_ms, returned_ms, inspected_ms;

    GArray *members;      /* wsn_member, by epoch */
    bool needs_plan;      /* they have changed */
    wsn_position counted; /* the catalogue that their loads were counted at */
    GHashTable *outgoing; /* the keys of queues that this node is to hand over */
    wsn_position round_head;
} wsn_sharing;

/* postgresql_shares.c */

wsn_member *wsn_shares_find_member(const wsn_sharing *sharing, int64_t epoch);

/* Reads the nodes, and the claims that changed after `after`. */
void wsn_shares_load(wsn_store *store, wsn_position after);

void wsn_shares_place(wsn_store *store, wsn_slot *slot, const char *partition);
void wsn_shares_count(wsn_store *store);
void wsn_shares_hand_over(wsn_store *store);

/* Gives every queue an active heir, and evens out. Returns how many have a new one. */
int64_t wsn_shares_plan(wsn_store *store);

/* postgresql_balance.c */

typedef struct {
    int64_t partition;
    int64_t heir;
    wsn_key key;
} wsn_placement;

/* Changes as few heirs as it can, so that each is one of `nodes`, those have about as many each,
 * and partitions stay together. Reorders `queues`. */
void wsn_balance(wsn_placement *queues, size_t count, const int64_t *nodes, size_t node_count);
