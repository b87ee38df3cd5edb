/* Dead letters. A row is one burial: messages of one queue and segment that died together. */
#include "base/clock.h"
#include "store/core.h"

enum {
    BURIALS_PER_SLICE = 128
};

int64_t wsn_dead_letter_id(int64_t burial, wsn_position position)
{
    return burial * WSN_SEGMENT + position % WSN_SEGMENT;
}

void wsn_dead_add(wsn_store *store, wsn_key queue, const wsn_item *items, size_t count,
                  const char *reason)
{
    int64_t burial = ++store->marks.burials;
    store->marks.dead_count += (int64_t)count;
    wsn_value encoded = wsn_encode_items(store->buffer, items, count);
    SQL_RUN(store->db,
            "INSERT INTO dead VALUES ($1, $2, $3, $4, "
            "coalesce((SELECT keeps_dead FROM records WHERE key = $2), 0), "
            "coalesce((SELECT label FROM records WHERE key = $2), $5), $6, $7)",
            SQL_NUMBER(burial), SQL_NUMBER(queue), SQL_NUMBER(items->position / WSN_SEGMENT),
            SQL_NUMBER(wsn_wall_ms()), SQL_TEXT(""), SQL_TEXT(reason ? reason : ""), encoded);
}

typedef struct {
    int64_t number;
    wsn_key queue;
    int64_t time_ms;
    char *label, *reason;
    GArray *items;
    size_t first, end; /* the items that are selected */
} burial;

#define SELECT_BURIALS "SELECT burial, queue, time_ms, label, reason, items FROM dead "

static void clear_burial(void *element)
{
    burial *b = element;
    g_free(b->label);
    g_free(b->reason);
    g_array_unref(b->items);
}

static int64_t letter_id(const burial *b, size_t index)
{
    return wsn_dead_letter_id(b->number, WSN_ITEMS(b->items)[index].position);
}

static void select_items(burial *b, const wsn_dead_selection *selection)
{
    if ((selection->label && !g_str_has_prefix(b->label, selection->label)) ||
        (selection->buried_before_ms && b->time_ms >= selection->buried_before_ms))
        return;
    while (b->first < b->items->len && letter_id(b, b->first) < selection->first)
        b->first++;
    for (b->end = b->first; b->end < b->items->len; b->end++) {
        if (selection->last && letter_id(b, b->end) > selection->last)
            break;
    }
}

/* The rows of the query that was just made. */
static GArray *read_burials(wsn_db *db, const wsn_dead_selection *selection)
{
    GArray *burials = g_array_new(FALSE, FALSE, sizeof(burial));
    g_array_set_clear_func(burials, clear_burial);
    while (wsn_db_next(db)) {
        burial b = {
            .number = wsn_db_number(db, 0),
            .queue = wsn_db_number(db, 1),
            .time_ms = wsn_db_number(db, 2),
            .label = g_strdup(wsn_db_text(db, 3)),
            .reason = g_strdup(wsn_db_text(db, 4)),
            .items = wsn_items_new(),
        };
        wsn_decode_items(wsn_db_value(db, 5), b.items);
        select_items(&b, selection);
        g_array_append_val(burials, b);
    }
    return burials;
}

/* Deletes the selected letters, and returns their bytes. */
static int64_t purge(wsn_store *store, burial *b)
{
    wsn_db *db = store->db;
    const wsn_item *items = WSN_ITEMS(b->items) + b->first;
    size_t count = b->end - b->first;
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += items[i].size;
    wsn_holds_drop(store, items, count);
    store->marks.dead_count -= (int64_t)count;
    wsn_purged_add(store, b->queue, items, count, NULL);

    g_array_remove_range(b->items, (guint)b->first, (guint)count);
    wsn_value rest = wsn_encode_items(store->buffer, WSN_ITEMS(b->items), b->items->len);
    if (b->items->len > 0)
        SQL_RUN(db, "UPDATE dead SET items = $2 WHERE burial = $1", SQL_NUMBER(b->number), rest);
    else
        SQL_RUN(db, "DELETE FROM dead WHERE burial = $1", SQL_NUMBER(b->number));
    return bytes;
}

bool wsn_dead_expire_step(wsn_store *store)
{
    int64_t max_age_ms = store->limits.dead_letter_max_age_ms, bytes = 0;
    if (max_age_ms <= 0)
        return false;
    SQL_QUERY(store->db,
              SELECT_BURIALS "WHERE kept = 0 AND time_ms <= $1 ORDER BY time_ms LIMIT 16",
              SQL_NUMBER(wsn_retention_now_ms(store) - max_age_ms));
    g_autoptr(GArray) burials = read_burials(store->db, &(wsn_dead_selection){ 0 });
    for (size_t i = 0; i < burials->len && bytes < WSN_SLICE_BYTES; i++) {
        burial *b = &g_array_index(burials, burial, i);
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(store->expired_letters, b->label));
        g_hash_table_insert(store->expired_letters, g_strdup(b->label),
                            GSIZE_TO_POINTER(count + b->end));
        bytes += purge(store, b);
    }
    return burials->len > 0;
}

void wsn_dead_log_expired(wsn_store *store)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, store->expired_letters);
    for (void *label, *count; g_hash_table_iter_next(&iter, &label, &count);) {
        wsn_log_write(&store->log, WSN_LOG_WARNING,
                      "deleted %zu dead letter(s) of %s, older than dead_letters.max_age",
                      GPOINTER_TO_SIZE(count), (const char *)label);
        g_hash_table_iter_remove(&iter);
    }
}

/* A walk through a selection, one slice a round. */
typedef struct walk walk;
struct walk {
    wsn_dead_selection selection; /* `first` moves on */
    bool is_over;

