/* A store with one node, which owns every queue and has nobody's news to wait for. */
#include "store/core.h"

static void begin(wsn_store *store, wsn_access access)
{
    wsn_db_begin(store->db, access == WSN_WRITES);
}

static void load(wsn_store *store, bool is_first)
{
    wsn_db_begin(store->db, false);
    wsn_load_all(store, is_first);
}

static void conclude(wsn_store *store G_GNUC_UNUSED)
{
}

static void place(wsn_store *store G_GNUC_UNUSED, wsn_slot *slot G_GNUC_UNUSED,
                  const char *partition G_GNUC_UNUSED)
{
}

static bool owns(wsn_store *store G_GNUC_UNUSED, const wsn_slot *slot G_GNUC_UNUSED)
{
    return true;
}

static void save_cursors(wsn_store *store, const GArray *queues, const GArray *cursors)
{
    for (size_t i = 0; i < queues->len; i++)
        SQL_RUN(store->db, "UPDATE queues SET cursor = $2 WHERE key = $1",
                SQL_NUMBER(WSN_NUMBERS(queues)[i]), SQL_NUMBER(WSN_NUMBERS(cursors)[i]));
}

static bool share_out(wsn_store *store G_GNUC_UNUSED)
{
    return false;
}

static bool wait_for(wsn_store *store, int timeout_ms)
{
    wsn_store_sleep(store, -1, timeout_ms);
    return false;
}

static void list(wsn_store *store, GArray *nodes)
{
    wsn_node node = {
        .epoch = 1,
        .name = g_strdup(store->node_name),
        .is_self = true,
        .joined_ms = store->opened_ms,
    };
    if (SQL_ROW(store->db, "SELECT count(partition), count(DISTINCT partition) FROM records")) {
        node.queues = wsn_db_number(store->db, 0);
        node.partitions = wsn_db_number(store->db, 1);
    }
    g_array_append_val(nodes, node);
}

static wsn_status set_mode(wsn_store *store, const char *node G_GNUC_UNUSED,
                           wsn_node_mode mode G_GNUC_UNUSED, wsn_error *err)
{
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "the realm %s has no cluster: that takes `store = postgresql://...`",
                    store->realm);
}

static int64_t rebalance(wsn_store *store G_GNUC_UNUSED)
{
    return 0;
}

const wsn_sharing_ops wsn_solo_ops = {
    .begin = begin,
    .conclude = conclude,
    .load = load,
    .place = place,
    .owns = owns,
    .works = owns,
    .save_cursors = save_cursors,
    .share_out = share_out,
    .wait = wait_for,
    .list = list,
    .set_mode = set_mode,
    .rebalance = rebalance,
};
