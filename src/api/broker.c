/* The calls of wsn.h that open, close and operate a broker. */
#include "api/broker.h"

#include <string.h>

#include "api/server_standing.h"

/* Each subscription uses at most one, and only while its callback runs. */
enum {
    MAX_HOST_THREADS = 1024
};

static const wsn_options no_options;

const char *wsn_version(void)
{
    return WSN_VERSION;
}

wsn_status wsn_open(const char *location, const wsn_options *options, wsn_broker **out,
                    wsn_error *err)
{
    wsn_broker *broker = g_new0(wsn_broker, 1);
    broker->receivers = wsn_receivers_new();
    broker->requests = wsn_exchanges_new();
    broker->workers = wsn_workers_new("wsn-callback", MAX_HOST_THREADS);

    wsn_form_parts parts = { location, options ? options : &no_options, broker->receivers,
                             broker->workers };
    bool is_remote =
        location && (strstr(location, "://") || g_str_has_prefix(location, WSN_DISCOVER));
    wsn_error failure;
    if ((is_remote ? wsn_remote_open : wsn_embedded_open)(&parts, &broker->form, &failure)) {
        wsn_close(broker);
        return wsn_fail(err, failure.reason, "%s", failure.text);
    }
    broker->outbox = wsn_outbox_new(broker->workers, broker->form->log);
    *out = broker;
    return WSN_OK;
}

static void detach_all(wsn_broker *broker)
{
    wsn_form *form = broker->form;
    for (wsn_subscription *subscription; (subscription = wsn_receivers_any(broker->receivers));) {
        wsn_error err;
        wsn_receivers_remove(broker->receivers, subscription);
        if (form->ops->detach(form, subscription, subscription->name != NULL, &err) != WSN_OK)
            wsn_log_write(form->log, WSN_LOG_WARNING, "a subscription was not closed cleanly: %s",
                          err.text);
        wsn_receivers_release(broker->receivers, subscription);
    }
}

void wsn_close(wsn_broker *broker)
{
    if (!broker)
        return;

    /* The host's code may use the broker for as long as any of it runs. */
    wsn_receivers_shut(broker->receivers);
    wsn_outbox_free(broker->outbox);
    wsn_exchanges_close(broker->requests, broker->form->server);
    detach_all(broker);

    broker->form->ops->stop(broker->form);
    wsn_workers_free(broker->workers);
    broker->form->ops->close(broker->form);
    wsn_receivers_free(broker->receivers);
    g_free(broker);
}

wsn_status wsn_broker_server(const wsn_broker *broker, wsn_server **out, wsn_error *err)
{
    *out = broker->form->server;
    return *out ? WSN_OK : wsn_fail(err, WSN_BAD_REQUEST, "only an embedded broker can do that");
}

wsn_status wsn_check(const char *conf, const wsn_options *options, wsn_line_fn report,
                     void *context, wsn_error *err)
{
    options = options ? options : &no_options;
    g_autoptr(wsn_server) server = NULL;
    WSN_TRY(wsn_server_new(conf, options, &server, err));

    /* Only their schemes matter here. */
    wsn_binding unused = { 0 };
    for (size_t i = 0; i < options->binding_count; i++)
        if (options->bindings[i].scheme)
            wsn_bindings_add(server->bindings, options->bindings[i].scheme, &unused);
    wsn_server_check_schemes(server, server->started);
    wsn_server_describe(server, report, context);
    return WSN_OK;
}

wsn_status wsn_reload(wsn_broker *broker, wsn_line_fn report, void *context, wsn_error *err)
{
    wsn_server *server;
    WSN_TRY(wsn_broker_server(broker, &server, err));
    return wsn_server_reload(server, report, context, err);
}

void wsn_describe(wsn_broker *broker, wsn_line_fn report, void *context)
{
    if (broker->form->server)
        wsn_server_describe(broker->form->server, report, context);
}

const char *wsn_listening_at(wsn_broker *broker, const char *setting)
{
    const wsn_server *server = broker->form->server;
    for (int role = 0; server && role < WSN_LISTENERS; role++)
        if (server->listeners[role] && strcmp(wsn_listener_key(role), setting) == 0)
            return wsn_listener_url(server->listeners[role]);
    return NULL;
}
