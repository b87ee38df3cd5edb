/* Each topic's current message. A publish only notes it in memory; the sweeper writes it down. */
#include "store/core.h"

static wsn_position stored_position(wsn_store *store, const wsn_digest *digest)
{
    return SQL_ROW(store->db, "SELECT position FROM topics WHERE digest = $1",
                   SQL_BYTES(digest, sizeof *digest))
               ? wsn_db_number(store->db, 0)
               : 0;
}

static wsn_position current_position(wsn_store *store, const char *topic)
{
    const wsn_position *fresh = g_hash_table_lookup(store->fresh_topics, topic);
    if (fresh)
        return *fresh;
    wsn_digest digest = wsn_digest_of("topic", topic);
    return stored_position(store, &digest);
}

void wsn_current_sweep(wsn_store *store, const char *topic, wsn_position through)
{
    const wsn_position *fresh = g_hash_table_lookup(store->fresh_topics, topic);
    if (!fresh || *fresh > through)
        return;
    wsn_digest digest = wsn_digest_of("topic", topic);
    wsn_item new = { .position = *fresh }, old = { .position = stored_position(store, &digest) };
    g_hash_table_remove(store->fresh_topics, topic);
    if (new.position <= old.position)
        return;
    wsn_holds_add(store, &new, 1);
    if (old.position)
        wsn_holds_drop(store, &old, 1);
    SQL_RUN(store->db,
            "INSERT INTO topics VALUES ($1, $2) ON CONFLICT (digest) DO UPDATE SET position = $2",
            SQL_BYTES(&digest, sizeof digest), SQL_NUMBER(new.position));
}

static void tell_topics(wsn_store *store, bool are_fresh)
{
    while (wsn_db_next(store->db)) {
        g_autoptr(wsn_message) message = wsn_message_of_row(store->db, SQL_BYTES("", 0));
        if (message->topic &&
            are_fresh == g_hash_table_contains(store->fresh_topics, message->topic))
            store->feed.topic_found(store->context, message);
    }
}

void wsn_current_tell_all(wsn_store *store)
{
    SQL_QUERY(store->db, "SELECT " WSN_HEADER_COLUMNS " FROM messages "
                         "WHERE position IN (SELECT position FROM topics)");
    tell_topics(store, false);

    g_autoptr(GArray) positions = wsn_numbers_new();
    g_autoptr(GList) fresh = g_hash_table_get_values(store->fresh_topics);
    for (GList *link = fresh; link; link = link->next)
        g_array_append_vals(positions, link->data, 1);
    SQL_QUERY(store->db, "SELECT " WSN_HEADER_COLUMNS " FROM messages WHERE position = ANY($1)",
              SQL_NUMBERS(positions));
    tell_topics(store, true);
}

typedef struct {
    wsn_op op;
    int64_t idle_since_ms;
    char topic[];
} topic_op;

static wsn_status run_get(wsn_store *store, wsn_op *op, wsn_error *err G_GNUC_UNUSED)
{
    wsn_position position = current_position(store, ((topic_op *)op)->topic);
    op->result = position ? wsn_messages_fetch_one(store, position) : NULL;
    return WSN_OK;
}

static wsn_status run_forget(wsn_store *store, wsn_op *op, wsn_error *err G_GNUC_UNUSED)
{
    topic_op *forget = (topic_op *)op;
    wsn_db *db = store->db;
    wsn_item current = { .position = current_position(store, forget->topic) };
    if (!SQL_ROW(db, "SELECT 1 FROM messages WHERE position = $1 AND time_ms <= $2",
                 SQL_NUMBER(current.position), SQL_NUMBER(forget->idle_since_ms)))
        return WSN_OK;

    /* In the tail, the next start would find it again. An idle topic is seldom there. */
    while (current.position > store->marks.swept && !db->failed) {
        wsn_sweep_hurry(store);
        wsn_sweep_step(store);
    }
    wsn_digest digest = wsn_digest_of("topic", forget->topic);
    SQL_RUN(db, "DELETE FROM topics WHERE digest = $1", SQL_BYTES(&digest, sizeof digest));
    wsn_holds_drop(store, &current, 1);
    return WSN_OK;
}

static void submit(wsn_store *store, const wsn_op_type *type, const char *topic,
                   int64_t idle_since_ms, wsn_done done)
{
    size_t size = strlen(topic) + 1;
    topic_op *op = wsn_op_new(type, sizeof *op + size, done);
    op->idle_since_ms = idle_since_ms;
    memcpy(op->topic, topic, size);
    wsn_op_submit(store, op);
}

void wsn_store_get_current(wsn_store *store, const char *topic, wsn_done done)
{
    static const wsn_op_type GET = { .is_repeatable = true,
                                     .run = run_get,
                                     .free_result = (GDestroyNotify)wsn_message_unref };
    submit(store, &GET, topic, 0, done);
}

void wsn_store_forget_topic(wsn_store *store, const char *topic, int64_t idle_since_ms)
{
    static const wsn_op_type FORGET = { .writes = true, .run = run_forget };
    submit(store, &FORGET, topic, idle_since_ms, WSN_IGNORE);
}
