/* Reading the model from the database: at the start, after a failure, and after other nodes. */
#include "base/clock.h"
#include "store/core.h"

enum {
    POSTINGS_PAGE = 256
};

wsn_marks wsn_marks_of_row(wsn_db *db)
{
    return (wsn_marks){ wsn_db_number(db, 0), wsn_db_number(db, 1), wsn_db_number(db, 2),
                        wsn_db_number(db, 3), wsn_db_number(db, 4), wsn_db_number(db, 5),
                        wsn_db_number(db, 6) };
}

wsn_position wsn_marks_change_catalogue(wsn_store *store)
{
    return store->marks.catalogue = ++store->marks.head;
}

void wsn_marks_save(wsn_store *store)
{
    /* A lone node can tell what appending did from the messages, and saves itself a page. */
    wsn_marks *marks = &store->marks, implied = store->saved_marks;
    if (!store->sharing) {
        implied.head = marks->head;
        implied.history_bytes = marks->history_bytes;
    }
    /* After a failure, only a real write shows whether writing works. */
    if (memcmp(marks, &implied, sizeof implied) == 0 && !store->is_broken)
        return;
    marks->burials += store->is_broken;
    SQL_RUN(store->db, "UPDATE state SET (" WSN_MARK_COLUMNS ") = ($1, $2, $3, $4, $5, $6, $7)",
            SQL_NUMBER(marks->head), SQL_NUMBER(marks->swept), SQL_NUMBER(marks->expired),
            SQL_NUMBER(marks->history_bytes), SQL_NUMBER(marks->burials),
            SQL_NUMBER(marks->catalogue), SQL_NUMBER(marks->dead_count));
    store->saved_marks = *marks;
}

#define SELECT_RECORDS                                                                             \
    "SELECT r.key, version, removed_ms, keeps_dead, kind, name, label, partition, body, "          \
    "coalesce(cursor, 0) FROM records r LEFT JOIN queues q ON q.key = r.key "

static void load_records(wsn_store *store)
{
    wsn_db *db = store->db;
    while (wsn_db_next(db)) {
        wsn_record record = {
            .key = wsn_db_number(db, 0),
            .version = wsn_db_number(db, 1),
            .keeps_dead_letters = wsn_db_number(db, 3),
            .kind = wsn_db_text(db, 4),
            .name = wsn_db_text(db, 5),
            .label = wsn_db_text(db, 6),
            .partition = wsn_db_text(db, 7),
            .body = wsn_db_text(db, 8),
        };
        if (wsn_db_number(db, 2)) {
            wsn_model_tell_removed(store, record.key, record.body, false);
            continue;
        }
        wsn_slot *slot = wsn_slot_ensure(store, record.key, record.kind);
        slot->version = record.version;
        slot->has_queue = record.partition != NULL;
        wsn_slot_move_cursor(store, slot, MAX(wsn_db_number(db, 9), slot->advanced));
        if (slot->has_queue)
            g_hash_table_add(store->unsettled, WSN_KEY(record.key));
        wsn_model_tell_written(store, &record, false);
    }
}

/* Removals come first, since their names may have been taken again. */
static void tell_removals(wsn_store *store)
{
    wsn_db *db = store->db;
    SQL_QUERY(db, "SELECT key, version, removed_ms, body FROM records");
    while (wsn_db_next(db)) {
        wsn_slot *slot = wsn_slot_find(store, wsn_db_number(db, 0));
        if (slot && wsn_db_number(db, 2))
            wsn_model_tell_removed(store, slot->key, wsn_db_text(db, 3), false);
        else if (slot)
            slot->version = wsn_db_number(db, 1);
    }
    g_autoptr(GList) slots = db->failed ? NULL : g_hash_table_get_values(store->slots);
    for (GList *link = slots; link; link = link->next) {
        wsn_slot *slot = link->data;
        if (!slot->version)
            wsn_model_tell_removed(store, slot->key, "it is no longer in the store", false);
    }
}

static void clear_posting(void *element)
{
    wsn_posting *posting = element;
    wsn_message_unref(posting->message);
    g_free((void *)posting->recipients);
}

static bool is_wanted_here(wsn_store *store, const wsn_posting *posting)
{
    for (size_t i = 0; i < posting->recipient_count; i++) {
        if (wsn_slot_find(store, posting->recipients[i])->claim != WSN_UNCLAIMED)
            return true;
    }
    return false;
}

/* Gives their payloads to those that a queue here awaits, and tells the feed of all. A message
 * that is no longer stored was awaited by nobody. */
static void tell_postings(wsn_store *store, wsn_posting *postings, size_t count)
{
    wsn_item wanted[POSTINGS_PAGE] = { 0 };
    wsn_posting *wanting[POSTINGS_PAGE];
    wsn_message *messages[POSTINGS_PAGE];
    size_t wanted_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_wanted_here(store, &postings[i])) {
            wanted[wanted_count] = (wsn_item){ .position = postings[i].position };
            wanting[wanted_count++] = &postings[i];
        }
    }
    wsn_messages_fetch(store, wanted, wanted_count, messages);
    for (size_t i = 0; i < wanted_count; i++) {
        if (messages[i]) {
            wsn_message_unref(wanting[i]->message);
            wanting[i]->message = messages[i];
        }
    }
    if (store->db->failed)
        return;
    store->told = postings[count - 1].position;
    store->feed.posted(store->context, postings, count);
}

