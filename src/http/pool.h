/* pool.h: one loop's share of the sockets, and who gets one next. Only for src/http.
 *
 * A slot is the right to one connection in a lane. After a transfer it remembers whom that
 * connection leads to, so the next request there goes to the lane that can reuse it. */
#pragma once

#include "http/lane.h"

typedef struct wsn_pool wsn_pool;
typedef struct wsn_slot wsn_slot;

/* All requests that could share a connection. */
typedef struct wsn_site wsn_site;

/* Each has its own queue. */
typedef enum {
    WSN_STANDING_PROVEN, /* the last attempt was answered */
    WSN_STANDING_UNTRIED,
    WSN_STANDING_FAILING, /* quickly, so a try costs little */
    WSN_STANDING_HANGING,
    WSN_STANDINGS,
} wsn_standing;

/* One request's claim on the pool. */
typedef struct {
    CURL *easy;
    wsn_site *site;
    wsn_standing standing;
    bool is_long_poll;

    /* The pool's own. */
    GList link;
    GQueue *queue; /* that it is in, or NULL */
    wsn_slot *slot;
    int64_t started_ms;
} wsn_claim;

/* What `done` gets for a slow transfer whose socket others were waiting for. */
#define WSN_GAVE_WAY CURLE_NO_CONNECTION_AVAILABLE

wsn_pool *wsn_pool_new(wsn_loop *loop, size_t max_sockets, size_t max_retry_sockets,
                       wsn_lane_done_fn done);
void wsn_pool_free(wsn_pool *pool);

wsn_site *wsn_pool_site_ref(wsn_pool *pool, const char *key);
void wsn_pool_site_unref(wsn_pool *pool, wsn_site *site);

/* Starts the transfer, now or when its turn comes. */
void wsn_pool_claim(wsn_pool *pool, wsn_claim *claim);

/* Ends a claim, at whatever stage. `is_connected`: its connection is probably still open. */
void wsn_pool_release(wsn_pool *pool, wsn_claim *claim, bool is_connected);
