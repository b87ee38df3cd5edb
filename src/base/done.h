/* done.h: how an asynchronous operation reports back, exactly once. */
#pragma once

#include "base/lock.h"
#include "base/loop.h"

/* On success `err` is NULL and the callback owns `result`, whose type the operation states.
 * On failure `result` is NULL. */
typedef void (*wsn_done_fn)(void *context, const wsn_error *err, void *result);

/* With a `loop`, `fn` runs there, and never from inside the call that started the operation.
 * Without one it runs wherever the operation ends, perhaps inside that call, and must not block.
 * `fn` may be NULL if the operation has no result. */
typedef struct {
    wsn_loop *loop;
    wsn_done_fn fn;
    void *context;
} wsn_done;

#define WSN_IGNORE ((wsn_done){ 0 })

void wsn_done_succeed(wsn_done done, void *result);
void wsn_done_fail(wsn_done done, const wsn_error *err);
void wsn_done_failf(wsn_done done, wsn_reason reason, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Succeeds or fails, as `err` says: for passing on another operation's outcome. */
void wsn_done_finish(wsn_done done, const wsn_error *err, void *result);

/* Makes an asynchronous operation blocking, on a thread that is neither a loop nor a store's:
 *     wsn_waiter waiter;
 *     wsn_store_get_current(store, topic, wsn_waiter_done(&waiter));
 *     WSN_TRY(wsn_wait(&waiter, &message, err)); */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t finished;
    bool is_finished, failed;
    wsn_error err;
    void *result;
} wsn_waiter;

wsn_done wsn_waiter_done(wsn_waiter *waiter);

/* `result` is the address of a pointer, or NULL if the operation has no result. */
wsn_status wsn_wait(wsn_waiter *waiter, void *result, wsn_error *err);
