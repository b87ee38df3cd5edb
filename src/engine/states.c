/* Memory is ahead, and the records follow. A property has one write in flight at most, so one that
 * changes quickly costs a write for each commit rather than for each change. */
#include "engine/states.h"

#include "base/log_pace.h"
#include "engine/realm_private.h"
#include "engine/state_message.h"

#define RECORD_KIND "states"

enum {
    MAX_STATES = 50000,
    MAX_STATE_BYTES = 16 * 1024,
    MAX_TOTAL_BYTES = 64 * 1024 * 1024,
};

typedef struct {
    wsn_states *states;
    char *name;
    wsn_message *state; /* NULL while its record has yet to be removed */
    int64_t changed_ms;
    GList link; /* in `by_age`, if it has a state */

    wsn_key key; /* of its record, or 0 */
    int64_t version;
    uint64_t change_count, saved_count, saving_count;
    bool is_saving;
} property;

struct wsn_states {
    wsn_realm *realm;
    wsn_log_pace warnings;
    pthread_mutex_t lock;
    GHashTable *by_name, *by_key;
    GQueue by_age;
    size_t bytes;
    bool has_failed; /* some are unsaved, and no write is on its way for them */
};

static void free_property(void *data)
{
    property *self = data;
    wsn_message_unref(self->state);
    g_free(self->name);
    g_free(self);
}

wsn_states *wsn_states_new(wsn_realm *realm)
{
    wsn_states *states = g_new(wsn_states, 1);
    *states = (wsn_states){
        .realm = realm,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_property),
        .by_key = g_hash_table_new(NULL, NULL),
    };
    return states;
}

void wsn_states_free(wsn_states *states)
{
    g_hash_table_unref(states->by_key);
    g_hash_table_unref(states->by_name);
    g_free(states);
}

static property *ensure_locked(wsn_states *states, const char *name)
{
    property *self = g_hash_table_lookup(states->by_name, name);
    if (self)
        return self;
    self = g_new(property, 1);
    *self = (property){ .states = states, .name = g_strdup(name), .link.data = self };
    g_hash_table_insert(states->by_name, self->name, self);
    return self;
}

static void set_state_locked(property *self, const wsn_message *state)
{
    wsn_states *states = self->states;
    if (self->state) {
        states->bytes -= wsn_message_size(self->state);
        g_queue_unlink(&states->by_age, &self->link);
        g_clear_pointer(&self->state, wsn_message_unref);
    }
    if (state) {
        self->state = wsn_message_ref(state);
        states->bytes += wsn_message_size(state);
        g_queue_push_tail_link(&states->by_age, &self->link);
    }
}

static void set_record_locked(property *self, wsn_key key, int64_t version)
{
    g_hash_table_remove(self->states->by_key, WSN_KEY_TO_POINTER(self->key));
    if (key)
        g_hash_table_insert(self->states->by_key, WSN_KEY_TO_POINTER(key), self);
    self->key = key;
    self->version = version;
}

static bool is_unsaved(const property *self)
{
    return self->saved_count < self->change_count;
}

static void on_saved(void *context, const wsn_error *err, void *result);

/* Brings the record up to date. Frees the property if nothing is left of it. */
static void settle_locked(property *self)
{
    if (self->is_saving)
        return;
    if (!self->state && !self->key) {
        g_hash_table_remove(self->states->by_name, self->name);
        return;
    }
    if (!is_unsaved(self))
        return;

    wsn_store *store = self->states->realm->store;
    wsn_done done = { .fn = on_saved, .context = self };
    self->is_saving = true;
    self->saving_count = self->change_count;
    if (!self->state) {
        wsn_store_remove(store, self->key, self->version, "deleted", false, done);
        return;
    }
    g_autofree char *body = wsn_state_to_body(self->state);
    wsn_record record = { .key = self->key,
                          .version = self->version,
                          .kind = RECORD_KIND,
                          .name = self->name,
                          .body = body };
    wsn_store_write(store, &record, done);
}

