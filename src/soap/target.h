/* target.h: which resource a request is about. */
#pragma once

#include "engine/resource.h"

typedef enum {
    WSN_AT_BROKER,
    WSN_AT_RESOURCE,
    WSN_AT_SECRET, /* the address that a registration publishes to */
} wsn_target_place;

typedef struct {
    wsn_target_place place;
    wsn_resource_kind kind; /* at a resource */
    wsn_id id;              /* all zeros if the request's text is no id of ours */
} wsn_target;

/* Reads FOLDER/ID at the start of `text`. Anything else is the broker. */
wsn_target wsn_target_from_path(const char *text);

/* The same, from the last two segments of a URL. */
wsn_target wsn_target_from_url(const char *url);

/* From the text of a Petals SubscriptionId. */
wsn_target wsn_target_from_id(const char *text);

/* Adds what one more part of a request says. The earlier part wins, but two resources of one kind
 * fail as WSN_BAD_REQUEST. */
wsn_status wsn_target_merge(wsn_target *target, wsn_target other, wsn_error *err);
