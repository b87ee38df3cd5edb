/* collector.h: a way of getting a producer's messages. The keeper does the rest: retries, leases
 * and pauses. Everything is on one loop. */
#pragma once

#include "base/log.h"
#include "upstream/keeper.h"
#include "upstream/order.h"
#include "upstream/upstream.h"

/* One subscription at a producer. */
typedef struct {
    wsn_realm *realm;
    wsn_loop *loop;
    const wsn_log *log;
    const wsn_resource *registration;
    const wsn_order *order;
    wsn_caller *caller;
    wsn_keeper *keeper;
    wsn_keeper_timing timing;
    const wsn_upstream_parts *parts;
    void *state; /* the collector's own */
} wsn_line;

/* `subscribe` and `held` are as in wsn_keeper_hooks. All but `subscribe` may be NULL. */
typedef struct {
    void (*subscribe)(wsn_line *line, int64_t lease_ms, wsn_answer_fn done, void *context);
    void (*held)(wsn_line *line, const wsn_reference *subscription);

    /* The keeper has ended: takes no more messages, and tells whether those in hand are safe.
     * If not, it halts the keeper again once they are. */
    bool (*finish)(wsn_line *line);

    /* Frees `state`. The line's calls have been abandoned. */
    void (*close)(wsn_line *line);
} wsn_collector;

/* Subscribe, and let the producer send Notify. */
extern const wsn_collector wsn_push_collector;
void wsn_push_subscribe_at(const wsn_line *line, const wsn_reference *producer, int64_t lease_ms,
                           wsn_answer_fn done, void *context);

/* The same at a broker that the finder names. */
extern const wsn_collector wsn_found_collector;

/* Find an ONVIF device's event service, and then do the same or pull. */
extern const wsn_collector wsn_camera_collector;
