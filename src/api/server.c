#include "api/server.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "api/server_ports.h"
#include "api/server_standing.h"
#include "base/folder.h"

/* The cores that this process may use, which in a container are fewer than the machine's. */
static unsigned count_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return g_get_num_processors();
    return (unsigned)CPU_COUNT(&cores);
}

static wsn_status open_threads(wsn_server *server, wsn_error *err)
{
    const wsn_settings *settings = &server->started->settings;
    size_t count = settings->threads ? settings->threads : count_cores();
    server->workers =
        wsn_workers_new("wsn-worker", settings->workers ? settings->workers : 2 * count_cores());
    server->loops.at = g_new0(wsn_loop *, count);
    for (size_t i = 0; i < count; i++, server->loops.count++)
        WSN_TRY(wsn_loop_open(i, &server->loops.at[i], err));
    return WSN_OK;
}

static wsn_status open_ways_out(wsn_server *server, wsn_error *err)
{
    const wsn_settings *settings = &server->started->settings;
    WSN_TRY(wsn_address_policy_new(&settings->addresses, &server->policy, err));
    wsn_http_client_options client = settings->client;
    client.policy = server->policy;
    WSN_TRY(wsn_http_client_open(&client, &server->loops, &server->client, err));

    server->destinations = g_steal_pointer(&server->started->destinations);
    server->builtin = wsn_builtin_new(&(wsn_builtin_parts){ .client = server->client,
                                                            .destinations = server->destinations,
                                                            .log = server->journal.log,
                                                            .client_options = client },
                                      server->bindings);
    server->upstream = wsn_upstream_new(&(wsn_upstream_parts){ .loops = server->loops,
                                                               .client = server->client,
                                                               .destinations = server->destinations,
                                                               .timing = settings->upstream,
                                                               .own_id = &server->discovery_id,
                                                               .log = server->journal.log });
    wsn_observer observer = wsn_upstream_observer(server->upstream);
    g_array_append_val(server->observers, observer);
    return WSN_OK;
}

static void open_access(wsn_server *server)
{
    wsn_authenticator_options options = server->started->settings.authenticator;
    options.log = server->journal.log;
    server->authenticator = wsn_authenticator_new(&options);
    wsn_authenticator_adopt_users(server->authenticator, g_steal_pointer(&server->started->users));
    server->rulebook = wsn_rulebook_new();
    wsn_rulebook_adopt(server->rulebook, g_steal_pointer(&server->started->rules));
}

static wsn_status reload(void *server, wsn_line_fn report, void *context, wsn_error *err)
{
    return wsn_server_reload(server, report, context, err);
}

static void open_admin(wsn_server *server)
{
    server->admin = wsn_admin_new(&(wsn_admin_parts){
        .data_folder = server->data_folder,
        .node_name = server->started->settings.node_name,
        .loop = server->loops.at[0],
        .authenticator = server->authenticator,
        .guard = wsn_rulebook_guard(server->rulebook),
        .reload = reload,
        .reload_context = server,
        .log = server->journal.log,
    });
    wsn_observer observer = wsn_admin_observer(server->admin);
    g_array_append_val(server->observers, observer);
}

static char **collect_overrides(const wsn_options *options, bool in_memory)
{
    g_autoptr(GStrvBuilder) overrides = g_strv_builder_new();
    if (options->settings)
        g_strv_builder_addv(overrides, (const char **)options->settings);
    if (in_memory)
        g_strv_builder_add(overrides, "store=memory");
    return g_strv_builder_end(overrides);
}

wsn_status wsn_server_new(const char *conf, const wsn_options *options, wsn_server **out,
                          wsn_error *err)
{
    bool in_memory = g_strcmp0(options->data, WSN_MEMORY) == 0;
    g_autoptr(wsn_server) server = g_new0(wsn_server, 1);
    pthread_mutex_init(&server->reloading, NULL);
    server->data_folder = in_memory ? NULL : g_strdup(options->data);
    server->conf_folder = g_strdup(conf);
    server->overrides = collect_overrides(options, in_memory);
    server->environment = g_strdupv((char **)options->environment);
    server->bindings = wsn_bindings_new();
    server->observers = g_array_new(false, false, sizeof(wsn_observer));
    server->realms = g_ptr_array_new();

    server->source = (wsn_config_source){ .folder = server->conf_folder,
                                          .environment = (const char *const *)server->environment,
                                          .overrides = (const char *const *)server->overrides,
                                          .kernel_topics = wsn_admin_event_topics };
    WSN_TRY(wsn_journal_open(&server->journal, options, &server->source, &server->started, err));
    server->source.running = server->started;
    server->config = server->started;

    WSN_TRY(open_threads(server, err));
    WSN_TRY(open_ways_out(server, err));
    open_access(server);
    open_admin(server);
    *out = g_steal_pointer(&server);
    return WSN_OK;
}

