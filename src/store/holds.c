/* How many chunks, dead letters and topics need each message. A message that has left the history
 * is deleted with its last hold. One row counts for a whole segment, and a round writes it once. */
#include "store/core.h"

typedef struct {
    int64_t counts[WSN_SEGMENT];
    bool is_changed;
} segment;

static segment *find_segment(wsn_store *store, wsn_position position)
{
    int64_t number = position / WSN_SEGMENT;
    segment *found = g_hash_table_lookup(store->holds, WSN_KEY(number));
    if (found)
        return found;
    found = g_new0(segment, 1);
    g_hash_table_insert(store->holds, WSN_KEY(number), found);
    if (SQL_ROW(store->db, "SELECT counts FROM holds WHERE segment = $1", SQL_NUMBER(number))) {
        g_autoptr(GArray) counts = wsn_numbers_new();
        wsn_decode_numbers(wsn_db_value(store->db, 0), counts);
        if (counts->len == WSN_SEGMENT)
            memcpy(found->counts, counts->data, sizeof found->counts);
        else
            wsn_db_fail(store->db, "the store is damaged: holds are missing; restore a backup");
    }
    return found;
}

void wsn_holds_add(wsn_store *store, const wsn_item *items, size_t count)
{
    segment *held = find_segment(store, items->position);
    held->is_changed = true;
    for (size_t i = 0; i < count; i++)
        held->counts[(uint64_t)items[i].position % WSN_SEGMENT]++;
}

void wsn_holds_drop(wsn_store *store, const wsn_item *items, size_t count)
{
    segment *held = find_segment(store, items->position);
    held->is_changed = true;
    g_autoptr(GArray) unneeded = wsn_numbers_new();
    for (size_t i = 0; i < count; i++) {
        if (--held->counts[(uint64_t)items[i].position % WSN_SEGMENT] == 0 &&
            items[i].position <= store->marks.expired)
            g_array_append_val(unneeded, items[i].position);
    }
    if (unneeded->len > 0)
        SQL_RUN(store->db, "DELETE FROM messages WHERE position = ANY($1)", SQL_NUMBERS(unneeded));
}

bool wsn_holds_has(wsn_store *store, wsn_position position)
{
    return find_segment(store, position)->counts[position % WSN_SEGMENT] > 0;
}

static void save_segment(wsn_store *store, int64_t number, const segment *held)
{
    wsn_db *db = store->db;
    size_t unheld = 0;
    while (unheld < WSN_SEGMENT && held->counts[unheld] == 0)
        unheld++;
    if (unheld < WSN_SEGMENT) {
        wsn_value counts = wsn_encode_numbers(store->buffer, held->counts, WSN_SEGMENT);
        SQL_RUN(db,
                "INSERT INTO holds VALUES ($1, $2) ON CONFLICT (segment) DO UPDATE SET counts = $2",
                SQL_NUMBER(number), counts);
        return;
    }
    SQL_RUN(db, "DELETE FROM holds WHERE segment = $1", SQL_NUMBER(number));
    if (number < (store->marks.expired + 1) / WSN_SEGMENT)
        SQL_RUN(db, "DELETE FROM purged WHERE segment = $1", SQL_NUMBER(number));
}

void wsn_holds_save(wsn_store *store)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->holds);
    for (void *number, *held; g_hash_table_iter_next(&iter, &number, &held);) {
        if (((segment *)held)->is_changed)
            save_segment(store, (int64_t)GPOINTER_TO_SIZE(number), held);
        g_hash_table_iter_remove(&iter);
    }
}
