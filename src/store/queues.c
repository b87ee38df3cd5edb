/* What waits in a queue: the chunks after its cursor, and then its part of the tail. */
#include "base/clock.h"
#include "store/core.h"

enum {
    CHUNKS_PAGE = 8,
    READ_PRECISION_MS = 60000,
};

static void clear_row(void *row)
{
    g_free(((wsn_queue_row *)row)->last_error);
}

GArray *wsn_queues_read(wsn_store *store, const wsn_key *keys, size_t count)
{
    wsn_db *db = store->db;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(wsn_queue_row));
    g_array_set_clear_func(rows, clear_row);
    SQL_QUERY(db, "SELECT * FROM queues WHERE key = ANY($1) ORDER BY key", SQL_LIST(keys, count));
    while (wsn_db_next(db)) {
        wsn_queue_row row = {
            wsn_db_number(db, 0),         wsn_db_number(db, 1), (wsn_ending)wsn_db_number(db, 2),
            wsn_db_number(db, 3),         wsn_db_number(db, 4), wsn_db_number(db, 5),
            wsn_db_number(db, 6),         wsn_db_number(db, 7), wsn_db_number(db, 8),
            g_strdup(wsn_db_text(db, 9)),
        };
        wsn_slot *slot = wsn_slot_find_queue(store, row.key);
        if (slot) {
            wsn_slot_move_cursor(store, slot, row.cursor);
            wsn_slot_trim_tail(store, slot, row.last_chunk);
            row.cursor = slot->cursor;
        }
        g_array_append_val(rows, row);
    }
    return rows;
}

/* Counts what waits in a queue's chunks, and returns the first position of it, or 0. */
static wsn_position count_chunked(wsn_store *store, const wsn_queue_row *row,
                                  wsn_queue_state *state)
{
    wsn_db *db = store->db;
    if (row->last_chunk <= row->cursor ||
        !SQL_ROW(db,
                 "SELECT count_before, bytes_before, items FROM backlog "
                 "WHERE queue = $1 AND through > $2 ORDER BY through LIMIT 1",
                 SQL_NUMBER(row->key), SQL_NUMBER(row->cursor)))
        return 0;
    state->count = row->chunked_count - wsn_db_number(db, 0);
    state->bytes = row->chunked_bytes - wsn_db_number(db, 1);
    g_autoptr(GArray) items = wsn_items_new();
    wsn_decode_items(wsn_db_value(db, 2), items);
    for (const wsn_item *item = WSN_ITEMS(items); item < WSN_ITEMS(items) + items->len; item++) {
        if (item->position > row->cursor)
            return item->position;
        state->count--;
        state->bytes -= item->size;
    }
    return 0;
}

/* Returns the first position that waits, or 0. */
static wsn_position describe_queue(wsn_store *store, const wsn_queue_row *row, const wsn_slot *slot,
                                   wsn_queue_state *state)
{
    const wsn_note *health = g_hash_table_lookup(store->health, WSN_KEY(row->key));
    state->cursor = row->cursor;
    state->read_ms = row->read_ms;
    state->failing_since_ms = health ? health->number : row->failing_ms;
    state->last_error = g_strdup(health ? health->text : row->last_error);

    wsn_position first = count_chunked(store, row, state);
    state->count += slot->end - slot->start;
    for (size_t i = slot->start; i < slot->end; i++)
        state->bytes += slot->tail[i].size;
    return first || slot->start == slot->end ? first : slot->tail[slot->start].position;
}

/* Each state comes with a position in `oldest_ms`, and leaves with that message's time. */
static void look_up_times(wsn_store *store, GArray *states, const GArray *positions)
{
    g_autoptr(GHashTable) times = g_hash_table_new(NULL, NULL);
    SQL_QUERY(store->db, "SELECT position, time_ms FROM messages WHERE position = ANY($1)",
              SQL_NUMBERS(positions));
    while (wsn_db_next(store->db))
        g_hash_table_insert(times, WSN_KEY(wsn_db_number(store->db, 0)),
                            WSN_KEY(wsn_db_number(store->db, 1)));
    for (size_t i = 0; i < states->len; i++) {
        int64_t *oldest = &g_array_index(states, wsn_queue_state, i).oldest_ms;
        *oldest = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(times, WSN_KEY(*oldest)));
    }
}

static void clear_state(void *state)
{
    g_free(((wsn_queue_state *)state)->last_error);
}

GArray *wsn_queues_describe(wsn_store *store, const wsn_key *keys, size_t count)
{
    GArray *states = g_array_sized_new(FALSE, FALSE, sizeof(wsn_queue_state), (guint)count);
    g_array_set_clear_func(states, clear_state);
    g_autoptr(GArray) rows = wsn_queues_read(store, keys, count);
    g_autoptr(GArray) firsts = wsn_numbers_new();
    for (size_t i = 0; i < count; i++) {
        wsn_queue_state state = { .queue = keys[i] };
        const wsn_slot *slot = wsn_slot_find_queue(store, keys[i]);
        const wsn_queue_row *row = slot && rows->len > 0 ? bsearch(&keys[i], rows->data, rows->len,
                                                                   sizeof *row, wsn_compare_numbers)
                                                         : NULL;
        if (row && (state.oldest_ms = describe_queue(store, row, slot, &state)))
            g_array_append_val(firsts, state.oldest_ms);
        g_array_append_val(states, state);
    }
    if (firsts->len > 0)
        look_up_times(store, states, firsts);
    return states;
}

