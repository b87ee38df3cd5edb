/* binding.h: a way out to consumers, chosen by the scheme of their address. The engine does the
 * ordering, retrying and dead letters; a binding makes one attempt and judges the answer. */
#pragma once

#include "engine/resource.h"

typedef enum {
    WSN_DELIVERED,
    WSN_RETRY,    /* an outage: the same messages will be sent again */
    WSN_REJECTED, /* the consumer will never take this */
    WSN_NOT_NOW,  /* no attempt was made, so it is no outage: offer it again shortly */
} wsn_verdict;

typedef struct {
    wsn_verdict verdict;
    const char *detail;     /* unless delivered: the cause, or the consumer's answer */
    int64_t retry_after_ms; /* if the consumer asked for a pause */

    /* If not 0: this many at the front were delivered, and the verdict is for the rest, which
     * with WSN_DELIVERED is sent again at once. */
    size_t delivered_count;
} wsn_outcome;

typedef void (*wsn_sent_fn)(void *context, const wsn_outcome *outcome);

/* Borrowed for the call to `open`. */
typedef struct {
    const wsn_resource *subscription;
    const char *url;         /* the subscription's own address, fit for a third party */
    const char *realm;       /* its name */
    const wsn_id *broker_id; /* to add to each message's hops */
} wsn_channel_spec;

/* The messages stay valid until `done` is called or the channel is closed. */
typedef struct {
    wsn_message *const *messages;
    size_t count;
    bool is_retry; /* the last attempt at this consumer failed, so it gets fewer resources */
} wsn_batch;

typedef struct wsn_binding wsn_binding;

typedef struct {
    /* On any thread, without blocking: whether this subscription's owner may have it delivered
     * to, as far as can be told beforehand. Fails as WSN_ADDRESS_REFUSED. May be NULL. */
    wsn_status (*accept)(wsn_binding *binding, const wsn_resource *subscription, wsn_error *err);

    /* Prepares for one subscription's deliveries, and returns the channel. This and the calls
     * below come on `loop`. The engine closes a channel that is idle or out of date. */
    void *(*open)(wsn_binding *binding, wsn_loop *loop, const wsn_channel_spec *spec);

    /* Starts sending `batch` and returns at once. Calls `done` exactly once, on the loop, and
     * never from inside this call. One send at a time; `done` may start the next, or close. */
    void (*send)(void *channel, const wsn_batch *batch, wsn_sent_fn done, void *context);

    /* Abandons a send in flight without calling its `done`, and frees. */
    void (*close)(void *channel);

    /* Whether a batch may hold more than one message. */
    bool takes_batches;
} wsn_binding_ops;

/* The first member of each binding. */
struct wsn_binding {
    const wsn_binding_ops *ops;
};

/* A broker's bindings by scheme. Any thread may call. It does not own the bindings. */
typedef struct wsn_bindings wsn_bindings;

wsn_bindings *wsn_bindings_new(void);
void wsn_bindings_free(wsn_bindings *bindings);

/* False if the scheme is taken. */
bool wsn_bindings_add(wsn_bindings *bindings, const char *scheme, wsn_binding *binding);

/* Fails as WSN_ADDRESS_REFUSED, naming the schemes that there are. */
wsn_status wsn_bindings_find(wsn_bindings *bindings, const char *address, wsn_binding **out,
                             wsn_error *err);
