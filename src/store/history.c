/* Looking through the stored messages. They have no index but their position, since each index
 * would cost every publish a page; so these searches read on, a slice each round. */
#include "store/core.h"

enum {
    ROWS_PER_SLICE = 1024
};

typedef struct {
    wsn_history_selection selection; /* `after` or `before` moves on */
    wsn_page_limit limit;
    GArray *found;
    int64_t bytes;
    bool is_over;
} search;

#define SELECT_HISTORY                                                                             \
    "SELECT position, size, time_ms, is_publication, audience, topic FROM messages "               \
    "WHERE position > $1 AND position < $2 ORDER BY position "

static bool is_selected(wsn_db *db, const wsn_history_selection *selection)
{
    int64_t time_ms = wsn_db_number(db, 2);
    return wsn_db_number(db, 3) && time_ms >= selection->since_ms &&
           (!selection->until_ms || time_ms <= selection->until_ms) &&
           (!selection->only_unmatched || wsn_db_number(db, 4) == 0) &&
           (!selection->topic || g_strcmp0(wsn_db_text(db, 5), selection->topic) == 0);
}

/* Gives the publications from `first` on their messages. */
static void fetch_found(wsn_store *store, search *s, size_t first)
{
    size_t count = s->found->len - first;
    wsn_item items[ROWS_PER_SLICE] = { 0 };
    wsn_message *messages[ROWS_PER_SLICE];
    wsn_publication *rising[ROWS_PER_SLICE];
    for (size_t i = 0; i < count; i++) {
        size_t index = first + (s->selection.newest_first ? count - 1 - i : i);
        rising[i] = &g_array_index(s->found, wsn_publication, index);
        items[i].position = rising[i]->position;
    }
    wsn_messages_fetch(store, items, count, messages);
    for (size_t i = 0; i < count; i++)
        rising[i]->message = messages[i];
}

static wsn_status search_slice(wsn_store *store, void *context, wsn_error *err G_GNUC_UNUSED)
{
    search *s = context;
    wsn_history_selection *selection = &s->selection;
    wsn_db *db = store->db;
    SQL_QUERY(
        db, selection->newest_first ? SELECT_HISTORY "DESC LIMIT $3" : SELECT_HISTORY "LIMIT $3",
        SQL_NUMBER(MAX(selection->after, store->marks.expired)),
        SQL_NUMBER(selection->before ? selection->before : INT64_MAX), SQL_NUMBER(ROWS_PER_SLICE));
    size_t rows = 0, first = s->found->len;
    for (; s->found->len < s->limit.count && wsn_db_next(db); rows++) {
        wsn_publication publication = { wsn_db_number(db, 0), (size_t)wsn_db_number(db, 4), NULL };
        *(selection->newest_first ? &selection->before : &selection->after) = publication.position;
        if (!is_selected(db, selection))
            continue;
        if (!wsn_page_has_room(s->limit, s->found->len, s->bytes, wsn_db_number(db, 1)))
            break;
        s->bytes += wsn_db_number(db, 1);
        g_array_append_val(s->found, publication);
    }
    s->is_over = rows < ROWS_PER_SLICE;
    fetch_found(store, s, first);
    return WSN_OK;
}

static void clear_publication(void *publication)
{
    wsn_message_unref(((wsn_publication *)publication)->message);
}

wsn_status wsn_archive_list_history(wsn_store *store, const wsn_history_selection *selection,
                                    wsn_page_limit limit, GArray **out, wsn_error *err)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(wsn_publication));
    g_array_set_clear_func(found, clear_publication);
    search s = { .selection = *selection, .limit = limit, .found = found };
    while (!s.is_over)
        WSN_TRY(wsn_store_call(store, false, search_slice, &s, err));
    *out = g_steal_pointer(&found);
    return WSN_OK;
}

typedef struct {
    const wsn_id *id;
    wsn_position after, head;
    wsn_trace *trace;
} tracing;

/* Whether the list of items in `column` has that position. */
static bool lists(wsn_db *db, int column, wsn_position position)
{
    g_autoptr(GArray) items = wsn_items_new();
    wsn_decode_items(wsn_db_value(db, column), items);
    return items->len > 0 &&
           bsearch(&position, items->data, items->len, sizeof(wsn_item), wsn_compare_numbers);
}

/* Adds those for whom it died or was dropped, and strikes them from `others`. */
static void trace_dead(wsn_db *db, wsn_position position, GHashTable *others, GArray *recipients)
{
    SQL_QUERY(
        db,
        "SELECT queue, items, burial, label, reason FROM dead WHERE segment = $1 UNION ALL "
        "SELECT queue, items, 0, label, why_dropped FROM purged LEFT JOIN records ON key = queue "
        "WHERE segment = $1",
        SQL_NUMBER(position / WSN_SEGMENT));
    while (wsn_db_next(db)) {
        if (!lists(db, 1, position))
            continue;
        int64_t burial = wsn_db_number(db, 2);
        wsn_recipient recipient = {
            .position = position,
            .queue = wsn_db_number(db, 0),
            .label = g_strdup(wsn_db_text(db, 3)),
            .fate = burial               ? WSN_FATE_DEAD
                    : wsn_db_text(db, 4) ? WSN_FATE_GIVEN_UP
                                         : WSN_FATE_PURGED,
            .reason = g_strdup(wsn_db_text(db, 4)),
            .dead_letter = burial ? wsn_dead_letter_id(burial, position) : 0,
        };
        g_array_append_val(recipients, recipient);
        g_hash_table_remove(others, WSN_KEY(recipient.queue));
    }
}