typedef struct {
    wsn_op op;
    size_t count;
    wsn_key keys[];
} describe_op;

static wsn_status run_describe(wsn_store *store, wsn_op *op, wsn_error *err G_GNUC_UNUSED)
{
    describe_op *describe = (describe_op *)op;
    op->result = wsn_queues_describe(store, describe->keys, describe->count);
    return WSN_OK;
}

void wsn_store_describe(wsn_store *store, const wsn_key *queues, size_t count, wsn_done done)
{
    static const wsn_op_type DESCRIBE = { .is_repeatable = true,
                                          .run = run_describe,
                                          .free_result = (GDestroyNotify)g_array_unref };
    describe_op *describe = wsn_op_new(&DESCRIBE, sizeof *describe + count * sizeof *queues, done);
    for (; describe->count < count; describe->count++)
        describe->keys[describe->count] = queues[describe->count];
    wsn_op_submit(store, describe);
}

/* A page of what waits. */
typedef struct {
    wsn_position after;
    wsn_page_limit limit;
    GArray *items;
    int64_t bytes;
    bool is_full; /* and more waits */
} listing;

static void list_items(listing *list, const wsn_item *items, size_t count)
{
    for (size_t i = 0; i < count && !list->is_full; i++) {
        if (items[i].position <= list->after)
            continue;
        list->is_full =
            !wsn_page_has_room(list->limit, list->items->len, list->bytes, items[i].size);
        if (list->is_full)
            return;
        g_array_append_val(list->items, items[i]);
        list->bytes += items[i].size;
        list->after = items[i].position;
    }
}

static void list_waiting(wsn_store *store, const wsn_queue_row *row, listing *list)
{
    wsn_db *db = store->db;
    g_autoptr(GArray) chunk = wsn_items_new();
    list->after = MAX(list->after, row->cursor);
    for (wsn_position before = -1; !list->is_full && list->after < row->last_chunk;) {
        if (list->after == before) {
            wsn_db_fail(db, "the store is damaged: a backlog is incomplete; restore a backup");
            return;
        }
        before = list->after;
        SQL_QUERY(db,
                  "SELECT items FROM backlog WHERE queue = $1 AND through > $2 "
                  "ORDER BY through LIMIT $3",
                  SQL_NUMBER(row->key), SQL_NUMBER(list->after), SQL_NUMBER(CHUNKS_PAGE));
        while (!list->is_full && wsn_db_next(db)) {
            wsn_decode_items(wsn_db_value(db, 0), g_array_set_size(chunk, 0));
            list_items(list, WSN_ITEMS(chunk), chunk->len);
        }
    }
    const wsn_slot *slot = wsn_slot_find(store, row->key);
    if (slot->tail)
        list_items(list, slot->tail + slot->start, slot->end - slot->start);
}

void wsn_page_free(wsn_page *page)
{
    if (!page)
        return;
    for (size_t i = 0; i < page->count; i++)
        wsn_message_unref(page->entries[i].message);
    g_free(page->entries);
    g_free(page);
}

static wsn_page *read_page(wsn_store *store, const wsn_queue_row *row, wsn_position after,
                           wsn_page_limit limit)
{
    g_autoptr(GArray) items = wsn_items_new();
    listing list = { .after = after, .limit = limit, .items = items };
    list_waiting(store, row, &list);
    g_autofree wsn_message **messages = g_new(wsn_message *, items->len);
    wsn_messages_fetch(store, WSN_ITEMS(items), items->len, messages);

    wsn_page *page = g_new(wsn_page, 1);
    *page = (wsn_page){ g_new(wsn_entry, items->len), items->len, !list.is_full };
    for (size_t i = 0; i < page->count; i++) {
        page->entries[i] = (wsn_entry){ WSN_ITEMS(items)[i].position, row->key, messages[i] };
        if (!messages[i])
            wsn_db_fail(store->db, "the store is damaged: a message is missing; restore a backup");
    }
    return page;
}

typedef struct {
    wsn_op op;
    wsn_key queue;
    wsn_position position;
    wsn_page_limit limit;
    bool consume;
    char *reason;
} queue_op;

/* Sets `*rows` to hold the row of a queue that exists. */
static wsn_status find_queue(wsn_store *store, wsn_key queue, GArray **rows, wsn_error *err)
{
    *rows = wsn_queues_read(store, &queue, 1);
    if ((*rows)->len > 0 && wsn_slot_find_queue(store, queue))
        return WSN_OK;
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "that subscription or pull point has ended");
}

