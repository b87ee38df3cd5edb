/* The store's thread. Each round takes the operations that have gathered, runs them and a slice of
 * the chores in one transaction, commits, and only then tells the feed and the callers. */
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "store/core.h"

enum {
    /* Cursors join a commit that happens anyway after the first of these, and cause one after the
     * second. A nap is short enough for them to be saved within 100 ms all the same. */
    SAVE_EARLY_MS = 25,
    SAVE_LATE_MS = 40,
    NAP_MS = 40,
    NAPS_BEFORE_SLEEP = 25,

    OPS_BUDGET_US = 20000, /* then the remaining operations wait for the next round */
    BUSY_CHORES_BUDGET_US = 300,
    IDLE_CHORES_BUDGET_US = 2000,

    CROWD = 3, /* writes in one group */
    GATHER_STEP_US = 200,
    GATHER_US = 1200, /* from the start of the group before */
};

typedef struct {
    wsn_store *store;
    wsn_op *ops; /* taken from the inbox */
    GArray *notes;
    size_t notes_applied;
    bool is_closing;
    unsigned naps;
    size_t write_count; /* of the last group, and when it was taken */
    int64_t taken_us;
} worker;

typedef struct {
    bool writes, saves_cursors;
    wsn_op *end; /* the first operation that is not in it */
} round_plan;

static void apply_notes(worker *w, size_t count)
{
    for (; w->notes_applied < count; w->notes_applied++)
        wsn_note_apply(w->store, &g_array_index(w->notes, wsn_note, w->notes_applied));
}

static void take_inbox(worker *w)
{
    wsn_store *store = w->store;
    GArray *spent = g_array_set_size(w->notes, 0);
    w->notes_applied = 0;

    WSN_LOCK(&store->lock);
    w->ops = g_steal_pointer(&store->inbox.first);
    w->write_count = store->inbox.write_count;
    w->taken_us = g_get_monotonic_time();
    store->inbox.write_count = 0;
    store->inbox.last = &store->inbox.first;
    w->notes = store->inbox.notes;
    store->inbox.notes = spent;
    store->inbox.rest = WSN_AWAKE;
    w->is_closing = store->inbox.is_closing;
    if (memcmp(&store->limits, &store->inbox.limits, sizeof store->limits) != 0) {
        store->limits = store->inbox.limits;
        store->tick_ms = 0;
        store->unmeasured_bytes = INT64_MAX / 2;
    }
}

static size_t count_waiting_writes(wsn_store *store)
{
    WSN_LOCK(&store->lock);
    return store->inbox.write_count;
}

/* A commit costs as much CPU as ten messages, and a fast disk would let a busy broker make one for
 * every few. So after a crowded group the next one gathers while it grows. If it is just as large
 * as the last, it is likely the same callers again, who are all waiting now. */
static void gather(worker *w)
{
    if (w->write_count < CROWD || !(w->store->path || w->store->sharing))
        return;
    for (size_t seen = SIZE_MAX, count; g_get_monotonic_time() < w->taken_us + GATHER_US;
         seen = count) {
        count = count_waiting_writes(w->store);
        if (count == seen || count == w->write_count)
            return;
        g_usleep(GATHER_STEP_US);
    }
}

static wsn_status load(wsn_store *store, bool is_first, wsn_error *err)
{
    store->sharing_ops->load(store, is_first);
    wsn_claims_settle(store);
    wsn_disk_measure(store);
    WSN_TRY(wsn_db_finish(store->db, err));
    store->is_loaded = true;
    return WSN_OK;
}

static void run_op(wsn_store *store, wsn_op *op, bool may_write)
{
    wsn_error err;
    if (op->error || op->is_settled || !op->type->run)
        return;
    if (op->type->writes && !may_write)
        wsn_op_fail(op, &store->failure);
    else if (op->type->run(store, op, &err) != WSN_OK)
        wsn_op_fail(op, &err);
    op->has_run = true;
}

static wsn_access access_to_read(const worker *w)
{
    for (const wsn_op *op = w->ops; op; op = op->next) {
        if (op->type->run)
            return WSN_READS;
    }
    return g_hash_table_size(w->store->unsettled) > 0 ? WSN_READS : WSN_ONLY_CATCHES_UP;
}

