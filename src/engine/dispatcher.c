#include "engine/queue.h"

enum {
    TICK_MS = 1000,
    CLOCK_JUMP_MS = 1000,
    MAX_EVICTION_INTERVAL_MS = 60 * 1000,
};

typedef struct order order;
struct order {
    wsn_dispatcher *dispatcher;
    void (*obey)(wsn_dispatcher *dispatcher, order *given);
    wsn_resource *resource;
    wsn_queue_state state;
    GArray *entries;
    int64_t grace_ms, clock_offset_ms;
    wsn_done done;
};

static void run_order(void *context)
{
    order *given = context;
    given->dispatcher->order_offset_ms = given->clock_offset_ms;
    given->obey(given->dispatcher, given);
    wsn_resource_unref(given->resource);
    g_free(given->state.last_error);
    g_free(given);
}

static void post(wsn_dispatcher *dispatcher, order given)
{
    given.dispatcher = dispatcher;
    given.clock_offset_ms = wsn_wall_ms() - wsn_steady_ms();
    wsn_loop_post(dispatcher->loop, run_order, g_memdup2(&given, sizeof given));
}

wsn_dispatcher *wsn_dispatcher_new(wsn_realm *realm, wsn_loop *loop)
{
    wsn_dispatcher *dispatcher = g_new(wsn_dispatcher, 1);
    *dispatcher = (wsn_dispatcher){
        .realm = realm,
        .loop = loop,
        .pace = wsn_pace_new(loop, &realm->log),
        .profile = wsn_realm_ref_profile(realm),
        .queues = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)wsn_queue_close),
        .pulls = g_hash_table_new(NULL, NULL),
    };
    return dispatcher;
}

static void do_nothing(void *unused G_GNUC_UNUSED)
{
}

void wsn_dispatcher_free(wsn_dispatcher *dispatcher)
{
    wsn_loop_call(dispatcher->loop, do_nothing, NULL);
    wsn_pace_free(dispatcher->pace);
    g_hash_table_unref(dispatcher->queues);
    g_hash_table_unref(dispatcher->pulls);
    wsn_profile_unref(dispatcher->profile);
    g_free(dispatcher);
}

wsn_dispatcher *wsn_dispatcher_at(const wsn_realm *realm, size_t home)
{
    return realm->dispatchers[home % realm->dispatcher_count];
}

static wsn_queue *queue_of(wsn_dispatcher *dispatcher, wsn_key key)
{
    return g_hash_table_lookup(dispatcher->queues, WSN_KEY_TO_POINTER(key));
}

/* Over a copy, since a queue may close itself. */
static void for_each_queue(wsn_dispatcher *dispatcher, void (*visit)(wsn_queue *queue))
{
    guint count = 0;
    g_autofree gpointer *keys = g_hash_table_get_keys_as_array(dispatcher->queues, &count);
    for (guint i = 0; i < count; i++)
        visit(g_hash_table_lookup(dispatcher->queues, keys[i]));
}

static void on_tick(void *context)
{
    wsn_dispatcher *dispatcher = context;
    int64_t now_ms = wsn_steady_ms();
    int64_t offset_ms = wsn_wall_ms() - now_ms;
    if (ABS(offset_ms - dispatcher->clock_offset_ms) > CLOCK_JUMP_MS)
        for_each_queue(dispatcher, wsn_tenure_follow_clock);
    dispatcher->clock_offset_ms = offset_ms;

    int64_t idle_ms = dispatcher->profile->settings.topic_max_idle_ms;
    if (dispatcher == wsn_dispatcher_at(dispatcher->realm, 0) && idle_ms > 0 &&
        now_ms >= dispatcher->next_eviction_ms) {
        dispatcher->next_eviction_ms = now_ms + MIN(idle_ms / 2, MAX_EVICTION_INTERVAL_MS);
        wsn_realm_evict_idle_topics(dispatcher->realm, dispatcher->profile);
    }
    wsn_timer_start(dispatcher->tick, TICK_MS);
}

static void start(wsn_dispatcher *dispatcher, order *given)
{
    dispatcher->is_running = true;
    dispatcher->clock_offset_ms = given->clock_offset_ms;
    dispatcher->tick = wsn_timer_new(dispatcher->loop, on_tick, dispatcher);
    wsn_timer_start(dispatcher->tick, TICK_MS);
    for_each_queue(dispatcher, wsn_queue_refresh);
}

void wsn_dispatcher_start(wsn_dispatcher *dispatcher)
{
    post(dispatcher, (order){ .obey = start });
}

static void finish_stopping(void *context)
{
    wsn_dispatcher *dispatcher = context;
    g_clear_pointer(&dispatcher->grace, wsn_timer_free);
    g_hash_table_remove_all(dispatcher->queues);
    wsn_done_succeed(dispatcher->stopped, NULL);
}