    /* Gets each burial with selected items. Returns false to end the slice after it. */
    bool (*visit)(wsn_store *store, walk *w, burial *b);

    wsn_dead_tally tally;
    int64_t bytes;
    wsn_page_limit limit;
    GArray *letters;
};

static wsn_status walk_slice(wsn_store *store, void *context, wsn_error *err G_GNUC_UNUSED)
{
    walk *w = context;
    wsn_db *db = store->db;
    wsn_value first = SQL_NUMBER(w->selection.first / WSN_SEGMENT);
    wsn_value last = SQL_NUMBER(w->selection.last ? w->selection.last / WSN_SEGMENT : INT64_MAX);
    if (w->selection.queue)
        SQL_QUERY(db,
                  SELECT_BURIALS
                  "WHERE queue = $4 AND burial BETWEEN $1 AND $2 ORDER BY burial LIMIT $3",
                  first, last, SQL_NUMBER(BURIALS_PER_SLICE), SQL_NUMBER(w->selection.queue));
    else
        SQL_QUERY(db, SELECT_BURIALS "WHERE burial BETWEEN $1 AND $2 ORDER BY burial LIMIT $3",
                  first, last, SQL_NUMBER(BURIALS_PER_SLICE));
    g_autoptr(GArray) burials = read_burials(db, &w->selection);
    for (size_t i = 0; i < burials->len; i++) {
        burial *b = &g_array_index(burials, burial, i);
        w->selection.first = wsn_dead_letter_id(b->number + 1, 0);
        if (b->first < b->end && !w->visit(store, w, b))
            return WSN_OK;
    }
    w->is_over = burials->len < BURIALS_PER_SLICE;
    return WSN_OK;
}

static wsn_status walk_all(wsn_store *store, walk *w, wsn_error *err)
{
    while (!w->is_over)
        WSN_TRY(wsn_store_call(store, false, walk_slice, w, err));
    return WSN_OK;
}

static bool list_letters(wsn_store *store, walk *w, burial *b)
{
    const wsn_item *items = WSN_ITEMS(b->items) + b->first;
    size_t count = 0, selected = MIN(b->end - b->first, WSN_SEGMENT);
    while (count < selected &&
           wsn_page_has_room(w->limit, w->letters->len + count, w->bytes, items[count].size))
        w->bytes += items[count++].size;
    wsn_message *messages[WSN_SEGMENT];
    wsn_messages_fetch(store, items, count, messages);
    for (size_t i = 0; i < count; i++) {
        if (!messages[i])
            continue;
        wsn_dead_letter letter = { letter_id(b, b->first + i), b->queue,   g_strdup(b->label),
                                   g_strdup(b->reason),        b->time_ms, messages[i] };
        g_array_append_val(w->letters, letter);
    }
    w->is_over = count < selected || w->letters->len == w->limit.count;
    return !w->is_over;
}

static void clear_letter(void *element)
{
    wsn_dead_letter *letter = element;
    g_free(letter->label);
    g_free(letter->reason);
    wsn_message_unref(letter->message);
}

wsn_status wsn_archive_list_dead(wsn_store *store, const wsn_dead_selection *selection,
                                 wsn_page_limit limit, GArray **out, wsn_error *err)
{
    g_autoptr(GArray) letters = g_array_new(FALSE, FALSE, sizeof(wsn_dead_letter));
    g_array_set_clear_func(letters, clear_letter);
    walk w = { *selection, .visit = list_letters, .limit = limit, .letters = letters };
    WSN_TRY(walk_all(store, &w, err));
    *out = g_steal_pointer(&letters);
    return WSN_OK;
}

static bool count_letters(wsn_store *store G_GNUC_UNUSED, walk *w, burial *b)
{
    w->tally.count += (int64_t)(b->end - b->first);
    w->tally.last = letter_id(b, b->end - 1);
    return true;
}

static wsn_status count_all(wsn_store *store, void *tally, wsn_error *err G_GNUC_UNUSED)
{
    *(wsn_dead_tally *)tally =
        (wsn_dead_tally){ store->marks.dead_count,
                          wsn_dead_letter_id(store->marks.burials, WSN_SEGMENT - 1) };
    return WSN_OK;
}

wsn_status wsn_archive_count_dead(wsn_store *store, const wsn_dead_selection *selection,
                                  wsn_dead_tally *out, wsn_error *err)
{
    if (!selection->queue && !selection->label && !selection->first && !selection->last &&
        !selection->buried_before_ms)
        return wsn_store_call(store, false, count_all, out, err);
    walk w = { *selection, .visit = count_letters };
    WSN_TRY(walk_all(store, &w, err));
    *out = w.tally;
    return WSN_OK;
}

static bool purge_letters(wsn_store *store, walk *w, burial *b)
{
    count_letters(store, w, b);
    w->bytes += purge(store, b);
    return w->bytes < WSN_SLICE_BYTES;
}

wsn_status wsn_archive_purge_dead(wsn_store *store, const wsn_dead_selection *selection,
                                  wsn_progress progress, int64_t *purged, wsn_error *err)
{
    *purged = 0;
    wsn_dead_tally all;
    WSN_TRY(wsn_archive_count_dead(store, selection, &all, err));
    walk w = { *selection, .is_over = all.count == 0, .visit = purge_letters };
    w.selection.last = all.last;
    while (!w.is_over) {
        WSN_TRY(wsn_progress_report(progress, *purged, all.count, err));
        w.bytes = 0;
        WSN_TRY(wsn_store_call(store, true, walk_slice, &w, err));
        *purged = w.tally.count;
    }
    return WSN_OK;
}
