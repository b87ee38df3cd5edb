#include "api/server_ports.h"

#include <string.h>

static const char *const petals_business[] = { "/petals/services/NotificationProducerPortService",
                                               "/petals/services/NotificationConsumerPortService",
                                               NULL };
static const char *const petals_kernel[] = { "/petals/ws/NotificationProducer",
                                             "/petals/ws/NotificationConsumer", NULL };

wsn_status wsn_server_bind(wsn_server *server, wsn_error *err)
{
    for (int role = 0; role < WSN_LISTENERS; role++) {
        wsn_listener_options options;
        if (!wsn_config_listener(server->started, role, &options))
            continue;
        options.log = server->journal.log;
        WSN_TRY(wsn_listener_open(&options, &server->listeners[role], err));
    }
    if (server->listeners[WSN_LISTEN_ADMIN])
        wsn_address_policy_protect(server->policy,
                                   wsn_listener_address(server->listeners[WSN_LISTEN_ADMIN]));
    return WSN_OK;
}

char *wsn_server_realm_url(const wsn_server *server, const wsn_realm_config *realm)
{
    const char *public_url = server->started->settings.public_url[realm->listener];
    const wsn_listener *listener = server->listeners[realm->listener];
    const char *path = realm->options.path;
    if (public_url)
        return g_strconcat(public_url, path, NULL);

    /* No one can reach it, and no one must be sent to a stranger in its place. */
    if (!listener)
        return g_strconcat("http://wsnd.invalid", path, NULL);

    const char *url = wsn_listener_url(listener);
    const wsn_ip *bound = wsn_listener_address(listener);
    if (wsn_ip_kind_of(bound) != WSN_IP_UNSPECIFIED)
        return g_strconcat(url, path, NULL);
    return g_strdup_printf("%s://%s:%u%s", g_uri_peek_scheme(url), g_get_host_name(), bound->port,
                           path);
}

wsn_status wsn_server_announce(wsn_server *server, wsn_error *err)
{
    const wsn_settings *settings = &server->started->settings;
    const wsn_listener *listener = server->listeners[WSN_LISTEN_MAIN];
    bool is_public = settings->public_url[WSN_LISTEN_MAIN] != NULL;
    if (!settings->discovery)
        return WSN_OK;
    if (!listener && !is_public)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "discovery = true has no address to announce; open listen, or set "
                        "public_url");

    WSN_TRY(wsn_beacon_id(server->data_folder, &server->discovery_id, err));
    g_autofree char *base =
        wsn_server_realm_url(server, wsn_config_realm(server->started, WSN_BUSINESS_REALM));
    g_autofree char *url = g_strconcat(base, "/NotificationBroker", NULL);
    const wsn_beacon_options options = {
        .loop = server->loops.at[0],
        .id = server->discovery_id,
        .groups = (const char *const *)settings->discovery_groups,
        .url = url,
        .bound = is_public ? NULL : wsn_listener_address(listener),
        .log = server->journal.log,
    };
    return wsn_beacon_open(&options, &server->beacon, err);
}

static const char *const *aliases_of(const wsn_realm_config *realm)
{
    if (strcmp(realm->name, WSN_BUSINESS_REALM) == 0)
        return petals_business;
    return strcmp(realm->name, WSN_KERNEL_REALM) == 0 ? petals_kernel : NULL;
}

static wsn_endpoint *new_endpoint(wsn_server *server, wsn_listener_role role)
{
    g_autofree wsn_mount *mounts = g_new(wsn_mount, server->realms->len);
    size_t count = 0;
    for (guint i = 0; i < server->realms->len; i++) {
        const wsn_realm_config *realm = server->started->realms->pdata[i];
        if (realm->listener == role)
            mounts[count++] =
                (wsn_mount){ server->realms->pdata[i], realm->options.path, aliases_of(realm) };
    }

    const wsn_settings *settings = &server->started->settings;
    return wsn_endpoint_new(&(wsn_endpoint_parts){
        .mounts = mounts,
        .mount_count = count,
        .authenticator = server->authenticator,
        .workers = server->workers,
        .max_body_bytes = settings->listener.max_body_bytes,
        .max_depth = settings->max_depth,
        .log = server->journal.log,
    });
}

void wsn_server_handle(void *context, wsn_exchange *exchange)
{
    const wsn_server *server = context;
    if (!wsn_admin_handle_probe(server->admin, exchange))
        wsn_endpoint_handle(server->endpoints[WSN_LISTEN_MAIN], exchange);
}

static void serve(wsn_server *server, wsn_listener_role role, wsn_handler_fn handler, void *context)
{
    if (server->listeners[role])
        wsn_listener_serve(server->listeners[role], &server->loops, handler, context);
}

void wsn_server_serve(wsn_server *server)
{
    server->endpoints[WSN_LISTEN_MAIN] = new_endpoint(server, WSN_LISTEN_MAIN);
    server->endpoints[WSN_LISTEN_KERNEL] = new_endpoint(server, WSN_LISTEN_KERNEL);
    serve(server, WSN_LISTEN_MAIN, wsn_server_handle, server);
    serve(server, WSN_LISTEN_KERNEL, wsn_endpoint_handle, server->endpoints[WSN_LISTEN_KERNEL]);
    serve(server, WSN_LISTEN_ADMIN, wsn_admin_handle, server->admin);
}