static void on_saved(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    property *self = context;
    WSN_LOCK(&self->states->lock);
    self->is_saving = false;
    if (!err)
        self->saved_count = MAX(self->saved_count, self->saving_count);
    if (!err || err->reason == WSN_CONFLICT)
        settle_locked(self);
    else
        self->states->has_failed = true;
}

static void change_locked(property *self, const wsn_message *state, int64_t time_ms)
{
    set_state_locked(self, state);
    self->changed_ms = time_ms;
    self->change_count++;
    settle_locked(self);
}

static void retry_failures_locked(wsn_states *states)
{
    g_autoptr(GList) all = g_hash_table_get_values(states->by_name);
    states->has_failed = false;
    for (const GList *at = all; at; at = at->next)
        settle_locked(at->data);
}

static void warn(wsn_states *states, const wsn_message *state, const char *cause)
{
    wsn_log_write(&states->realm->log, wsn_log_pace_level(&states->warnings),
                  "new subscriptions will not get the state of a property on %s: %s", state->topic,
                  cause);
}

void wsn_states_note(wsn_states *states, const wsn_message *message)
{
    g_autoptr(wsn_message) state = NULL;
    g_autofree char *name = wsn_state_read(message, &state);
    if (!name)
        return;
    if (state && wsn_message_size(state) > MAX_STATE_BYTES) {
        warn(states, state, "it has more than 16 KiB");
        g_clear_pointer(&state, wsn_message_unref);
    }

    WSN_LOCK(&states->lock);
    change_locked(ensure_locked(states, name), state, message->time_ms);
    while (states->by_age.length > MAX_STATES || states->bytes > MAX_TOTAL_BYTES) {
        property *oldest = g_queue_peek_head(&states->by_age);
        warn(states, oldest->state, "it is the oldest, and there is room for no more");
        change_locked(oldest, NULL, message->time_ms);
    }
    if (states->has_failed)
        retry_failures_locked(states);
}

/* Of two nodes that change a property at once, the later change wins. */
static void take_record_locked(wsn_states *states, const wsn_record *record, bool is_ours)
{
    property *self = ensure_locked(states, record->name);
    set_record_locked(self, record->key, record->version);
    g_autoptr(wsn_message) state = is_ours ? NULL : wsn_state_from_body(record->body);
    if (!state || (is_unsaved(self) && self->changed_ms > state->time_ms))
        return;
    set_state_locked(self, state);
    self->changed_ms = state->time_ms;
    self->saved_count = self->change_count;
}

static void take_removal_locked(wsn_states *states, wsn_key key)
{
    property *self = g_hash_table_lookup(states->by_key, WSN_KEY_TO_POINTER(key));
    if (!self)
        return;
    set_record_locked(self, 0, 0);
    if (!is_unsaved(self))
        set_state_locked(self, NULL);
    settle_locked(self);
}

static void forget_camera(wsn_states *states, const char *stamp)
{
    WSN_LOCK(&states->lock);
    for (const GList *at = states->by_age.head; at;) {
        property *self = at->data;
        at = at->next;
        if (g_strcmp0(self->state->producer, stamp) == 0)
            change_locked(self, NULL, wsn_wall_ms());
    }
}

void wsn_states_notice(wsn_states *states, const wsn_event *event)
{
    if (event->kind == WSN_EVENT_ENDED && event->is_news && event->resource->stamp)
        forget_camera(states, event->resource->stamp);
    if (event->kind != WSN_EVENT_RECORD || g_strcmp0(event->record->kind, RECORD_KIND) != 0)
        return;
    WSN_LOCK(&states->lock);
    if (event->record->body)
        take_record_locked(states, event->record, event->is_news);
    else
        take_removal_locked(states, event->record->key);
}

GHashTable *wsn_realm_copy_states(wsn_realm *realm)
{
    GHashTable *copy =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)wsn_message_unref);
    WSN_LOCK(&realm->states->lock);
    for (const GList *at = realm->states->by_age.head; at; at = at->next) {
        const property *self = at->data;
        g_hash_table_insert(copy, g_strdup(self->name), wsn_message_ref(self->state));
    }
    return copy;
}
