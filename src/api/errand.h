/* errand.h: takes a batch of messages from a loop to a worker, offers them to the host's code one
 * by one, and brings the outcome back. */
#pragma once

#include "base/lock.h"
#include "base/workers.h"
#include "engine/binding.h"

/* Runs on the worker, and may block. It describes WSN_RETRY and WSN_REJECTED in `err`. */
typedef wsn_verdict (*wsn_offer_fn)(void *context, const char *key, const wsn_delivery *delivery,
                                    wsn_error *err);

/* All must last until the workers are freed. */
typedef struct {
    wsn_workers *workers;
    wsn_offer_fn offer;
    void *context;
} wsn_taker;

typedef struct wsn_errand wsn_errand;

/* For `loop`, where `done` runs once, later; the errand is gone after that. It copies `key` and
 * references the messages. */
wsn_errand *wsn_errand_start(const wsn_taker *taker, wsn_loop *loop, const char *key,
                             wsn_message *const *messages, size_t count, wsn_sent_fn done,
                             void *context);

/* For its loop: no further message is offered, and `done` does not run. Accepts NULL. */
void wsn_errand_cancel(wsn_errand *errand);
