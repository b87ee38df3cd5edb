/* search.h: asks the links who is there. For one loop. All that it finds is strangers' text. */
#pragma once

#include "discovery/datagram.h"
#include "discovery/links.h"

typedef struct wsn_search wsn_search;

typedef struct {
    const char *const *groups; /* brokers must be in one of these; NULL for all brokers */
    bool finds_devices;        /* of ONVIF, too */
    const wsn_ip *host;        /* ask only this one, by unicast; or NULL */
    int64_t duration_ms;       /* services take up to half a second to answer */
} wsn_search_options;

/* A service that answers on several links has one of these for each sender. */
typedef struct {
    wsn_service *service;
    wsn_ip sender;
    bool is_broker;
} wsn_sighting;

/* `sightings` are in the order of arrival, and last until the search is freed, which this may do.
 */
typedef void (*wsn_searched_fn)(void *context, const GPtrArray *sightings);

/* Unless it fails, `done` runs once, later. */
wsn_status wsn_search_start(wsn_loop *loop, const wsn_search_options *options, wsn_searched_fn done,
                            void *context, wsn_search **out, wsn_error *err);
void wsn_search_free(wsn_search *search); /* accepts NULL */
