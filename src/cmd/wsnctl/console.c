#include "cmd/wsnctl/admin.h"

static wsn_status print_address(ctl_call *call, wsn_error *err G_GNUC_UNUSED)
{
    const ctl_link *link = call->link;
    g_autofree char *token = link->token ? g_uri_escape_string(link->token, NULL, FALSE) : NULL;
    g_autofree char *url = g_strconcat(link->url, token ? "/#token=" : "/", token, NULL);
    g_autoptr(json_t) answer = json_pack("{ss}", "url", url);
    if (!ctl_printed_json(call, answer))
        ctl_say("%s", url);
    return WSN_OK;
}

const ctl_admin_command ctl_console = {
    { "console", "", "Print the web console's address, which holds the token", "  wsnctl console",
      ctl_admin_run },
    (const ctl_action[]){ { "", "", "", print_address }, { 0 } },
};
