/* observer.h: what happens in a realm, for metrics, the broker's own events and upstream. */
#pragma once

#include "engine/resource.h"

typedef struct wsn_realm wsn_realm;

typedef enum {
    /* The catalogue, on every node and also while loading, on the store's thread. */
    WSN_EVENT_CREATED,
    WSN_EVENT_CHANGED,
    WSN_EVENT_ENDED,   /* `detail` says why */
    WSN_EVENT_RECORD,  /* a record of another module's kind; its `body` is NULL if removed */
    WSN_EVENT_CLAIMED, /* this node now serves `resource`, or `record` (only its key is set) */
    WSN_EVENT_RECALLED,

    /* The work of this node. */
    WSN_EVENT_PUBLISHED, /* `count` recipients; 0 if it matched nobody */
    WSN_EVENT_REFUSED,   /* `count` messages of a publish that failed */
    WSN_EVENT_LOOPED,    /* a message had been here before, or had made too many hops */
    WSN_EVENT_DELIVERED, /* `count` messages, of which `message` is the first */
    WSN_EVENT_ATTEMPT_FAILED,
    WSN_EVENT_FAILING, /* an outage begins */
    WSN_EVENT_RECOVERED,
    WSN_EVENT_DEAD_LETTER,   /* `count` of them; `message` is set if it is one */
    WSN_EVENT_DROPPED,       /* `count` messages, by drop-oldest */
    WSN_EVENT_QUOTA_WARNING, /* a backlog passed 80% */
    WSN_EVENT_QUOTA_REACHED,
    WSN_EVENT_EXPIRED,       /* a lease ran out, or a resource was abandoned; `detail` says which */
    WSN_EVENT_TOPIC_EVICTED, /* `detail` is its key */
    WSN_EVENT_KINDS,
} wsn_event_kind;

/* Borrowed. Fields that do not apply are zero. */
typedef struct {
    wsn_event_kind kind;
    wsn_realm *realm;
    const wsn_resource *resource;
    const wsn_record *record;
    const wsn_message *message;
    const char *detail;
    int64_t count;
    bool is_news; /* of the catalogue: this node made the change just now */
} wsn_event;

/* Called on any thread with no lock held. It must not block, but may start realm operations. */
typedef struct {
    void (*notice)(void *context, const wsn_event *event);
    void *context;
} wsn_observer;
