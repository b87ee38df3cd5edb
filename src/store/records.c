/* Writing and removing records. A removed one stays for a while without its name, and with the
 * reason for a body: other nodes learn of it that way, and so does a trace. */
#include "base/clock.h"
#include "store/core.h"

typedef struct {
    wsn_op op;
    wsn_record record;
    bool makes_queue;
} write_op;

typedef struct {
    wsn_op op;
    wsn_key key;
    int64_t version;
    char *why;
    bool bury;
} remove_op;

static wsn_status find_version(wsn_store *store, wsn_key key, int64_t version, wsn_slot **out,
                               wsn_error *err)
{
    *out = wsn_slot_find(store, key);
    if (*out && (*out)->version && (*out)->version == version)
        return WSN_OK;
    wsn_fail(err, WSN_CONFLICT, "another request changed or ended it first; try again");
    return WSN_UNAVAILABLE;
}

static wsn_status run_write(wsn_store *store, wsn_op *op, wsn_error *err)
{
    write_op *write = (write_op *)op;
    wsn_record *record = &write->record;
    wsn_db *db = store->db;
    wsn_slot *slot = NULL;
    if (record->key)
        WSN_TRY(find_version(store, record->key, record->version, &slot, err));
    if (slot && slot->has_queue && !record->partition)
        return wsn_fail(err, WSN_BAD_REQUEST, "a record that has a queue must keep a partition");

    wsn_digest digest = wsn_digest_of(record->kind, record->name);
    if (SQL_ROW(db, "SELECT key FROM records WHERE digest = $1",
                SQL_BYTES(&digest, sizeof digest)) &&
        wsn_db_number(db, 0) != record->key)
        return wsn_fail(err, WSN_CONFLICT, "another %s has that name", record->kind);

    wsn_position position = wsn_marks_change_catalogue(store);
    record->key = slot ? slot->key : position;
    slot = wsn_slot_ensure(store, record->key, record->kind);
    record->version = ++slot->version;
    SQL_RUN(db,
            "INSERT INTO records VALUES ($1, $2, $3, 0, $4, $5, $6, $7, $8, $9, $10) "
            "ON CONFLICT (key) DO UPDATE SET (version, changed, keeps_dead, digest, kind, name, "
            "label, partition, body) = ($2, $3, $4, $5, $6, $7, $8, $9, $10)",
            SQL_NUMBER(record->key), SQL_NUMBER(record->version), SQL_NUMBER(position),
            SQL_NUMBER(record->keeps_dead_letters), SQL_BYTES(&digest, sizeof digest),
            SQL_TEXT(record->kind), SQL_TEXT(record->name), SQL_TEXT(record->label),
            SQL_TEXT(record->partition), SQL_TEXT(record->body));

    write->makes_queue = record->partition && !slot->has_queue;
    if (write->makes_queue) {
        slot->has_queue = true;
        SQL_RUN(db, "INSERT INTO queues VALUES ($1, 0, 0, 0, 0, 0, 0, 0, 0, NULL)",
                SQL_NUMBER(record->key));
    }
    if (record->partition)
        store->sharing_ops->place(store, slot, record->partition);
    return WSN_OK;
}

static void tell_write(wsn_store *store, wsn_op *op)
{
    write_op *write = (write_op *)op;
    wsn_slot *slot = wsn_slot_find(store, write->record.key);
    wsn_model_tell_written(store, &write->record, true);
    if (write->makes_queue && store->sharing_ops->works(store, slot)) {
        slot->claim = WSN_CLAIMED;
        store->feed.claimed(store->context, &(wsn_queue_state){ .queue = slot->key });
    }
}

static void clear_write(wsn_op *op)
{
    const wsn_record *record = &((write_op *)op)->record;
    const char *texts[] = { record->kind, record->name, record->body, record->partition,
                            record->label };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free((void *)texts[i]);
}

void wsn_store_write(wsn_store *store, const wsn_record *record, wsn_done done)
{
    static const wsn_op_type WRITE = {
        .writes = true, .run = run_write, .tell = tell_write, .clear = clear_write
    };
    write_op *write = wsn_op_new(&WRITE, sizeof *write, done);
    write->record = *record;
    write->record.kind = g_strdup(record->kind);
    write->record.name = g_strdup(record->name);
    write->record.body = g_strdup(record->body);
    write->record.partition = g_strdup(record->partition);
    write->record.label = g_strdup(record->label);
    wsn_op_submit(store, write);
}

/* The first slice of the backlog is dealt with at once, and the rest by the chores. */
static void end_queue(wsn_store *store, wsn_slot *slot, bool bury)
{
    g_autoptr(GArray) rows = wsn_queues_read(store, &slot->key, 1);
    if (rows->len > 0 && bury)
        wsn_sweep_queue(store, WSN_QUEUE_ROWS(rows), store->marks.head);
    wsn_slot_drop_tail(store, slot);
    SQL_RUN(store->db, "UPDATE queues SET cursor = $2, ending = $3 WHERE key = $1",
            SQL_NUMBER(slot->key), SQL_NUMBER(slot->cursor),
            SQL_NUMBER(bury ? WSN_QUEUE_BURIED : WSN_QUEUE_GIVEN_UP));
    store->sharing_ops->place(store, slot, NULL);
    if (wsn_trim_queue(store, slot->key))
        store->chores |= 1U << WSN_CHORE_TRIM;
}

static wsn_status run_remove(wsn_store *store, wsn_op *op, wsn_error *err)
{
    remove_op *removal = (remove_op *)op;
    wsn_slot *slot;
    WSN_TRY(find_version(store, removal->key, removal->version, &slot, err));
    wsn_position position = wsn_marks_change_catalogue(store);
    SQL_RUN(store->db,
            "UPDATE records SET changed = $2, removed_ms = $3, body = $4, digest = NULL, "
            "name = NULL, partition = NULL WHERE key = $1",
            SQL_NUMBER(slot->key), SQL_NUMBER(position), SQL_NUMBER(MAX(wsn_wall_ms(), 1)),
            SQL_TEXT(removal->why));
    if (slot->has_queue)
        end_queue(store, slot, removal->bury);
    slot->version = 0;
    return WSN_OK;
}

static void tell_remove(wsn_store *store, wsn_op *op)
{
    remove_op *removal = (remove_op *)op;
    wsn_model_tell_removed(store, removal->key, removal->why, true);
}

static void clear_remove(wsn_op *op)
{
    g_free(((remove_op *)op)->why);
}

void wsn_store_remove(wsn_store *store, wsn_key key, int64_t version, const char *why, bool bury,
                      wsn_done done)
{
    static const wsn_op_type REMOVE = {
        .writes = true, .run = run_remove, .tell = tell_remove, .clear = clear_remove
    };
    remove_op *removal = wsn_op_new(&REMOVE, sizeof *removal, done);
    removal->key = key;
    removal->version = version;
    removal->why = g_strdup(why ? why : "");
    removal->bury = bury;
    wsn_op_submit(store, removal);
}
