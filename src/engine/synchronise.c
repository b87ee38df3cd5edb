/* Sending a subscription the state of each property.
 *
 * A change can be queued between the reading of a state and the queueing of it, which would leave
 * the subscriber with the old state last. So each further round sends again what has changed since
 * the round before read it. */
#include "engine/intake.h"
#include "engine/state_message.h"
#include "engine/states.h"

/* A property that outruns so many rounds is about to correct itself anyway. */
enum {
    MAX_ROUNDS = 8
};

typedef struct {
    wsn_realm *realm;
    wsn_id id;
    wsn_done done;
    GHashTable
        *sent; /* by the last round, as from wsn_realm_copy_states(); NULL before the first */
    unsigned round_count;
} synchronising;

static void finish(synchronising *job, const wsn_error *err)
{
    wsn_realm *realm = job->realm;
    wsn_done_finish(job->done, err, NULL);
    g_hash_table_unref(job->sent);
    g_free(job);
    wsn_realm_end_work(realm);
}

/* Consumers drop a message whose id they have seen. */
static void add_anew(GPtrArray *messages, const wsn_message *state)
{
    wsn_message fields = *state;
    fields.id = wsn_id_random();
    fields.time_ms = wsn_wall_ms();
    g_ptr_array_add(messages, wsn_message_new(&fields));
}

static void add_all(synchronising *job, GPtrArray *messages)
{
    GHashTableIter at;
    void *state = NULL;
    job->sent = wsn_realm_copy_states(job->realm);
    for (g_hash_table_iter_init(&at, job->sent); g_hash_table_iter_next(&at, NULL, &state);)
        add_anew(messages, state);
}

static void add_changed(synchronising *job, GPtrArray *messages)
{
    g_autoptr(GHashTable) current = wsn_realm_copy_states(job->realm);
    GHashTableIter at;
    void *name = NULL, *sent = NULL;
    for (g_hash_table_iter_init(&at, job->sent); g_hash_table_iter_next(&at, &name, &sent);) {
        const wsn_message *state = g_hash_table_lookup(current, name);
        g_autoptr(wsn_message) deleted = state ? NULL : wsn_state_deleted(sent);
        if (state == sent || (!state && !deleted)) {
            g_hash_table_iter_remove(&at);
            continue;
        }
        add_anew(messages, state ? state : deleted);
        if (state)
            g_hash_table_iter_replace(&at, wsn_message_ref(state));
        else
            g_hash_table_iter_remove(&at);
    }
}

static void run_round(void *context);

static void on_queued(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    synchronising *job = context;
    if (err || ++job->round_count == MAX_ROUNDS)
        finish(job, err);
    else
        wsn_workers_submit(job->realm->workers, run_round, job);
}

static void run_round(void *context)
{
    synchronising *job = context;
    g_autoptr(GPtrArray) messages =
        g_ptr_array_new_with_free_func((GDestroyNotify)wsn_message_unref);
    if (job->sent)
        add_changed(job, messages);
    else
        add_all(job, messages);
    if (messages->len == 0) {
        finish(job, NULL);
        return;
    }
    g_autofree wsn_interest *interests = g_new(wsn_interest, messages->len);
    wsn_realm_requeue(job->realm, &job->id, (wsn_message *const *)messages->pdata, messages->len,
                      interests, (wsn_done){ .fn = on_queued, .context = job });
}

void wsn_realm_synchronise(wsn_realm *realm, const wsn_id *id, wsn_done done)
{
    synchronising *job = g_new(synchronising, 1);
    *job = (synchronising){ .realm = realm, .id = *id, .done = done };
    wsn_realm_begin_work(realm);
    wsn_workers_submit(realm->workers, run_round, job);
}
