/* The sweeper follows a moment behind the appends. What a queue has not dealt with by then it
 * writes down in chunks, so that the tail, and with it memory and the work at a start, stay small.
 *
 * A pass takes many commits. A crash in between is harmless: a queue's `last_chunk` says how much
 * of the tail its chunks have already. */
#include "base/clock.h"
#include "store/core.h"

enum {
    /* Any of these makes a pass due. */
    TAIL_MS = 5000,
    TAIL_POSITIONS = 16384,
    TAIL_BYTES = 32 << 20,
    TAIL_ITEMS = 1 << 17,

    GRACE_MS = 100, /* for the deliveries that are under way */
    QUEUES_PER_STEP = 8,
    TOPICS_PER_STEP = 16,
};

/* The number of items from the first that make one chunk. */
static size_t chunk_length(const wsn_item *items, size_t count, wsn_position through,
                           int64_t *bytes)
{
    size_t length = 0;
    while (length < count && items[length].position <= through && *bytes < WSN_SLICE_BYTES &&
           items[length].position / WSN_SEGMENT == items->position / WSN_SEGMENT)
        *bytes += items[length++].size;
    return length;
}

void wsn_sweep_queue(wsn_store *store, const wsn_queue_row *given, wsn_position through)
{
    wsn_queue_row row = *given;
    wsn_slot *slot = wsn_slot_find(store, row.key);
    while (slot->start < slot->end && slot->tail[slot->start].position <= through) {
        const wsn_item *items = slot->tail + slot->start;
        int64_t bytes = 0;
        size_t count = chunk_length(items, slot->end - slot->start, through, &bytes);
        row.last_chunk = items[count - 1].position;
        row.first_chunk = row.first_chunk ? row.first_chunk : row.last_chunk;
        wsn_holds_add(store, items, count);
        wsn_value encoded = wsn_encode_items(store->buffer, items, count);
        SQL_RUN(store->db, "INSERT INTO backlog VALUES ($1, $2, $3, $4, $5)", SQL_NUMBER(row.key),
                SQL_NUMBER(row.last_chunk), SQL_NUMBER(row.chunked_count),
                SQL_NUMBER(row.chunked_bytes), encoded);
        row.chunked_count += (int64_t)count;
        row.chunked_bytes += bytes;
        wsn_slot_trim_tail(store, slot, row.last_chunk);
    }
    if (row.last_chunk != given->last_chunk)
        SQL_RUN(store->db,
                "UPDATE queues SET (first_chunk, last_chunk, chunked_count, chunked_bytes) = "
                "($2, $3, $4, $5) WHERE key = $1",
                SQL_NUMBER(row.key), SQL_NUMBER(row.first_chunk), SQL_NUMBER(row.last_chunk),
                SQL_NUMBER(row.chunked_count), SQL_NUMBER(row.chunked_bytes));
    if (slot->start == slot->end)
        wsn_slot_drop_tail(store, slot);
}

static bool tail_exceeds(const wsn_store *store, int64_t times)
{
    return store->marks.head - store->marks.swept >= times * TAIL_POSITIONS ||
           store->tail_bytes >= times * TAIL_BYTES || store->tail_items >= times * TAIL_ITEMS;
}

bool wsn_sweep_is_far_behind(const wsn_store *store)
{
    return tail_exceeds(store, 3);
}

void wsn_sweep_abandon(wsn_store *store)
{
    g_clear_pointer(&store->sweep.queues, g_array_unref);
    g_clear_pointer(&store->sweep.topics, g_ptr_array_unref);
    store->sweep.target = 0;
}

int64_t wsn_sweep_plan(wsn_store *store, int64_t now_ms)
{
    wsn_sweep *sweep = &store->sweep;
    if (!sweep->target) {
        if (store->marks.head == store->marks.swept)
            return INT64_MAX;
        if (now_ms < store->swept_ms + TAIL_MS && !tail_exceeds(store, 1))
            return store->swept_ms + TAIL_MS;
        sweep->target = store->marks.head;
        sweep->starts_ms = now_ms + GRACE_MS;
    }
    return tail_exceeds(store, 2) ? now_ms : sweep->starts_ms;
}

void wsn_sweep_hurry(wsn_store *store)
{
    if (store->marks.head == store->marks.swept)
        return;
    if (!store->sweep.queues)
        store->sweep.target = store->marks.head;
    store->sweep.starts_ms = 0;
    store->chores |= 1U << WSN_CHORE_SWEEP;
}

static void start_pass(wsn_store *store)
{
    wsn_sweep *sweep = &store->sweep;
    sweep->queues = wsn_numbers_new();
    g_autoptr(GList) slots = g_hash_table_get_keys(store->late);
    for (GList *link = slots; link; link = link->next) {
        wsn_slot *slot = link->data;
        if (slot->start == slot->end)
            wsn_slot_drop_tail(store, slot);
        else if (slot->tail[slot->start].position <= sweep->target)
            g_array_append_val(sweep->queues, slot->key);
    }
    g_array_sort(sweep->queues, wsn_compare_numbers);

    sweep->topics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GList) topics = g_hash_table_get_keys(store->fresh_topics);
    for (GList *link = topics; link; link = link->next)
        g_ptr_array_add(sweep->topics, g_strdup(link->data));
}

static void sweep_some_queues(wsn_store *store)
{
    GArray *keys = store->sweep.queues;
    guint count = MIN(keys->len, QUEUES_PER_STEP);
    g_autoptr(GArray) rows = wsn_queues_read(store, WSN_NUMBERS(keys) + keys->len - count, count);
    g_array_set_size(keys, keys->len - count);
    for (size_t i = 0; i < rows->len; i++) {
        if (wsn_slot_find_queue(store, WSN_QUEUE_ROWS(rows)[i].key))
            wsn_sweep_queue(store, &WSN_QUEUE_ROWS(rows)[i], store->sweep.target);
    }
}

static void sweep_some_topics(wsn_store *store)
{
    GPtrArray *topics = store->sweep.topics;
    for (size_t i = 0; i < TOPICS_PER_STEP && topics->len > 0; i++) {
        g_autofree char *topic = g_ptr_array_steal_index_fast(topics, topics->len - 1);
        wsn_current_sweep(store, topic, store->sweep.target);
    }
}

bool wsn_sweep_step(wsn_store *store)
{
    wsn_sweep *sweep = &store->sweep;
    if (!sweep->target)
        return false;
    if (!sweep->queues)
        start_pass(store);
    if (sweep->queues->len > 0)
        sweep_some_queues(store);
    else
        sweep_some_topics(store);
    if (sweep->queues->len > 0 || sweep->topics->len > 0)
        return true;

    store->marks.swept = sweep->target;
    store->swept_ms = wsn_steady_ms();
    store->tail_bytes = 0;
    store->chores |= 1U << WSN_CHORE_HISTORY;
    wsn_sweep_abandon(store);
    return false;
}