static void trace_others(wsn_store *store, wsn_position position, GHashTable *others,
                         GArray *recipients)
{
    wsn_db *db = store->db;
    g_autoptr(GArray) keys = wsn_numbers_of_keys(others);
    SQL_QUERY(db,
              "SELECT q.key, cursor, ending, label, CASE WHEN ending > 0 THEN body END "
              "FROM queues q JOIN records r ON r.key = q.key WHERE q.key = ANY($1) ORDER BY q.key",
              SQL_NUMBERS(keys));
    while (wsn_db_next(db)) {
        wsn_recipient recipient = { .position = position,
                                    .queue = wsn_db_number(db, 0),
                                    .label = g_strdup(wsn_db_text(db, 3)) };
        const wsn_slot *slot = wsn_slot_find_queue(store, recipient.queue);
        if (position <= MAX(wsn_db_number(db, 1), slot ? slot->cursor : 0)) {
            recipient.fate = WSN_FATE_DELIVERED;
        } else if (wsn_db_number(db, 2) != WSN_QUEUE_OPEN) {
            /* If buried, it is on its way to the dead letters and has no id yet. */
            recipient.fate =
                wsn_db_number(db, 2) == WSN_QUEUE_BURIED ? WSN_FATE_DEAD : WSN_FATE_GIVEN_UP;
            recipient.reason = g_strdup(wsn_db_text(db, 4));
        }
        g_array_append_val(recipients, recipient);
        g_hash_table_remove(others, WSN_KEY(recipient.queue));
    }
    for (size_t i = 0; i < keys->len; i++) {
        wsn_recipient recipient = { position, WSN_NUMBERS(keys)[i], .fate = WSN_FATE_UNKNOWN };
        if (g_hash_table_contains(others, WSN_KEY(recipient.queue)))
            g_array_append_val(recipients, recipient);
    }
}

static void trace_position(wsn_store *store, wsn_position position, wsn_trace *trace)
{
    wsn_db *db = store->db;
    if (!trace->message)
        trace->message = wsn_messages_fetch_one(store, position);
    g_autoptr(GArray) keys = wsn_numbers_new();
    if (SQL_ROW(db, "SELECT recipients FROM messages WHERE position = $1", SQL_NUMBER(position)))
        wsn_decode_numbers(wsn_db_value(db, 0), keys);
    g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < keys->len; i++)
        g_hash_table_add(others, WSN_KEY(WSN_NUMBERS(keys)[i]));
    trace_dead(db, position, others, trace->recipients);
    trace_others(store, position, others, trace->recipients);
}

static wsn_status trace_slice(wsn_store *store, void *context, wsn_error *err G_GNUC_UNUSED)
{
    tracing *t = context;
    wsn_db *db = store->db;
    t->head = MIN(t->head, store->marks.head);
    SQL_QUERY(db,
              "SELECT position, id FROM messages WHERE position > $1 ORDER BY position LIMIT $2",
              SQL_NUMBER(t->after), SQL_NUMBER(ROWS_PER_SLICE));
    t->after = t->head;
    while (wsn_db_next(db)) {
        t->after = wsn_db_number(db, 0);
        wsn_value id = wsn_db_value(db, 1);
        if (id.size == sizeof *t->id && memcmp(id.data, t->id, id.size) == 0) {
            trace_position(store, t->after, t->trace);
            break;
        }
    }
    return WSN_OK;
}

static void clear_recipient(void *element)
{
    wsn_recipient *recipient = element;
    g_free(recipient->label);
    g_free(recipient->reason);
}

void wsn_trace_free(wsn_trace *trace)
{
    if (!trace)
        return;
    wsn_message_unref(trace->message);
    g_array_unref(trace->recipients);
    g_free(trace);
}

wsn_status wsn_archive_trace(wsn_store *store, const wsn_id *id, wsn_trace **out, wsn_error *err)
{
    g_autoptr(wsn_trace) trace = g_new0(wsn_trace, 1);
    trace->recipients = g_array_new(FALSE, FALSE, sizeof(wsn_recipient));
    g_array_set_clear_func(trace->recipients, clear_recipient);
    for (tracing t = { .id = id, .head = INT64_MAX, .trace = trace }; t.after < t.head;)
        WSN_TRY(wsn_store_call(store, false, trace_slice, &t, err));
    if (!trace->message)
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                        "no message with the id %s is stored: it was never accepted here, or has "
                        "left the history (history.max_age, history.max_bytes)",
                        wsn_id_format(id).text);
    *out = g_steal_pointer(&trace);
    return WSN_OK;
}

static wsn_status measure(wsn_store *store, void *context, wsn_error *err G_GNUC_UNUSED)
{
    wsn_store_usage *usage = context;
    if (store->db->failed)
        return WSN_OK;
    store->db->ops->measure(store->db, usage);
    int64_t above_reserve = usage->free_bytes - store->limits.min_free_bytes;
    usage->spare_bytes =
        usage->free_bytes < 0 ? INT64_MAX : MAX(above_reserve, WSN_TIGHT_BYTES) - WSN_TIGHT_BYTES;
    usage->is_in_memory = !store->path && !store->sharing;
    usage->history_bytes = store->marks.history_bytes;
    return WSN_OK;
}

wsn_status wsn_archive_usage(wsn_store *store, wsn_store_usage *out, wsn_error *err)
{
    return wsn_store_call(store, false, measure, out, err);
}
