/* What left a queue undelivered and is no dead letter now. It is remembered for as long as the
 * messages may be there, or a trace would take them for delivered. */
#include "store/core.h"

void wsn_purged_add(wsn_store *store, wsn_key queue, const wsn_item *items, size_t count,
                    const char *why_dropped)
{
    int64_t serial = ++store->marks.burials;
    wsn_value encoded = wsn_encode_items(store->buffer, items, count);
    SQL_RUN(store->db, "INSERT INTO purged VALUES ($1, $2, $3, $4, $5)",
            SQL_NUMBER(items->position / WSN_SEGMENT), SQL_NUMBER(serial), SQL_NUMBER(queue),
            encoded, SQL_TEXT(why_dropped));
}

typedef struct {
    wsn_op op;
    wsn_key queue;
    char *why;
    size_t count;
    wsn_item items[];
} drop_op;

static wsn_status run_drop(wsn_store *store, wsn_op *op, wsn_error *err)
{
    const drop_op *drop = (drop_op *)op;
    g_autoptr(GArray) rows = NULL;
    WSN_TRY(wsn_queues_find_own(store, drop->queue, &rows, err));
    for (size_t first = 0, end = 0; first < drop->count; first = end) {
        int64_t segment = drop->items[first].position / WSN_SEGMENT;
        while (end < drop->count && drop->items[end].position / WSN_SEGMENT == segment)
            end++;
        wsn_purged_add(store, drop->queue, drop->items + first, end - first, drop->why);
    }
    return WSN_OK;
}

static void clear_drop(wsn_op *op)
{
    g_free(((drop_op *)op)->why);
}

void wsn_store_drop(wsn_store *store, wsn_key queue, const wsn_position *positions, size_t count,
                    const char *why)
{
    static const wsn_op_type DROP = { .writes = true, .run = run_drop, .clear = clear_drop };
    drop_op *drop = wsn_op_new(&DROP, sizeof *drop + count * sizeof(wsn_item), WSN_IGNORE);
    drop->queue = queue;
    drop->why = g_strdup(why);
    for (; drop->count < count; drop->count++)
        drop->items[drop->count] = (wsn_item){ .position = positions[drop->count] };
    wsn_op_submit(store, drop);
    /* Apart from that, so that it holds while writes fail. */
    wsn_store_advance(store, queue, positions[count - 1]);
}
