/* beacon.h: makes a broker known on its links, as a target service of WS-Discovery 1.1. */
#pragma once

#include "base/log.h"
#include "discovery/links.h"

typedef struct wsn_beacon wsn_beacon;

/* Strings are copied. */
typedef struct {
    wsn_loop *loop;
    wsn_id id;
    const char *const *groups; /* or NULL */

    const char *url; /* of the broker's endpoint */

    /* Where it listens, unless `url` is a public one that holds on every link. If that is every
     * address, each link is told `url` with our addresses there as its host. */
    const wsn_ip *bound;

    wsn_log log;
} wsn_beacon_options;

/* The id that `folder` keeps, made at the first call; a new one if `folder` is NULL. */
wsn_status wsn_beacon_id(const char *folder, wsn_id *out, wsn_error *err);

/* Neither is for a loop's thread. Closing says Bye, and accepts NULL. */
wsn_status wsn_beacon_open(const wsn_beacon_options *options, wsn_beacon **out, wsn_error *err);
void wsn_beacon_close(wsn_beacon *beacon);
