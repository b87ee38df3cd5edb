/* listing.h: a wsnd:Registration, read for the host. */
#pragma once

#include "topic/pattern.h"

/* Captures a prefix in a topic expression. */
#define WSN_PREFIX_REGEX "([\\w.-]++):(?!:)"

typedef struct {
    wsn_publisher publisher; /* it points into the rest */
    char *id, *name, *address;
    char **topics, **attributes;
    GPtrArray *patterns; /* wsn_pattern, for each of `topics` */
} wsn_listing;

wsn_status wsn_listing_parse(const char *xml, wsn_listing **out, wsn_error *err);
void wsn_listing_free(wsn_listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_listing, wsn_listing_free)

/* As the broker judges a search. `attributes` are name, value, ..., NULL. Any may be NULL. */
bool wsn_listing_matches(const wsn_listing *listing, const char *id, const wsn_pattern *topic,
                         char **attributes);