static wsn_status transact(worker *w, round_plan *plan, wsn_error *err)
{
    wsn_store *store = w->store;
    if (!store->is_loaded)
        WSN_TRY(load(store, false, err));
    store->sharing_ops->begin(store, plan->writes ? WSN_WRITES : access_to_read(w));
    wsn_claims_settle(store);

    int64_t start_us = g_get_monotonic_time(), spent_us = 0;
    for (wsn_op *op = w->ops; op != plan->end && !store->db->failed; op = op->next) {
        apply_notes(w, op->notes_before);
        run_op(store, op, plan->writes);
        spent_us = g_get_monotonic_time() - start_us;
        if (spent_us > OPS_BUDGET_US)
            plan->end = op->next;
    }

    if (plan->writes) {
        if (!plan->end)
            apply_notes(w, w->notes->len);
        if (plan->saves_cursors)
            wsn_cursors_save(store);
        /* As long as the operations took, so that the chores keep up with any load. */
        if (!w->is_closing)
            wsn_chores_run(store,
                           w->ops ? MAX(spent_us, BUSY_CHORES_BUDGET_US) : IDLE_CHORES_BUDGET_US);
        wsn_holds_save(store);
        wsn_marks_save(store);
        store->sharing_ops->conclude(store);
    }
    return wsn_db_finish(store->db, err);
}

/* Fails the operations of a failed round, except those that may go on to a second attempt. */
static void fail_ops(worker *w, const round_plan *plan, bool is_final)
{
    wsn_store *store = w->store;
    for (wsn_op *op = w->ops; op != plan->end; op = op->next) {
        op->is_settled |= op->succeeds_in_doubt && store->db->is_in_doubt;
        if (op->is_settled)
            continue;
        bool is_spared = !op->type->writes && (op->type->is_repeatable || !op->has_run);
        wsn_op_fail(op, &store->failure);
        if (is_spared && !is_final)
            g_clear_pointer(&op->error, g_free);
    }
}

static void run_round(worker *w, round_plan plan)
{
    wsn_store *store = w->store;
    wsn_error err;
    wsn_loop_hold_wakeups();
    if (!store->is_loaded && wsn_steady_ms() < store->retry_ms && !w->is_closing) {
        fail_ops(w, &plan, true);
    } else if (transact(w, &plan, &err) == WSN_OK) {
        if (plan.writes)
            wsn_trouble_ends(store);
        if (plan.writes && plan.saves_cursors)
            wsn_cursors_saved(store);
        wsn_dead_log_expired(store);
    } else {
        /* Deliveries need only reads, which may work where writes do not. */
        bool tries_again = plan.writes && store->is_loaded && !store->sharing;
        wsn_trouble_begins(store, &err);
        fail_ops(w, &plan, !tries_again);
        plan.writes = false;
        int64_t failed_ms = wsn_steady_ms();
        if (tries_again && transact(w, &plan, &err) != WSN_OK) {
            wsn_trouble_begins(store, &err);
            fail_ops(w, &plan, true);
        }
        /* Loading a large catalogue again and again must leave time for the reads. */
        store->retry_ms += 4 * (wsn_steady_ms() - failed_ms);
    }
    while (w->ops != plan.end) {
        wsn_op *op = w->ops;
        w->ops = op->next;
        wsn_op_complete(store, op);
    }
    wsn_loop_release_wakeups();
}

static bool any_op_writes(const wsn_op *op)
{
    while (op && !op->type->writes)
        op = op->next;
    return op != NULL;
}

/* When a round must write even if no operation does. */
static int64_t next_write_ms(wsn_store *store, int64_t now_ms)
{
    int64_t due_ms = wsn_chores_plan(store, now_ms);
    if (store->is_broken)
        return store->retry_ms;
    return store->unsaved_since_ms ? MIN(due_ms, store->unsaved_since_ms + SAVE_LATE_MS) : due_ms;
}

/* Returns whether another node has news. */
static bool rest(worker *w, int64_t timeout_ms)
{
    wsn_store *store = w->store;
    w->naps = w->notes->len > 0 ? 0 : w->naps + 1;
    bool naps = w->naps < NAPS_BEFORE_SLEEP;
    {
        WSN_LOCK(&store->lock);
        if (store->inbox.first || store->inbox.is_closing || (!naps && store->inbox.notes->len > 0))
            return false;
        store->inbox.rest = naps ? WSN_NAPPING : WSN_ASLEEP;
    }
    if (naps)
        timeout_ms = MIN(timeout_ms, NAP_MS);
    return store->sharing_ops->wait(store, (int)timeout_ms);
}

