/* queue.h: a resource that this node has claimed, on its dispatcher's loop.
 *
 * queue.c decides what happens next, delivery.c makes an attempt and acts on the answer, quota.c
 * watches the backlog's size, and tenure.c ends the resource when its time is up. */
#pragma once

#include "engine/dispatcher.h"

/* Exists only while there is traffic, so that an idle subscription stays small. */
typedef struct {
    wsn_binding *binding;
    void *channel;
    bool is_stale, was_used;
    wsn_timer *idle_timer;
    GPtrArray *flight; /* the messages being sent, which the backlog's window holds */
} wsn_line;

/* Times are on the steady clock. */
typedef struct {
    wsn_dispatcher *dispatcher;
    wsn_resource *resource;
    wsn_backlog backlog;
    wsn_line *line;

    unsigned references; /* the dispatcher's, and one for each store operation under way */
    bool is_closed, is_recalled, is_burying, is_waiting;
    wsn_timer *wait_timer;

    /* delivery.c */
    unsigned outage_attempts, first_attempts, rejections_in_a_row;
    wsn_position singly_through; /* a batch was rejected: these go one by one */
    int64_t failing_since_wall_ms;

    /* quota.c */
    bool is_warned, is_measuring, is_marking;
    wsn_timer *mark_timer;
    int64_t unlogged_drops, next_drop_log_ms;

    /* tenure.c */
    int64_t lease_ends_ms;   /* 0 for never */
    int64_t unused_since_ms; /* failing, paused or unread; 0 if not */
    int64_t claimed_ms;
    bool is_ending;
    wsn_timer *tenure_timer;
} wsn_queue;

wsn_queue *wsn_queue_new(wsn_dispatcher *dispatcher, const wsn_resource *resource,
                         const wsn_queue_state *state);

/* For the dispatcher's table. It abandons a send in flight. */
void wsn_queue_close(wsn_queue *queue);

/* Takes account of the dispatcher's profile and state. */
void wsn_queue_refresh(wsn_queue *queue);
void wsn_queue_update(wsn_queue *queue, const wsn_resource *resource);
void wsn_queue_recall(wsn_queue *queue);
void wsn_queue_adopt(wsn_queue *queue, wsn_entry entry);

/* Does whatever can be done now. It may close the queue, so it comes last. */
void wsn_queue_pump(wsn_queue *queue);

/* Sends nothing for `delay_ms`. */
void wsn_queue_wait(wsn_queue *queue, int64_t delay_ms);

typedef enum {
    WSN_WAS_REJECTED,
    WSN_WAS_UNDELIVERABLE,
    WSN_WAS_WITHDRAWN, /* by an operator, or the rules */
} wsn_burial_cause;

/* Makes the first message a dead letter. */
void wsn_queue_bury_first(wsn_queue *queue, wsn_burial_cause cause, const char *reason);

/* For a store operation: `then` runs on the loop, unless the queue has closed. The result is
 * borrowed, and then freed with `free_result`. */
typedef void (*wsn_queue_then_fn)(wsn_queue *queue, const wsn_error *err, void *result, void *data);
wsn_done wsn_queue_then(wsn_queue *queue, wsn_queue_then_fn then, GDestroyNotify free_result,
                        void *adopted_data);

const wsn_realm_settings *wsn_queue_settings(const wsn_queue *queue);
void wsn_queue_notice(const wsn_queue *queue, wsn_event event);

/* How long to wait when the store has failed. */
enum {
    WSN_STORE_RETRY_MS = 1000
};

/* delivery.c */
void wsn_delivery_resume(wsn_queue *queue, const wsn_queue_state *state);
size_t wsn_delivery_batch_limit(const wsn_queue *queue);
size_t wsn_delivery_in_flight(const wsn_queue *queue);
void wsn_delivery_note_buried(wsn_queue *queue, wsn_burial_cause cause); /* before it is popped */
void wsn_delivery_send(wsn_queue *queue);
void wsn_delivery_hang_up(wsn_queue *queue);

/* quota.c: true if the oldest messages must go, and have yet to be read. */
bool wsn_quota_enforce(wsn_queue *queue);

/* tenure.c */
void wsn_tenure_begin(wsn_queue *queue, const wsn_queue_state *state);
void wsn_tenure_update(wsn_queue *queue, const wsn_resource *before);
void wsn_tenure_note_use(wsn_queue *queue);
void wsn_tenure_schedule(wsn_queue *queue);
void wsn_tenure_follow_clock(wsn_queue *queue);
bool wsn_tenure_is_over(const wsn_queue *queue);
void wsn_tenure_end(wsn_queue *queue, const char *why);

/* forward.c: the binding of subscriptions that feed a local pull point. */
void *wsn_forward_open(wsn_queue *queue, wsn_binding **binding);
