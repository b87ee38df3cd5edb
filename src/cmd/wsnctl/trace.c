#include <stdio.h>

#include "cmd/wsnctl/admin.h"

static wsn_status trace(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "RESOURCE", "resource", NULL }, { "CONSUMER", "consumer", NULL },
        { "FATE", "fate", NULL },         { "LETTER", "dead_letter", NULL },
        { "REASON", "reason", NULL },     { 0 },
    };
    g_autoptr(json_t) answer = NULL;
    WSN_TRY(ctl_ask_about(call, "GET", "/api/messages/", "", &answer, err));
    if (ctl_printed_json(call, answer))
        return WSN_OK;
    json_t *message = json_object_get(answer, "message");
    json_object_set(message, "realm", json_object_get(answer, "realm"));
    ctl_print_members(message);
    puts("\nIts recipients:");
    ctl_print_table(json_object_get(answer, "recipients"), columns);
    putchar('\n');
    ctl_say("For why there are no others: wsnctl explain %s", ctl_text(message, "id"));
    return WSN_OK;
}

const ctl_admin_command ctl_trace = {
    { "trace", "MESSAGE-ID", "Say what became of a message, for each recipient",
      "  wsnctl trace \"$(echo '<hello/>' | wsnctl publish news)\"", ctl_admin_run },
    (const ctl_action[]){ { "", "ID", "", trace }, { 0 } },
};
