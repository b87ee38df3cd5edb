/* keeper.h: holds one subscription at another producer. It retries until the producer answers,
 * renews in time, pauses, and subscribes again when the producer has forgotten.
 * A keeper belongs to one loop; its hooks run there, never from inside a call to it. */
#pragma once

#include "soap/call.h"

typedef struct wsn_keeper wsn_keeper;

typedef struct {
    int64_t lease_ms;                   /* upstream.lease, 1h: what to ask for */
    int64_t check_ms;                   /* upstream.check, 60s: the longest time between renewals */
    int64_t retry_min_ms, retry_max_ms; /* delivery.retry_min, delivery.retry_max */
} wsn_keeper_timing;

/* `held`, `save` and `trouble` may be NULL. Only `ended` may free the keeper. */
typedef struct {
    /* Makes the subscription, as wsn_call_subscribe() does, and answers to `done`. */
    void (*subscribe)(void *context, int64_t lease_ms, wsn_answer_fn done, void *done_context);

    /* A subscription has been made or confirmed; or, if NULL, is gone. */
    void (*held)(void *context, const wsn_reference *subscription);

    /* What a later keeper needs to carry on; NULL if nothing. */
    void (*save)(void *context, const char *notes);

    /* An attempt failed, and will be repeated; or, if `err` is NULL, they work again. */
    void (*trouble)(void *context, const wsn_error *err);

    /* Answers wsn_keeper_end() or wsn_keeper_halt(). `err` is set if unsubscribing failed. */
    void (*ended)(void *context, const wsn_error *err);
} wsn_keeper_hooks;

typedef struct {
    wsn_loop *loop;
    wsn_caller *caller; /* borrowed; free it just before the keeper, so that no answer is late */
    wsn_keeper_timing timing;
    const char *producer; /* its address */

    /* Any text that changes with what `subscribe` asks for. A subscription in `notes` (an
     * earlier `save`, or NULL) is kept if that was made on the same terms, and ended otherwise. */
    const char *terms;
    const char *notes;

    bool pauses; /* when not wanted, it tries pausing before it unsubscribes */
    bool roams;  /* `subscribe` may find another producer, so it does not wait for a silent one */

    /* A subscription that cannot be renewed is ended before the next is made, and not after. */
    bool has_few_slots;

    const wsn_keeper_hooks *hooks; /* borrowed */
    void *context;
} wsn_keeper_options;

/* It does nothing before the first wsn_keeper_want() or wsn_keeper_end(). */
wsn_keeper *wsn_keeper_new(const wsn_keeper_options *options);

/* Leaves the subscription as it is. Accepts NULL. */
void wsn_keeper_free(wsn_keeper *keeper);

void wsn_keeper_want(wsn_keeper *keeper, bool wanted);

/* Renews now, unless it is failing already: something suggests that the producer has forgotten. */
void wsn_keeper_check(wsn_keeper *keeper);

/* The producer has said, in reply to another call, that this much of the lease is left. */
void wsn_keeper_extend(wsn_keeper *keeper, int64_t lease_ms);

/* Replaces the subscription, which no longer works. */
void wsn_keeper_lost(wsn_keeper *keeper);

/* Unsubscribes, trying a few times, then calls `ended`. */
void wsn_keeper_end(wsn_keeper *keeper);

/* Starts no more calls, except to end, and calls `ended` once none is in flight. */
void wsn_keeper_halt(wsn_keeper *keeper);
