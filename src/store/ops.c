/* Operations on their way to the store's thread, and back. */
#include <sys/eventfd.h>

#include "store/core.h"

void *wsn_op_new(const wsn_op_type *type, size_t size, wsn_done done)
{
    wsn_op *op = g_malloc0(size);
    op->type = type;
    op->done = done;
    return op;
}

/* The wake-up is sent under the lock: once that is released, the store may be closed. */
static void wake_locked(wsn_store *store)
{
    store->inbox.rest = WSN_AWAKE;
    eventfd_write(store->wake_fd, 1);
}

void wsn_op_submit(wsn_store *store, void *operation)
{
    wsn_op *op = operation;
    WSN_LOCK(&store->lock);
    op->notes_before = store->inbox.notes->len;
    *store->inbox.last = op;
    store->inbox.last = &op->next;
    store->inbox.write_count += op->type->writes;
    if (store->inbox.rest != WSN_AWAKE)
        wake_locked(store);
}

void wsn_note_submit(wsn_store *store, wsn_note note)
{
    WSN_LOCK(&store->lock);
    g_array_append_val(store->inbox.notes, note);
    if (store->inbox.rest == WSN_ASLEEP)
        wake_locked(store);
}

void wsn_op_fail(wsn_op *op, const wsn_error *err)
{
    if (op->result)
        op->type->free_result(g_steal_pointer(&op->result));
    g_free(op->error);
    op->error = g_memdup2(err, sizeof *err);
}

void wsn_op_complete(wsn_store *store, wsn_op *op)
{
    if (!op->error && op->type->tell)
        op->type->tell(store, op);
    if (op->result && !op->done.fn)
        op->type->free_result(g_steal_pointer(&op->result));
    if (op->type->clear)
        op->type->clear(op);
    wsn_done_finish(op->done, op->error, op->result);
    g_free(op->error);
    g_free(op);
}

typedef struct {
    wsn_op op;
    wsn_call_fn run;
    void *context;
} call_op;

static wsn_status run_call(wsn_store *store, wsn_op *op, wsn_error *err)
{
    call_op *call = (call_op *)op;
    return call->run(store, call->context, err);
}

wsn_status wsn_store_call(wsn_store *store, bool writes, wsn_call_fn run, void *context,
                          wsn_error *err)
{
    static const wsn_op_type READS = { .run = run_call };
    static const wsn_op_type WRITES = { .writes = true, .run = run_call };
    wsn_waiter waiter;
    call_op *call = wsn_op_new(writes ? &WRITES : &READS, sizeof *call, wsn_waiter_done(&waiter));
    call->run = run;
    call->context = context;
    wsn_op_submit(store, call);
    return wsn_wait(&waiter, NULL, err);
}

wsn_status wsn_progress_report(wsn_progress progress, int64_t done, int64_t total, wsn_error *err)
{
    if (!progress.report || progress.report(progress.context, done, MAX(total, done)))
        return WSN_OK;
    return wsn_fail(err, WSN_STOPPING, "the job was aborted");
}
