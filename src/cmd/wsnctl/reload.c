#include "cmd/wsnctl/admin.h"

static wsn_status reload(ctl_call *call, wsn_error *err)
{
    g_autoptr(json_t) answer = NULL;
    wsn_status status =
        ctl_link_ask(call->link, &(ctl_request){ "POST", .path = "/api/reload" }, &answer, err);
    const json_t *report = json_object_get(answer, "report");
    if (report && !ctl_printed_json(call, answer))
        for (size_t i = 0; i < json_array_size(report); i++)
            ctl_say("%s", json_string_value(json_array_get(report, i)));
    return status;
}

const ctl_admin_command ctl_reload = {
    { "reload", "", "Read the configuration again, and say what changed", "  wsnctl reload",
      ctl_admin_run },
    (const ctl_action[]){ { "", "", "", reload }, { 0 } },
};
