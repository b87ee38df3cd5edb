#include "api/server.h"

#include "api/server_standing.h"
#include "config/changes.h"

static void configure_realms(wsn_server *server, const wsn_config *config)
{
    for (guint i = 0; i < server->realms->len; i++) {
        wsn_realm *realm = server->realms->pdata[i];
        const wsn_realm_config *wanted = wsn_config_realm(config, wsn_realm_name(realm));
        wsn_store_set_limits(wsn_realm_store(realm), &wanted->options.limits);
        wsn_realm_reconfigure(realm, &wanted->options.engine, wanted->topics);
    }
}

static void replace_access(wsn_server *server, wsn_config *config)
{
    /* Rules first: new users must never meet the rules of a broker without authentication. */
    wsn_rulebook_adopt(server->rulebook, g_steal_pointer(&config->rules));
    wsn_authenticator_adopt_users(server->authenticator, g_steal_pointer(&config->users));

    for (int role = 0; role < WSN_LISTENERS; role++) {
        wsn_listener_options options;
        wsn_config_listener(server->started, role, &options);
        if (server->listeners[role] && options.tls && config->tls)
            wsn_listener_use_tls(server->listeners[role], config->tls);
    }
}

static wsn_status check_stores(const wsn_server *server, wsn_error *err)
{
    for (guint i = 0; i < server->realms->len; i++) {
        wsn_waiter waiter;
        wsn_store_catch_up(wsn_realm_store(server->realms->pdata[i]), wsn_waiter_done(&waiter));
        WSN_TRY(wsn_wait(&waiter, NULL, err));
    }
    return WSN_OK;
}

static wsn_status apply(wsn_server *server, wsn_config *config, GPtrArray *changes, wsn_error *err)
{
    wsn_destinations_adopt(server->destinations, g_steal_pointer(&config->destinations));
    configure_realms(server, config);
    replace_access(server, config);
    server->journal.format = config->settings.log_format;
    if (server->config != server->started)
        wsn_config_free(server->config);
    server->config = config;

    /* What a store has written cannot be taken back, so this step is repeatable instead. */
    wsn_status status = wsn_server_set_standing(server, config, changes, err);
    wsn_upstream_reload(server->upstream);
    if (status != WSN_OK)
        wsn_error_prefix(err, "the files are sound and in force, but a store failed before it had "
                              "every standing subscription; reload again: ");
    return status;
}

static void keep_finding(void *told, const wsn_log_entry *entry)
{
    g_ptr_array_add(told,
                    g_strdup_printf("%s: %s", entry->level == WSN_LOG_ERROR ? "error" : "warning",
                                    entry->text));
}

static wsn_status reload(wsn_server *server, GPtrArray *told, wsn_error *err)
{
    WSN_LOCK(&server->reloading);
    if (server->is_stopped)
        return wsn_fail(err, WSN_STOPPING, "the broker is stopping");

    const wsn_log *log = &server->journal.log;
    g_autoptr(wsn_findings) findings = wsn_findings_new();
    g_autoptr(wsn_config) config = wsn_config_load(&server->source, findings);
    wsn_config_check_successor(server->config, config, findings);
    wsn_findings_report(findings, &(wsn_log){ keep_finding, told, WSN_LOG_WARNING, NULL }, NULL);
    if (wsn_findings_report(findings, log, err) || check_stores(server, err))
        return wsn_error_prefix(err, "nothing has changed: ");

    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    wsn_server_check_schemes(server, config);
    wsn_config_list_changes(server->started, server->config, config, changes);
    wsn_status status = apply(server, g_steal_pointer(&config), changes, err);
    for (guint i = 0; i < changes->len; i++)
        wsn_log_write(log, WSN_LOG_INFO, "%s", (const char *)changes->pdata[i]);
    g_ptr_array_extend_and_steal(told, g_steal_pointer(&changes));
    return status;
}

wsn_status wsn_server_reload(wsn_server *server, wsn_line_fn report, void *context, wsn_error *err)
{
    g_autoptr(GPtrArray) told = g_ptr_array_new_with_free_func(g_free);
    wsn_error failure;
    wsn_status status = reload(server, told, &failure);
    for (guint i = 0; i < told->len; i++)
        wsn_tell(report, context, "%s", (const char *)told->pdata[i]);

    if (status != WSN_OK) {
        wsn_log_write(&server->journal.log, WSN_LOG_ERROR, "reload failed; %s", failure.text);
        return wsn_fail(err, failure.reason, "%s", failure.text);
    }
    wsn_log_write(&server->journal.log, WSN_LOG_INFO, "reloaded");
    return WSN_OK;
}
