#include "store/core.h"

static void clear_node(void *node)
{
    g_free(((wsn_node *)node)->name);
}

static wsn_status list(wsn_store *store, void *nodes, wsn_error *err G_GNUC_UNUSED)
{
    store->sharing_ops->list(store, nodes);
    return WSN_OK;
}

wsn_status wsn_cluster_list(wsn_store *store, GArray **out, wsn_error *err)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(wsn_node));
    g_array_set_clear_func(nodes, clear_node);
    WSN_TRY(wsn_store_call(store, false, list, nodes, err));
    *out = g_steal_pointer(&nodes);
    return WSN_OK;
}

typedef struct {
    const char *node;
    wsn_node_mode mode;
} mode_change;

static wsn_status set_mode(wsn_store *store, void *context, wsn_error *err)
{
    const mode_change *change = context;
    return store->sharing_ops->set_mode(store, change->node, change->mode, err);
}

wsn_status wsn_cluster_set_mode(wsn_store *store, const char *node, wsn_node_mode mode,
                                wsn_error *err)
{
    return wsn_store_call(store, true, set_mode, &(mode_change){ node, mode }, err);
}

static wsn_status rebalance(wsn_store *store, void *moved, wsn_error *err G_GNUC_UNUSED)
{
    *(int64_t *)moved = store->sharing_ops->rebalance(store);
    return WSN_OK;
}

wsn_status wsn_cluster_rebalance(wsn_store *store, int64_t *moved, wsn_error *err)
{
    return wsn_store_call(store, true, rebalance, moved, err);
}
