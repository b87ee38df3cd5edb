#include <stdio.h>

#include "cmd/wsnctl/admin.h"

static const ctl_column columns[] = {
    { "REALM", "realm", NULL },
    { "NODE", "node", NULL },
    { "MODE", "mode", NULL },
    { "ASKED", "self", NULL },
    { "UP", "joined", ctl_as_age },
    { "QUEUES", "queues", NULL },
    { "PARTITIONS", "partitions", NULL },
    { 0 },
};

static wsn_status list(ctl_call *call, wsn_error *err)
{
    return ctl_list(call, "/api/cluster", columns, err);
}

static wsn_status act(ctl_call *call, wsn_error *err)
{
    g_autofree char *path = g_strconcat("/api/cluster/", call->action, NULL);
    g_autoptr(json_t) answer = NULL;
    WSN_TRY(ctl_link_ask(call->link, &(ctl_request){ "POST", path, .parameters = call->parameters },
                         &answer, err));
    if (ctl_printed_json(call, answer))
        return WSN_OK;
    ctl_print_table(json_object_get(answer, "items"), columns);
    if (ctl_number(answer, "moved"))
        printf("%lld queues are changing hands\n", ctl_number(answer, "moved"));
    return WSN_OK;
}

const ctl_admin_command ctl_cluster = {
    { "cluster", "[list] | suspend | resume | drain | rebalance",
      "List the nodes and their shares, or change who delivers",
      "  wsnctl cluster\n"
      "  wsnctl cluster drain --node b",
      ctl_admin_run },
    (const ctl_action[]){
        { "list", "", "", list },
        { "suspend", "", "node", act },
        { "resume", "", "node", act },
        { "drain", "", "node", act },
        { "rebalance", "", "", act },
        { 0 },
    },
};