static bool has_unsettled_claims(const wsn_store *store)
{
    return store->is_loaded && g_hash_table_size(store->unsettled) > 0;
}

static void run_rounds(worker *w)
{
    wsn_store *store = w->store;
    for (bool has_news = false;;) {
        if (!w->ops) {
            apply_notes(w, w->notes->len);
            gather(w);
            take_inbox(w);
        }
        if (!w->ops)
            apply_notes(w, w->notes->len);

        int64_t now_ms = wsn_steady_ms(), due_ms = next_write_ms(store, now_ms);
        if (w->is_closing && !w->ops)
            return;
        if (!w->ops && !has_news && now_ms < due_ms && !has_unsettled_claims(store)) {
            has_news = rest(w, due_ms - now_ms);
            continue;
        }
        has_news = false;
        bool may_write = !store->is_broken || now_ms >= store->retry_ms;
        run_round(w, (round_plan){
                         .writes = may_write && (now_ms >= due_ms || any_op_writes(w->ops)),
                         .saves_cursors = store->unsaved_since_ms &&
                                          now_ms >= store->unsaved_since_ms + SAVE_EARLY_MS,
                     });
    }
}

/* The last round tells the feed of other nodes' news too, and the feed may start operations. */
static void run_until_closed(worker *w)
{
    do {
        run_rounds(w);
        if (w->store->unsaved_since_ms)
            run_round(w, (round_plan){ .writes = true, .saves_cursors = true });
        take_inbox(w);
    } while (w->ops || w->notes->len > 0);
}

static worker new_worker(wsn_store *store)
{
    return (worker){ .store = store, .notes = g_array_new(FALSE, FALSE, sizeof(wsn_note)) };
}

/* One round shares out what has no owner, and the next tell the feed. */
static void take_first_share(worker *w)
{
    w->store->chores = 1U << WSN_CHORE_SHARE_OUT;
    run_round(w, (round_plan){ .writes = true });
    while (has_unsettled_claims(w->store))
        run_round(w, (round_plan){ 0 });
}

typedef struct {
    wsn_store *store;
    wsn_done started;
} launch;

static void *run_thread(void *context)
{
    launch given = *(launch *)context;
    wsn_error err;
    wsn_loop_hold_wakeups();
    wsn_status status = load(given.store, true, &err);
    wsn_loop_release_wakeups();
    if (status != WSN_OK) {
        wsn_done_fail(given.started, &err);
        return NULL;
    }
    worker w = new_worker(given.store);
    if (given.store->sharing)
        take_first_share(&w);
    wsn_done_succeed(given.started, NULL);

    run_until_closed(&w);
    g_array_unref(w.notes);
    return NULL;
}

wsn_status wsn_rounds_start(wsn_store *store, wsn_error *err)
{
    wsn_waiter waiter;
    launch given = { store, wsn_waiter_done(&waiter) };
    store->thread = wsn_thread_start("wsn-store", run_thread, &given);
    store->has_thread = true;
    return wsn_wait(&waiter, NULL, err);
}

/* What was submitted to a store that never got going. */
static void refuse_inbox(wsn_store *store)
{
    worker w = new_worker(store);
    wsn_fail(&store->failure, WSN_STORE_UNAVAILABLE, "the store has not started");
    store->retry_ms = INT64_MAX;
    do {
        take_inbox(&w);
        apply_notes(&w, w.notes->len);
        w.is_closing = false;
        run_round(&w, (round_plan){ 0 });
    } while (store->inbox.first);
    g_array_unref(w.notes);
}

void wsn_rounds_stop(wsn_store *store)
{
    if (store->has_thread) {
        pthread_mutex_lock(&store->lock);
        store->inbox.is_closing = true;
        pthread_mutex_unlock(&store->lock);
        eventfd_write(store->wake_fd, 1);
        pthread_join(store->thread, NULL);
    }
    if (store->inbox.first || store->inbox.notes->len > 0)
        refuse_inbox(store);
}
