/* /metrics, in Prometheus's text format. The only label that varies is the realm, so the
 * number of series does not grow with the traffic. */
#include <inttypes.h>

#include "admin/routes.h"
#include "engine/manage.h"

static void begin(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP wsnd_%s %s\n# TYPE wsnd_%s %s\n", name, help, name, type);
}

/* A realm's name has no character that a label would have to escape. */
static void add(GString *out, const char *name, const wsn_realm *realm, int64_t value)
{
    g_string_append_printf(out, "wsnd_%s{realm=\"%s\"} %" PRId64 "\n", name, wsn_realm_name(realm),
                           value);
}

static void add_counters(GString *out, const wsn_admin *admin)
{
    for (const wsn_counter *counter = wsn_counters; counter->name; counter++) {
        g_autofree char *name = g_strconcat(counter->name, "_total", NULL);
        begin(out, name, "counter", counter->help);
        for (guint i = 0; i < admin->realms->len; i++)
            add(out, name, admin->realms->pdata[i],
                wsn_meters_count(admin->meters, admin->realms->pdata[i], counter));
    }
}

static void add_gauges(GString *out, const wsn_admin *admin)
{
    guint count = admin->realms->len;
    g_autofree wsn_census *censuses = g_new(wsn_census, count);
    g_autofree bool *is_counted = g_new(bool, count);
    begin(out, "ready", "gauge", "1 while the store takes messages.");
    for (guint i = 0; i < count; i++) {
        wsn_realm *realm = admin->realms->pdata[i];
        wsn_error ignored;
        is_counted[i] = wsn_meters_census(admin->meters, realm, &censuses[i], &ignored) == WSN_OK;
        add(out, "ready", realm, wsn_store_check(wsn_realm_store(realm), &ignored) == WSN_OK);
    }
    for (const wsn_gauge *gauge = wsn_gauges; gauge->name; gauge++) {
        begin(out, gauge->metric, "gauge", gauge->help);
        for (guint i = 0; i < count; i++)
            if (is_counted[i])
                add(out, gauge->metric, admin->realms->pdata[i],
                    wsn_census_read(&censuses[i], gauge));
    }
    for (wsn_resource_kind kind = WSN_SUBSCRIPTION; kind <= WSN_REGISTRATION; kind++) {
        begin(out, wsn_resource_folder(kind), "gauge", "How many exist.");
        for (guint i = 0; i < count; i++)
            add(out, wsn_resource_folder(kind), admin->realms->pdata[i],
                (int64_t)wsn_realm_count(admin->realms->pdata[i], kind));
    }
}

/* By hand, because printf's decimal point follows the host's locale. */
static void append_seconds(GString *out, int64_t ms)
{
    g_string_append_printf(out, "%" PRId64 ".%03" PRId64, ms / 1000, ms % 1000);
}

static void add_latencies(GString *out, const wsn_admin *admin, const wsn_realm *realm)
{
    wsn_latencies latencies = wsn_meters_latencies(admin->meters, realm);
    int64_t total = 0;
    for (size_t i = 0; i <= WSN_LATENCY_BOUNDS; i++) {
        total += latencies.counts[i];
        g_string_append_printf(out, "wsnd_delivery_latency_seconds_bucket{realm=\"%s\",le=\"",
                               wsn_realm_name(realm));
        if (i < WSN_LATENCY_BOUNDS)
            append_seconds(out, wsn_latency_bounds_ms[i]);
        else
            g_string_append(out, "+Inf");
        g_string_append_printf(out, "\"} %" PRId64 "\n", total);
    }
    g_string_append_printf(out, "wsnd_delivery_latency_seconds_sum{realm=\"%s\"} ",
                           wsn_realm_name(realm));
    append_seconds(out, latencies.sum_ms);
    g_string_append_c(out, '\n');
    add(out, "delivery_latency_seconds_count", realm, total);
}

static void add_process(GString *out, const wsn_admin *admin)
{
    wsn_listener_stats total = { 0 };
    for (guint i = 0; i < admin->listeners->len; i++) {
        wsn_listener_stats stats = wsn_listener_measure(admin->listeners->pdata[i]);
        total.connections += stats.connections;
        total.refusals += stats.refusals;
    }
    begin(out, "http_connections", "gauge", "Connections to the listeners.");
    g_string_append_printf(out, "wsnd_http_connections %zu\n", total.connections);
    begin(out, "http_refusals_total", "counter",
          "Requests and connections refused at a listener's limits.");
    g_string_append_printf(out, "wsnd_http_refusals_total %" PRIu64 "\n", total.refusals);
    begin(out, "start_time_seconds", "gauge", "When this node started.");
    g_string_append_printf(out, "wsnd_start_time_seconds %" PRId64 "\n", admin->started_ms / 1000);
    begin(out, "build_info", "gauge", "The version.");
    g_string_append(out, "wsnd_build_info{version=\"" WSN_VERSION "\"} 1\n");
}

wsn_status wsn_route_metrics(wsn_inquiry *request, wsn_error *err G_GNUC_UNUSED)
{
    const wsn_admin *admin = request->admin;
    g_autoptr(GString) out = g_string_new(NULL);
    add_counters(out, admin);
    add_gauges(out, admin);
    begin(out, "delivery_latency_seconds", "histogram",
          "From acceptance to delivery, of the first message of each request.");
    for (guint i = 0; i < admin->realms->len; i++)
        add_latencies(out, admin, admin->realms->pdata[i]);
    add_process(out, admin);
    wsn_inquiry_reply(request, 200, "text/plain; version=0.0.4; charset=utf-8", NULL, out->str,
                      out->len);
    return WSN_OK;
}