void wsn_dispatcher_note_sent(wsn_dispatcher *dispatcher)
{
    if (--dispatcher->sending_count == 0 && dispatcher->grace)
        wsn_timer_start(dispatcher->grace, 0);
}

static void stop(wsn_dispatcher *dispatcher, order *given)
{
    dispatcher->is_running = false;
    dispatcher->is_stopping = true;
    dispatcher->stopped = given->done;
    g_clear_pointer(&dispatcher->tick, wsn_timer_free);
    wsn_pull_end_all(dispatcher);
    wsn_pace_stop(dispatcher->pace);
    dispatcher->grace = wsn_timer_new(dispatcher->loop, finish_stopping, dispatcher);
    wsn_timer_start(dispatcher->grace, dispatcher->sending_count ? given->grace_ms : 0);
}

void wsn_dispatcher_stop(wsn_dispatcher *dispatcher, int64_t grace_ms, wsn_done done)
{
    post(dispatcher, (order){ .obey = stop, .grace_ms = grace_ms, .done = done });
}

static void refresh(wsn_dispatcher *dispatcher, order *given G_GNUC_UNUSED)
{
    wsn_profile_unref(dispatcher->profile);
    dispatcher->profile = wsn_realm_ref_profile(dispatcher->realm);
    dispatcher->next_eviction_ms = 0;
    for_each_queue(dispatcher, wsn_queue_refresh);
}

void wsn_dispatcher_refresh(wsn_dispatcher *dispatcher)
{
    post(dispatcher, (order){ .obey = refresh });
}

static void claim(wsn_dispatcher *dispatcher, order *given)
{
    if (dispatcher->is_stopping)
        return;
    wsn_queue *queue = wsn_queue_new(dispatcher, given->resource, &given->state);
    g_hash_table_insert(dispatcher->queues, WSN_KEY_TO_POINTER(given->state.queue), queue);
    wsn_queue_refresh(queue);
}

void wsn_dispatcher_claim(wsn_dispatcher *dispatcher, const wsn_resource *resource,
                          const wsn_queue_state *state)
{
    order given = { .obey = claim, .resource = wsn_resource_ref(resource), .state = *state };
    given.state.last_error = g_strdup(state->last_error);
    post(dispatcher, given);
}

static void update(wsn_dispatcher *dispatcher, order *given)
{
    wsn_queue *queue = queue_of(dispatcher, given->resource->key);
    if (queue)
        wsn_queue_update(queue, given->resource);
    wsn_pull_wake(dispatcher, given->resource->key);
}

void wsn_dispatcher_update(wsn_dispatcher *dispatcher, const wsn_resource *resource)
{
    post(dispatcher, (order){ .obey = update, .resource = wsn_resource_ref(resource) });
}

static void recall(wsn_dispatcher *dispatcher, order *given)
{
    wsn_queue *queue = queue_of(dispatcher, given->state.queue);
    if (queue)
        wsn_queue_recall(queue);
}

void wsn_dispatcher_recall(wsn_dispatcher *dispatcher, wsn_key key)
{
    post(dispatcher, (order){ .obey = recall, .state.queue = key });
}

static void forget(wsn_dispatcher *dispatcher, order *given)
{
    g_hash_table_remove(dispatcher->queues, WSN_KEY_TO_POINTER(given->state.queue));
    wsn_pull_wake(dispatcher, given->state.queue);
}

void wsn_dispatcher_forget(wsn_dispatcher *dispatcher, wsn_key key)
{
    post(dispatcher, (order){ .obey = forget, .state.queue = key });
}

/* All are queued before any is sent, so that they can leave in one batch. */
static void distribute(wsn_dispatcher *dispatcher, order *given)
{
    g_autoptr(GArray) entries = given->entries;
    for (guint i = 0; i < entries->len; i++) {
        const wsn_entry *entry = &g_array_index(entries, wsn_entry, i);
        wsn_queue *queue = queue_of(dispatcher, entry->queue);
        if (queue)
            wsn_queue_adopt(queue, *entry);
        else
            wsn_message_unref(entry->message);
    }
    for (guint i = 0; i < entries->len; i++) {
        wsn_key key = g_array_index(entries, wsn_entry, i).queue;
        wsn_queue *queue = queue_of(dispatcher, key);
        if (queue)
            wsn_queue_pump(queue);
        wsn_pull_wake(dispatcher, key);
    }
}

void wsn_dispatcher_adopt_entries(wsn_dispatcher *dispatcher, GArray *entries)
{
    post(dispatcher, (order){ .obey = distribute, .entries = entries });
}
