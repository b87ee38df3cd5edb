/* receivers.h: the gate through which every message passes into the host's code, so that pause,
 * unsubscribe and close mean the same for each form of broker. Any thread may call. */
#pragma once

#include "api/errand.h"

typedef struct wsn_receivers wsn_receivers;

struct wsn_subscription {
    wsn_broker *broker;
    char *key;                      /* by which errands find it */
    char *name;                     /* or NULL */
    wsn_subscribe_options handlers; /* only the predicate, the callback and their context */
    GDestroyNotify free_context;    /* or NULL */

    wsn_id id;  /* in an embedded broker */
    void *link; /* to a remote one */

    /* The gate's own. */
    bool is_open, is_paused, is_running, is_released;
    pthread_t runner;
};

wsn_receivers *wsn_receivers_new(void);
void wsn_receivers_free(wsn_receivers *receivers);

/* Adopts `subscription`, unless it fails because the name is in use. */
wsn_status wsn_receivers_add(wsn_receivers *receivers, wsn_subscription *subscription,
                             wsn_error *err);

/* Messages for it wait at the gate from wsn_receivers_add() until this or the next call. */
void wsn_receivers_open(wsn_receivers *receivers, wsn_subscription *subscription);

/* Lets no more messages through, and waits for a running callback unless that is the caller. */
void wsn_receivers_remove(wsn_receivers *receivers, wsn_subscription *subscription);

/* Frees one that was removed or never added; if its own callback asks, once that returns. */
void wsn_receivers_release(wsn_receivers *receivers, wsn_subscription *subscription);

/* Any one subscription, or NULL. */
wsn_subscription *wsn_receivers_any(wsn_receivers *receivers);

void wsn_receivers_set_paused(wsn_receivers *receivers, wsn_subscription *subscription,
                              bool paused);

/* Lets nothing more through, and waits for all that is running. */
void wsn_receivers_shut(wsn_receivers *receivers);

/* A wsn_offer_fn, whose context is the receivers, to the subscription with that key. */
wsn_verdict wsn_receivers_offer(void *receivers, const char *key, const wsn_delivery *delivery,
                                wsn_error *err);

/* Around other calls into the host. False, with no need to leave, once the gate is shut. */
bool wsn_receivers_enter(wsn_receivers *receivers);
void wsn_receivers_leave(wsn_receivers *receivers);
