/* request.h: what the client and its requests share. Only for src/http. */
#pragma once

#include "http/client.h"
#include "http/pool.h"

typedef struct {
    const wsn_http_client *client;
    wsn_loop *loop;
    wsn_pool *pool;
} wsn_client_share;

struct wsn_http_client {
    const wsn_address_policy *policy;
    char *ca, *certificate, *key;
    int64_t timeout_ms;
    size_t max_sockets, max_retry_sockets; /* for each loop */
    wsn_client_share *shares;              /* by the loop's index */
    size_t share_count;
};

/* Sets what holds for every send to `destination`. Returns a key that is equal for destinations
 * that can share a connection, which the caller frees. */
char *wsn_http_client_configure(const wsn_http_client *client, CURL *easy,
                                const wsn_http_destination *destination);

/* The pools' wsn_lane_done_fn. */
void wsn_http_request_finish(CURL *easy, CURLcode result);
