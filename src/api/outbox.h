/* outbox.h: a host's asynchronous publishes, from the call to the completion. It bounds how much
 * is in flight, and runs the completions on a worker in the order of the calls. */
#pragma once

#include "base/done.h"
#include "base/log.h"
#include "base/workers.h"

typedef struct wsn_outbox wsn_outbox;

/* Failures that no completion hears of go to `log`. */
wsn_outbox *wsn_outbox_new(wsn_workers *workers, const wsn_log *log);

/* Waits until every completion has returned, and frees. Accepts NULL. */
void wsn_outbox_free(wsn_outbox *outbox);

/* Waits for room. Returns what the publish must end with, and in `*id` a place for its id. */
wsn_done wsn_outbox_add(wsn_outbox *outbox, size_t bytes, wsn_published_fn done, void *context,
                        wsn_id **id);