wsn_status wsn_queues_find_own(wsn_store *store, wsn_key queue, GArray **rows, wsn_error *err)
{
    WSN_TRY(find_queue(store, queue, rows, err));
    if (store->sharing_ops->owns(store, wsn_slot_find(store, queue)))
        return WSN_OK;
    return wsn_fail(err, WSN_CONFLICT, "another node has taken over that subscription");
}

static wsn_status run_read(wsn_store *store, wsn_op *op, wsn_error *err G_GNUC_UNUSED)
{
    queue_op *read = (queue_op *)op;
    g_autoptr(GArray) rows = NULL;
    if (find_queue(store, read->queue, &rows, NULL) == WSN_OK)
        op->result = read_page(store, WSN_QUEUE_ROWS(rows), read->position, read->limit);
    else
        op->result = g_memdup2(&(wsn_page){ .is_last = true }, sizeof(wsn_page));
    return WSN_OK;
}

void wsn_queues_move_cursor(wsn_store *store, wsn_key queue, wsn_position cursor)
{
    wsn_slot *slot = wsn_slot_find(store, queue);
    if (cursor <= slot->cursor)
        return;
    wsn_slot_move_cursor(store, slot, cursor);
    SQL_RUN(store->db, "UPDATE queues SET cursor = $2 WHERE key = $1", SQL_NUMBER(queue),
            SQL_NUMBER(cursor));
}

static wsn_status run_take(wsn_store *store, wsn_op *op, wsn_error *err)
{
    queue_op *take = (queue_op *)op;
    g_autoptr(GArray) rows = NULL;
    WSN_TRY(find_queue(store, take->queue, &rows, err));
    const wsn_queue_row *row = WSN_QUEUE_ROWS(rows);
    const wsn_slot *slot = wsn_slot_find(store, take->queue);

    wsn_position last =
        slot->start < slot->end ? slot->tail[slot->end - 1].position : row->last_chunk;
    wsn_position cursor = MIN(take->position, last);
    wsn_page *page = op->result = read_page(store, row, cursor, take->limit);
    if (take->consume && page->count > 0)
        cursor = page->entries[page->count - 1].position;
    wsn_queues_move_cursor(store, take->queue, cursor);
    op->succeeds_in_doubt = take->consume;

    int64_t now_ms = wsn_wall_ms();
    if (ABS(now_ms - row->read_ms) >= READ_PRECISION_MS)
        SQL_RUN(store->db, "UPDATE queues SET read_ms = $2 WHERE key = $1", SQL_NUMBER(take->queue),
                SQL_NUMBER(now_ms));
    return WSN_OK;
}

static wsn_status run_bury(wsn_store *store, wsn_op *op, wsn_error *err)
{
    queue_op *bury = (queue_op *)op;
    g_autoptr(GArray) rows = NULL;
    WSN_TRY(wsn_queues_find_own(store, bury->queue, &rows, err));

    /* The cursor passes nothing that has not become a dead letter. */
    for (wsn_position after = 0; after < bury->position;) {
        g_autoptr(GArray) items = wsn_items_new();
        listing list = { .after = after, .limit = { 1, 0 }, .items = items };
        list_waiting(store, WSN_QUEUE_ROWS(rows), &list);
        if (items->len == 0 || (after = list.after) > bury->position)
            break;
        wsn_holds_add(store, WSN_ITEMS(items), 1);
        wsn_dead_add(store, bury->queue, WSN_ITEMS(items), 1, bury->reason);
        wsn_queues_move_cursor(store, bury->queue, after);
    }
    return WSN_OK;
}

static void clear_bury(wsn_op *op)
{
    g_free(((queue_op *)op)->reason);
}

static void submit(wsn_store *store, const wsn_op_type *type, wsn_done done, queue_op arguments)
{
    queue_op *op = wsn_op_new(type, sizeof *op, done);
    arguments.op = op->op;
    *op = arguments;
    wsn_op_submit(store, op);
}

void wsn_store_read(wsn_store *store, wsn_key queue, wsn_position after, wsn_page_limit limit,
                    wsn_done done)
{
    static const wsn_op_type READ = { .is_repeatable = true,
                                      .run = run_read,
                                      .free_result = (GDestroyNotify)wsn_page_free };
    submit(store, &READ, done, (queue_op){ .queue = queue, .position = after, .limit = limit });
}

void wsn_store_take(wsn_store *store, wsn_key queue, wsn_position acknowledged,
                    wsn_page_limit limit, bool consume, wsn_done done)
{
    static const wsn_op_type TAKE = { .writes = true,
                                      .run = run_take,
                                      .free_result = (GDestroyNotify)wsn_page_free };
    submit(
        store, &TAKE, done,
        (queue_op){ .queue = queue, .position = acknowledged, .limit = limit, .consume = consume });
}

void wsn_store_bury(wsn_store *store, wsn_key queue, wsn_position position, const char *reason,
                    wsn_done done)
{
    static const wsn_op_type BURY = { .writes = true, .run = run_bury, .clear = clear_bury };
    submit(store, &BURY, done,
           (queue_op){ .queue = queue, .position = position, .reason = g_strdup(reason) });
}
