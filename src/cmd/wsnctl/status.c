#include <stdio.h>

#include "cmd/wsnctl/admin.h"

static const ctl_column contents[] = {
    { "REALM", "name", NULL },
    { "SUBSCRIPTIONS", "subscriptions", NULL },
    { "FAILING", "failing", NULL },
    { "PAUSED", "paused", NULL },
    { "FULL", "full", NULL },
    { "PULLPOINTS", "pull_points", NULL },
    { "PUBLISHERS", "publishers", NULL },
    { "BACKLOG", "backlog", NULL },
    { "OLDEST", "oldest_age_seconds", ctl_as_seconds },
    { "DEAD", "dead_letters", NULL },
    { 0 },
};

static const ctl_column traffic[] = {
    { "REALM", "name", NULL },
    { "PUBLISHED", "counters.published", NULL },
    { "UNMATCHED", "counters.unmatched", NULL },
    { "REFUSED", "counters.refused", NULL },
    { "DELIVERED", "counters.delivered", NULL },
    { "STORE", "store_bytes", ctl_as_size },
    { "HISTORY", "history_bytes", ctl_as_size },
    { "DISK FREE", "disk_free_bytes", ctl_as_size },
    { 0 },
};

static wsn_status show(ctl_call *call, wsn_error *err)
{
    g_autoptr(json_t) status = NULL;
    WSN_TRY(ctl_link_ask(call->link, &(ctl_request){ "GET", .path = "/api/status" }, &status, err));
    const json_t *realms = json_object_get(status, "realms");
    if (!ctl_printed_json(call, status)) {
        g_autofree char *uptime = ctl_as_age(json_object_get(status, "started"));
        ctl_say("wsnd %s on %s, up %s, %s", ctl_text(status, "version"), ctl_text(status, "node"),
                uptime, json_is_true(json_object_get(status, "ready")) ? "ready" : "NOT READY");
        putchar('\n');
        ctl_print_table(realms, contents);
        putchar('\n');
        ctl_print_table(realms, traffic);
    }
    for (size_t i = 0; i < json_array_size(realms); i++) {
        const json_t *realm = json_array_get(realms, i);
        if (ctl_text(realm, "problem"))
            return wsn_fail(err, WSN_STORE_UNAVAILABLE, "realm %s: %s", ctl_text(realm, "name"),
                            ctl_text(realm, "problem"));
    }
    return WSN_OK;
}

const ctl_admin_command ctl_status = {
    { "status", "", "Show the broker's health and figures; exit with 3 unless it is ready",
      "  wsnctl status\n"
      "  wsnctl status --data /srv/wsnd --json",
      ctl_admin_run },
    (const ctl_action[]){ { "", "", "", show }, { 0 } },
};
