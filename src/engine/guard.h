/* guard.h: the engine's questions about who may do what. */
#pragma once

#include "base/principal.h"
#include "topic/pattern.h"

typedef enum {
    WSN_MAY_PUBLISH,
    WSN_MAY_SUBSCRIBE,
    WSN_MAY_MANAGE,
} wsn_right;

/* Asked on any thread, for every message and recipient, so the answers must be quick. They follow
 * the rules of the moment. The engine never asks about WSN_TRUST_OPERATOR. */
typedef struct {
    /* A NULL `topic` asks about every topic: it is what a message without a topic needs, and with
     * WSN_MAY_MANAGE it makes an operator. */
    bool (*allows)(void *context, const wsn_principal *who, wsn_right right, const char *realm,
                   const wsn_topic_set *set, const wsn_topic *topic);

    /* Whether the right covers any topic that `pattern` could select; any at all if NULL. */
    bool (*allows_some)(void *context, const wsn_principal *who, wsn_right right, const char *realm,
                        const wsn_pattern *pattern);

    void *context;
} wsn_guard;