static wsn_posting posting_of_row(wsn_store *store)
{
    wsn_db *db = store->db;
    GArray *listed = g_array_set_size(store->numbers, 0);
    wsn_decode_numbers(wsn_db_value(db, 7), listed);
    wsn_key *recipients = g_new(wsn_key, listed->len);
    size_t count = 0;
    for (size_t i = 0; i < listed->len; i++) {
        if (wsn_slot_find_queue(store, WSN_NUMBERS(listed)[i]))
            recipients[count++] = WSN_NUMBERS(listed)[i];
    }
    return (wsn_posting){
        .position = wsn_db_number(db, 0),
        .message = wsn_message_of_row(db, SQL_BYTES("", 0)),
        .recipients = recipients,
        .recipient_count = count,
        .is_publication = wsn_db_number(db, 6),
    };
}

/* Reads a page of the messages after `*after` into the model. Returns whether more may follow. */
static bool load_postings(wsn_store *store, wsn_position *after, bool tells)
{
    wsn_db *db = store->db;
    g_autoptr(GArray) untold = g_array_new(FALSE, FALSE, sizeof(wsn_posting));
    g_array_set_clear_func(untold, clear_posting);
    int64_t rows = 0, untold_bytes = 0;
    SQL_QUERY(db,
              "SELECT " WSN_HEADER_COLUMNS ", size, is_publication, recipients FROM messages "
              "WHERE position > $1 ORDER BY position LIMIT $2",
              SQL_NUMBER(*after), SQL_NUMBER(POSTINGS_PAGE));
    for (; untold_bytes < WSN_SLICE_BYTES && wsn_db_next(db); rows++) {
        wsn_posting posting = posting_of_row(store);
        int64_t size = wsn_db_number(db, 5);
        *after = posting.position;
        if (posting.position > store->marks.head) {
            store->marks.head = posting.position;
            store->marks.history_bytes += size;
        }
        if (posting.position > store->marks.swept)
            wsn_model_post(store, &posting, size);
        if (tells && posting.position > store->told) {
            g_array_append_val(untold, posting);
            untold_bytes += size;
        } else {
            clear_posting(&posting);
        }
    }
    if (untold->len > 0)
        tell_postings(store, &g_array_index(untold, wsn_posting, 0), untold->len);
    return rows == POSTINGS_PAGE || untold_bytes >= WSN_SLICE_BYTES;
}

static void load_messages(wsn_store *store, wsn_position after, bool tells)
{
    while (load_postings(store, &after, tells))
        ;
    if (!store->db->failed)
        store->told = store->marks.head;
}

static void forget_model(wsn_store *store)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->slots);
    for (wsn_slot *slot; g_hash_table_iter_next(&iter, NULL, (void **)&slot);) {
        wsn_slot_drop_tail(store, slot);
        slot->version = slot->cursor = 0;
        slot->has_queue = false;
        slot->share = (wsn_share){ 0 };
    }
    g_hash_table_remove_all(store->fresh_topics);
    g_hash_table_remove_all(store->holds);
    g_hash_table_remove_all(store->expired_letters);
    wsn_sweep_abandon(store);
    store->tail_bytes = 0;
    store->swept_ms = wsn_steady_ms();
}

void wsn_load_all(wsn_store *store, bool is_first)
{
    wsn_db *db = store->db;
    if (!SQL_ROW(db, "SELECT " WSN_MARK_COLUMNS " FROM state"))
        return;
    store->marks = store->saved_marks = wsn_marks_of_row(db);
    forget_model(store);
    if (!is_first)
        tell_removals(store);
    SQL_QUERY(db, SELECT_RECORDS "WHERE removed_ms = 0 ORDER BY r.key");
    load_records(store);
    load_messages(store, is_first ? store->marks.swept : MIN(store->marks.swept, store->told),
                  !is_first);
    if (is_first)
        wsn_current_tell_all(store);
}

static gboolean is_swept(void *topic G_GNUC_UNUSED, void *position, void *swept)
{
    return *(wsn_position *)position <= *(wsn_position *)swept;
}

static void follow_sweep(wsn_store *store)
{
    g_autoptr(GList) slots = g_hash_table_get_keys(store->late);
    for (GList *link = slots; link; link = link->next) {
        wsn_slot *slot = link->data;
        wsn_slot_trim_tail(store, slot, store->marks.swept);
        if (slot->start == slot->end)
            wsn_slot_drop_tail(store, slot);
    }
    g_hash_table_foreach_remove(store->fresh_topics, is_swept, &store->marks.swept);
    wsn_sweep_abandon(store);
    store->tail_bytes = 0;
    store->swept_ms = wsn_steady_ms();
}

void wsn_load_news(wsn_store *store, const wsn_marks *marks)
{
    wsn_marks before = store->marks;
    store->marks = store->saved_marks = *marks;
    if (marks->swept > before.swept)
        follow_sweep(store);

    /* A new record comes at its creation, in its latest version, since others may refer to it. */
    if (marks->catalogue > before.head) {
        SQL_QUERY(store->db,
                  SELECT_RECORDS "WHERE changed > $1 ORDER BY CASE WHEN r.key > $1 AND "
                                 "removed_ms = 0 THEN r.key ELSE changed END",
                  SQL_NUMBER(before.head));
        load_records(store);
    }
    if (marks->head > before.head)
        load_messages(store, before.head, true);
}
