#include "cmd/wsnctl/admin.h"

#define SELECTION "realm topic since until unmatched"

static wsn_status list(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "ID", "id", NULL },
        { "TIME", "time", NULL },
        { "REALM", "realm", NULL },
        { "TOPIC", "topic", NULL },
        { "PUBLISHER", "publisher", NULL },
        { "RECIPIENTS", "recipients", NULL },
        { "PAYLOAD", "excerpt", ctl_as_excerpt },
        { 0 },
    };
    json_object_update_missing_new(call->parameters, json_pack("{ss}", "limit", "20"));
    return ctl_list(call, "/api/messages", columns, err);
}

static wsn_status export_messages(ctl_call *call, wsn_error *err)
{
    return ctl_export(call, "messages", err);
}

const ctl_admin_command ctl_messages = {
    { "messages", "[list] | export FILE",
      "List the 20 newest messages of the history, or export it",
      "  wsnctl messages --topic news --since 15m --limit 100\n"
      "  wsnctl messages --unmatched\n"
      "  wsnctl messages export today.jsonl --since 24h",
      ctl_admin_run },
    (const ctl_action[]){
        { "list", "", SELECTION " limit", list },
        { "export", "FILE", SELECTION, export_messages },
        { 0 },
    },
};
