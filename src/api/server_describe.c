#include "api/server.h"

#include "api/server_ports.h"

static void describe_realm(wsn_server *server, const wsn_realm_config *realm, wsn_line_fn report,
                           void *context)
{
    const char *store = realm->options.store;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "realm %s: %u declared topics, store %s", realm->name,
                    wsn_topic_set_topics(realm->topics)->len,
                    g_str_has_prefix(store, "postgres") ? "postgresql" : store);
    if (server->listeners[realm->listener]) {
        g_autofree char *url = wsn_server_realm_url(server, realm);
        g_string_append_printf(line, ", at %s/NotificationBroker", url);
    }
    wsn_tell(report, context, "%s", line->str);

    for (int file = 0; file < WSN_STANDING_FILES; file++) {
        for (guint i = 0; i < realm->drafts[file]->len; i++) {
            const wsn_resource *draft = realm->drafts[file]->pdata[i];
            wsn_tell(report, context, "  %s: %s joins %s, %s %s", wsn_standing_file_name(file),
                     draft->name, realm->name, file == WSN_SUBSCRIBERS_FILE ? "to" : "from",
                     draft->peer.address);
        }
    }
}

void wsn_server_describe(wsn_server *server, wsn_line_fn report, void *context)
{
    WSN_LOCK(&server->reloading);
    for (int role = 0; role < WSN_LISTENERS; role++)
        if (server->listeners[role])
            wsn_tell(report, context, "%s %s", wsn_listener_key(role),
                     wsn_listener_url(server->listeners[role]));
    for (guint i = 0; i < server->config->realms->len; i++)
        describe_realm(server, server->config->realms->pdata[i], report, context);
}
