/* order.h: the subscriptions that a registration calls for at its producer. */
#pragma once

#include "engine/realm.h"

/* Of a standing registration's attributes: whom it subscribes for, if not for this broker. */
#define WSN_ATTRIBUTE_CONSUMER "consumerReference"

/* Of a standing registration's attributes, if its producer is a camera: `pull` or `push`. */
#define WSN_ATTRIBUTE_COLLECT "collect"

typedef enum {
    WSN_FROM_PRODUCER,
    WSN_FROM_FOUND_BROKER,
    WSN_FROM_PUSHING_CAMERA,
    WSN_FROM_PULLED_CAMERA,
} wsn_supply;

typedef struct {
    wsn_supply supply;
    GPtrArray *topics; /* wsn_pattern: those of the registration that it covers */
    GArray *filters;   /* wsn_filter */
    char *consumer;    /* NULL if that is this broker, and it pulls or has no address */
    bool is_for_us;
    char *terms; /* changes with anything that Subscribe says, and reveals none of it */
} wsn_order;

/* A GPtrArray of wsn_order, which frees them. Topic filters in one Subscribe intersect (BN-17) and
 * few producers know unions, so each topic gets its own; but those that overlap share one, or
 * their messages would come twice. */
GPtrArray *wsn_orders_new(wsn_realm *realm, const wsn_resource *registration);

bool wsn_orders_equal(const GPtrArray *a, const GPtrArray *b);
