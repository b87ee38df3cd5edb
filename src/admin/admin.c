#include "admin/jobs.h"

enum {
    REQUEST_THREADS = 4
};

wsn_admin *wsn_admin_new(const wsn_admin_parts *parts)
{
    wsn_admin *admin = g_new(wsn_admin, 1);
    *admin = (wsn_admin){ .parts = *parts,
                          .started_ms = wsn_wall_ms(),
                          .meters = wsn_meters_new(),
                          .events = wsn_events_new(&parts->log),
                          .realms = g_ptr_array_new(),
                          .listeners = g_ptr_array_new(),
                          .workers = wsn_workers_new("wsn-admin", REQUEST_THREADS) };
    admin->parts.data_folder = g_strdup(parts->data_folder);
    admin->parts.node_name = g_strdup(parts->node_name ? parts->node_name : g_get_host_name());
    admin->jobs = wsn_jobs_new(admin);
    return admin;
}

static void notice(void *context, const wsn_event *event)
{
    wsn_admin *admin = context;
    wsn_meters_notice(admin->meters, event);
    wsn_events_notice(admin->events, event);
    wsn_jobs_notice(admin->jobs, event);
}

wsn_observer wsn_admin_observer(wsn_admin *admin)
{
    return (wsn_observer){ notice, admin };
}

wsn_status wsn_admin_start(wsn_admin *admin, wsn_realm *const *realms, size_t realm_count,
                           wsn_realm *kernel, wsn_listener *const *listeners, size_t listener_count,
                           wsn_error *err)
{
    for (size_t i = 0; i < realm_count; i++)
        g_ptr_array_add(admin->realms, realms[i]);
    for (size_t i = 0; i < listener_count; i++)
        if (listeners[i])
            g_ptr_array_add(admin->listeners, listeners[i]);
    wsn_meters_start(admin->meters, realms, realm_count);
    wsn_events_start(admin->events, kernel);
    WSN_TRY(wsn_admin_load_token(admin, err));
    wsn_admin_leave_url(admin, listeners[listener_count - 1]);
    return wsn_jobs_start(admin->jobs, err);
}

void wsn_admin_stop(wsn_admin *admin)
{
    /* Not on a second call, when the data folder may be another broker's. */
    if (admin->workers)
        wsn_admin_leave_url(admin, NULL);
    g_clear_pointer(&admin->workers, wsn_workers_free);
    wsn_jobs_stop(admin->jobs);
    wsn_events_stop(admin->events);
}

void wsn_admin_free(wsn_admin *admin)
{
    if (!admin)
        return;
    wsn_admin_stop(admin);
    wsn_jobs_free(admin->jobs);
    wsn_events_free(admin->events);
    wsn_meters_free(admin->meters);
    g_ptr_array_unref(admin->realms);
    g_ptr_array_unref(admin->listeners);
    g_free(admin->token);
    g_free((char *)admin->parts.data_folder);
    g_free((char *)admin->parts.node_name);
    g_free(admin);
}

wsn_status wsn_admin_check_ready(const wsn_admin *admin, wsn_error *err)
{
    for (guint i = 0; i < admin->realms->len; i++)
        WSN_TRY(wsn_store_check(wsn_realm_store(admin->realms->pdata[i]), err));
    return WSN_OK;
}
