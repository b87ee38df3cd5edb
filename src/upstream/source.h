/* source.h: serves one registration, by keeping its subscriptions at the producer. For one loop. */
#pragma once

#include "upstream/upstream.h"

typedef struct wsn_source wsn_source;

typedef enum {
    WSN_SOURCE_SERVE,
    WSN_SOURCE_LEAVE, /* stop, and leave the subscriptions to another node or the next run */
    WSN_SOURCE_END,   /* unsubscribe */
} wsn_source_goal;

/* Borrows `parts`. `on_finished` runs when it has left or ended, and is to free it. */
wsn_source *wsn_source_new(const wsn_upstream_parts *parts, wsn_loop *loop, wsn_realm *realm,
                           const wsn_resource *registration,
                           void (*on_finished)(void *context, const wsn_id *id), void *context);
void wsn_source_free(wsn_source *source);

/* It calls nobody before this. */
void wsn_source_start(wsn_source *source);

void wsn_source_aim(wsn_source *source, wsn_source_goal goal);
void wsn_source_update(wsn_source *source, const wsn_resource *registration);
void wsn_source_reload(wsn_source *source);

/* A subscription of some realm was made, has changed, or has ended. */
void wsn_source_notice(wsn_source *source, const wsn_realm *realm, const wsn_resource *subscription,
                       bool has_ended);
