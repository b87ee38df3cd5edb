/* Chunks that are no longer needed: the cursor has passed them, or their queue has ended. */
#include "store/core.h"

enum {
    CHUNKS_PER_STEP = 32,
    QUEUES_PER_SEARCH = 512,
};

static GPtrArray *read_first_chunks(wsn_db *db, wsn_key queue)
{
    GPtrArray *chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    SQL_QUERY(db, "SELECT items FROM backlog WHERE queue = $1 ORDER BY through LIMIT $2",
              SQL_NUMBER(queue), SQL_NUMBER(CHUNKS_PER_STEP + 1));
    while (wsn_db_next(db)) {
        GArray *items = wsn_items_new();
        wsn_decode_items(wsn_db_value(db, 0), items);
        g_ptr_array_add(chunks, items);
        if (items->len == 0)
            wsn_db_fail(db, "the store is damaged: a backlog is incomplete; restore a backup");
    }
    return chunks;
}

static wsn_position last_position(const GArray *items)
{
    return WSN_ITEMS(items)[items->len - 1].position;
}

/* Buries what still waits, if there is a `reason`, and lets go of the rest. Returns its bytes. */
static int64_t dispose(wsn_store *store, const wsn_queue_row *row, const GArray *chunk,
                       const char *reason)
{
    const wsn_item *items = WSN_ITEMS(chunk);
    size_t dropped = 0;
    int64_t bytes = 0;
    while (dropped < chunk->len && (!reason || items[dropped].position <= row->cursor))
        bytes += items[dropped++].size;
    if (dropped > 0)
        wsn_holds_drop(store, items, dropped);
    if (dropped < chunk->len)
        wsn_dead_add(store, row->key, items + dropped, chunk->len - dropped, reason);
    return bytes;
}

static bool needs_trimming(wsn_position first_chunk, wsn_position cursor, int64_t ending)
{
    return first_chunk > 0 && (first_chunk <= cursor || ending != WSN_QUEUE_OPEN);
}

bool wsn_trim_queue(wsn_store *store, wsn_key queue)
{
    wsn_db *db = store->db;
    g_autoptr(GArray) rows = wsn_queues_read(store, &queue, 1);
    const wsn_queue_row *row = WSN_QUEUE_ROWS(rows);
    if (rows->len == 0 || !needs_trimming(row->first_chunk, row->cursor, row->ending))
        return false;
    g_autofree char *reason = NULL;
    if (row->ending == WSN_QUEUE_BURIED &&
        SQL_ROW(db, "SELECT body FROM records WHERE key = $1", SQL_NUMBER(queue)))
        reason = g_strdup(wsn_db_text(db, 0));
    g_autoptr(GPtrArray) chunks = read_first_chunks(db, queue);
    if (db->failed)
        return false;

    size_t done = 0;
    for (int64_t bytes = 0;
         done < MIN(chunks->len, CHUNKS_PER_STEP) && bytes < WSN_SLICE_BYTES &&
         needs_trimming(last_position(chunks->pdata[done]), row->cursor, row->ending);
         done++)
        bytes += dispose(store, row, chunks->pdata[done], reason);

    wsn_position first_chunk = done < chunks->len ? last_position(chunks->pdata[done]) : 0;
    SQL_RUN(db, "DELETE FROM backlog WHERE queue = $1 AND through < $2", SQL_NUMBER(queue),
            SQL_NUMBER(first_chunk ? first_chunk : INT64_MAX));

    /* The cursor may not be saved yet, and must never lie before a chunk that is gone. */
    SQL_RUN(db, "UPDATE queues SET first_chunk = $2, cursor = $3 WHERE key = $1", SQL_NUMBER(queue),
            SQL_NUMBER(first_chunk), SQL_NUMBER(row->cursor));
    return needs_trimming(first_chunk, row->cursor, row->ending);
}

bool wsn_trim_step(wsn_store *store)
{
    wsn_db *db = store->db;
    size_t seen = 0;
    SQL_QUERY(db,
              "SELECT key, first_chunk, cursor, ending FROM queues "
              "WHERE first_chunk > 0 AND key > $1 ORDER BY key LIMIT $2",
              SQL_NUMBER(store->trimmed), SQL_NUMBER(QUEUES_PER_SEARCH));
    for (; wsn_db_next(db); seen++) {
        wsn_key key = wsn_db_number(db, 0);
        const wsn_slot *slot = wsn_slot_find_queue(store, key);
        wsn_position cursor = MAX(wsn_db_number(db, 2), slot ? slot->cursor : 0);
        if (needs_trimming(wsn_db_number(db, 1), cursor, wsn_db_number(db, 3))) {
            if (!wsn_trim_queue(store, key))
                store->trimmed = key;
            return true;
        }
        store->trimmed = key;
    }
    if (seen == QUEUES_PER_SEARCH)
        return true;
    store->trimmed = 0;
    return false;
}
