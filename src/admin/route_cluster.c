/* The nodes that share a realm's store. */
#include <string.h>

#include "admin/describe.h"
#include "admin/routes.h"
#include "store/cluster.h"

static wsn_status add_nodes(wsn_realm *realm, json_t *items, wsn_error *err)
{
    static const char *const modes[] = { [WSN_NODE_ACTIVE] = "active",
                                         [WSN_NODE_SUSPENDED] = "suspended",
                                         [WSN_NODE_DRAINING] = "draining" };
    g_autoptr(GArray) nodes = NULL;
    WSN_TRY(wsn_cluster_list(wsn_realm_store(realm), &nodes, err));
    for (guint i = 0; i < nodes->len; i++) {
        const wsn_node *node = &g_array_index(nodes, wsn_node, i);
        bool is_drained = node->mode == WSN_NODE_DRAINING && node->queues == 0;
        json_array_append_new(
            items, json_pack("{sssssssbsosIsI}", "realm", wsn_realm_name(realm), "node", node->name,
                             "mode", is_drained ? "drained" : modes[node->mode], "self",
                             node->is_self, "joined", wsn_describe_time(node->joined_ms), "queues",
                             (json_int_t)node->queues, "partitions", (json_int_t)node->partitions));
    }
    return WSN_OK;
}

wsn_status wsn_route_cluster(wsn_inquiry *request, wsn_error *err)
{
    g_autoptr(json_t) items = json_array();
    for (guint i = 0; i < request->admin->realms->len; i++)
        WSN_TRY(add_nodes(request->admin->realms->pdata[i], items, err));
    request->result = json_pack("{sO}", "items", items);
    return WSN_OK;
}

static wsn_status act(const wsn_inquiry *request, wsn_store *store, int64_t *moved, wsn_error *err)
{
    static const char *const verbs[] = { [WSN_NODE_ACTIVE] = "resume",
                                         [WSN_NODE_SUSPENDED] = "suspend",
                                         [WSN_NODE_DRAINING] = "drain" };
    for (wsn_node_mode mode = 0; mode < G_N_ELEMENTS(verbs); mode++)
        if (strcmp(request->argument, verbs[mode]) == 0)
            return wsn_cluster_set_mode(store, wsn_inquiry_text(request, "node"), mode, err);
    if (strcmp(request->argument, "rebalance") == 0)
        return wsn_cluster_rebalance(store, moved, err);
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                    "the actions are suspend, resume, drain and rebalance");
}

wsn_status wsn_route_cluster_action(wsn_inquiry *request, wsn_error *err)
{
    int64_t total_moved = 0;
    bool is_clustered = false;
    for (guint i = 0; i < request->admin->realms->len; i++) {
        wsn_store *store = wsn_realm_store(request->admin->realms->pdata[i]);
        int64_t moved = 0;
        if (!wsn_store_is_shared(store))
            continue;
        WSN_TRY(act(request, store, &moved, err));
        total_moved += moved;
        is_clustered = true;
    }
    if (!is_clustered)
        return wsn_fail(err, WSN_NOT_MODIFIABLE,
                        "this broker is not in a cluster: that takes store = postgresql://...");
    const char *node = wsn_inquiry_text(request, "node");
    wsn_log_write(&request->admin->parts.log, WSN_LOG_INFO, "%s asked the cluster to %s %s",
                  request->owner, request->argument, node ? node : "");
    WSN_TRY(wsn_route_cluster(request, err));
    json_object_set_new(request->result, "moved", json_integer(total_moved));
    return WSN_OK;
}