static wsn_status open_realm(wsn_server *server, const wsn_realm_config *config, wsn_error *err)
{
    if (!server->data_folder && strcmp(config->options.store, "sqlite") == 0)
        return wsn_fail(err, WSN_BAD_CONFIG, "realm.%s.store = sqlite needs a data folder",
                        config->name);

    g_autofree char *url = wsn_server_realm_url(server, config);
    wsn_realm_parts parts = {
        .name = config->name,
        .url = url,
        .topics = config->topics,
        .settings = config->options.engine,
        .loops = server->loops,
        .workers = server->workers,
        .bindings = server->bindings,
        .guard = wsn_rulebook_guard(server->rulebook),
        .observers = (const wsn_observer *)server->observers->data,
        .observer_count = server->observers->len,
        .log = server->journal.log,
    };
    parts.log.realm = config->name;

    wsn_store_options store = { .location = config->options.store,
                                .data_folder = server->data_folder,
                                .realm = config->name,
                                .node_name = server->started->settings.node_name,
                                .limits = config->options.limits,
                                .log = parts.log };
    wsn_realm *realm;
    WSN_TRY(wsn_store_open(&store, &parts.store, err));
    WSN_TRY(wsn_realm_open(&parts, &realm, err));
    g_ptr_array_add(server->realms, realm);
    return WSN_OK;
}

static wsn_status open_realms(wsn_server *server, wsn_error *err)
{
    if (server->data_folder)
        WSN_TRY(wsn_folder_make(server->data_folder, err));
    for (guint i = 0; i < server->started->realms->len; i++)
        WSN_TRY(open_realm(server, server->started->realms->pdata[i], err));

    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    WSN_TRY(wsn_server_check_files(server, server->started, err));
    return wsn_server_set_standing(server, server->started, changes, err);
}

wsn_status wsn_server_start(wsn_server *server, bool listen, wsn_error *err)
{
    wsn_server_check_schemes(server, server->started);
    if (listen)
        WSN_TRY(wsn_server_bind(server, err));
    WSN_TRY(open_realms(server, err));
    WSN_TRY(wsn_server_announce(server, err));

    wsn_realm *const *realms = (wsn_realm *const *)server->realms->pdata;
    WSN_TRY(wsn_admin_start(server->admin, realms, server->realms->len,
                            wsn_server_realm(server, WSN_KERNEL_REALM), server->listeners,
                            WSN_LISTENERS, err));
    for (guint i = 0; i < server->realms->len; i++)
        wsn_realm_start(realms[i], realms, server->realms->len);
    wsn_server_serve(server);
    wsn_upstream_start(server->upstream);
    server->is_started = true;
    return WSN_OK;
}

/* Waits for a reload that is under way, and refuses later ones. Returns the grace period. */
static int64_t begin_stopping(wsn_server *server)
{
    WSN_LOCK(&server->reloading);
    server->is_stopped = true;
    return server->config->settings.stop_grace_ms;
}

/* Intake ends first, while the realms can still answer what was taken in. */
void wsn_server_stop(wsn_server *server)
{
    if (server->is_stopped || !server->admin)
        return;
    g_clear_pointer(&server->beacon, wsn_beacon_close);
    int64_t grace_ms = begin_stopping(server), deadline_ms = wsn_steady_ms() + grace_ms;
    if (!server->is_started) {
        wsn_admin_stop(server->admin);
        return;
    }

    wsn_upstream_stop(server->upstream, grace_ms / 2);
    for (int role = 0; role < WSN_LISTENERS; role++)
        if (server->listeners[role])
            wsn_listener_stop(server->listeners[role]);
    wsn_admin_stop(server->admin);
    for (guint i = 0; i < server->realms->len; i++)
        wsn_realm_stop(server->realms->pdata[i], MAX(deadline_ms - wsn_steady_ms(), 0));
}

/* Each part goes before those that it uses. */
static void close_parts(wsn_server *server)
{
    for (int role = 0; role < WSN_LISTENERS; role++) {
        wsn_listener_close(server->listeners[role]);
        wsn_endpoint_free(server->endpoints[role]);
    }
    for (guint i = 0; i < server->realms->len; i++)
        wsn_realm_close(server->realms->pdata[i]);
    wsn_admin_free(server->admin);
    wsn_upstream_free(server->upstream);
    wsn_builtin_free(server->builtin);
    wsn_http_client_close(server->client);
    wsn_authenticator_free(server->authenticator);
    g_clear_pointer(&server->workers, wsn_workers_free);
    for (size_t i = 0; i < server->loops.count; i++)
        wsn_loop_close(server->loops.at[i]);

    wsn_rulebook_free(server->rulebook);
    wsn_bindings_free(server->bindings);
    wsn_destinations_free(server->destinations);
    g_clear_pointer(&server->policy, wsn_address_policy_free);
}

void wsn_server_close(wsn_server *server)
{
    if (!server)
        return;
    wsn_server_stop(server);
    close_parts(server);

    if (server->config != server->started)
        wsn_config_free(server->config);
    wsn_config_free(server->started);
    g_free(server->loops.at);
    g_ptr_array_unref(server->realms);
    g_array_unref(server->observers);
    g_strfreev(server->environment);
    g_strfreev(server->overrides);
    g_free(server->conf_folder);
    g_free(server->data_folder);
    pthread_mutex_destroy(&server->reloading);
    g_free(server);
}

wsn_realm *wsn_server_realm(const wsn_server *server, const char *name)
{
    for (guint i = 0; i < server->realms->len; i++)
        if (strcmp(wsn_realm_name(server->realms->pdata[i]), name) == 0)
            return server->realms->pdata[i];
    return NULL;
}
