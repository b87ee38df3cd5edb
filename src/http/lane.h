/* lane.h: one libcurl multi handle, driven by a loop. Only for src/http.
 *
 * libcurl's cost for each transfer grows with the connections of its multi handle, so a loop has
 * many lanes with few connections each. */
#pragma once

#include <curl/curl.h>

#include "base/loop.h"

enum {
    WSN_LANE_WIDTH = 32, /* connections, idle ones included */
};

typedef struct wsn_lane wsn_lane;

/* `easy` has left the lane. */
typedef void (*wsn_lane_done_fn)(CURL *easy, CURLcode result);

/* NULL if the process is out of descriptors. */
wsn_lane *wsn_lane_new(wsn_loop *loop, wsn_lane_done_fn done);

/* Closes its connections. It must have no transfers. */
void wsn_lane_free(wsn_lane *lane);

void wsn_lane_add(wsn_lane *lane, CURL *easy);
void wsn_lane_remove(wsn_lane *lane, CURL *easy);
