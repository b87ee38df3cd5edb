/* order.h: the subscriptions that a registration calls for at its producer. */
#pragma once

#include "engine/realm.h"

/* Of a standing registration's attributes: whom it subscribes for, if not for this broker. */
#define WSN_ATTRIBUTE_CONSUMER "consumerReference"

typedef struct {
    GPtrArray *topics; /* wsn_pattern: those of the registration that it covers */
    GArray *filters;   /* wsn_filter */
    char *consumer;    /* NULL if that is this broker, and it has no address */
    bool is_for_us;
    char *terms; /* changes with anything that Subscribe says, and reveals none of it */
} wsn_order;

/* A GPtrArray of wsn_order, which frees them. Topic filters in one Subscribe intersect (BN-17) and
 * few producers know unions, so each topic gets its own; but those that overlap share one, or
 * their messages would come twice. */
GPtrArray *wsn_orders_new(wsn_realm *realm, const wsn_resource *registration);

bool wsn_orders_equal(const GPtrArray *a, const GPtrArray *b);
