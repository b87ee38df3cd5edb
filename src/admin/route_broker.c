/* The broker as a whole: its status, topics and configuration. */
#include <string.h>

#include "admin/describe.h"
#include "admin/routes.h"
#include "engine/manage.h"
#include "engine/topics.h"

static json_t *describe_counters(const wsn_admin *admin, const wsn_realm *realm)
{
    json_t *counters = json_object();
    for (const wsn_counter *counter = wsn_counters; counter->name; counter++)
        json_object_set_new(counters, counter->name,
                            json_integer(wsn_meters_count(admin->meters, realm, counter)));
    return counters;
}

static json_t *describe_realm(const wsn_admin *admin, wsn_realm *realm)
{
    wsn_error problem;
    wsn_census census;
    bool is_counted = wsn_meters_census(admin->meters, realm, &census, &problem) == WSN_OK;
    bool is_well = wsn_store_check(wsn_realm_store(realm), &problem) == WSN_OK && is_counted;
    json_t *object =
        json_pack("{ssss?ss?sIsIsIso}", "name", wsn_realm_name(realm), "url", wsn_realm_url(realm),
                  "problem", is_well ? NULL : problem.text, "subscriptions",
                  (json_int_t)wsn_realm_count(realm, WSN_SUBSCRIPTION), "pull_points",
                  (json_int_t)wsn_realm_count(realm, WSN_PULL_POINT), "publishers",
                  (json_int_t)wsn_realm_count(realm, WSN_REGISTRATION), "counters",
                  describe_counters(admin, realm));
    for (const wsn_gauge *gauge = wsn_gauges; is_counted && gauge->name; gauge++)
        json_object_set_new(object, gauge->name, json_integer(wsn_census_read(&census, gauge)));
    return object;
}

wsn_status wsn_route_status(wsn_inquiry *request, wsn_error *err G_GNUC_UNUSED)
{
    const wsn_admin *admin = request->admin;
    json_t *realms = json_array();
    for (guint i = 0; i < admin->realms->len; i++)
        json_array_append_new(realms, describe_realm(admin, admin->realms->pdata[i]));
    request->result = json_pack(
        "{sssssososbso}", "version", WSN_VERSION, "node", admin->parts.node_name, "started",
        wsn_describe_time(admin->started_ms), "time", wsn_describe_time(wsn_wall_ms()), "ready",
        wsn_admin_check_ready(admin, NULL) == WSN_OK, "realms", realms);
    return WSN_OK;
}

static void add_line(void *lines, const char *line)
{
    json_array_append_new(lines, json_string(line));
}

wsn_status wsn_route_reload(wsn_inquiry *request, wsn_error *err)
{
    const wsn_admin_parts *parts = &request->admin->parts;
    json_t *lines = json_array();
    request->result = json_pack("{so}", "report", lines);
    return parts->reload(parts->reload_context, add_line, lines, err);
}

static wsn_status page_topics(wsn_inquiry *request, wsn_paging *paging,
                              wsn_error *err G_GNUC_UNUSED)
{
    const char *words = wsn_inquiry_text(request, "search");
    g_autoptr(wsn_topic_set) set = wsn_realm_ref_topic_set(paging->realm);
    g_autoptr(GPtrArray) topics = wsn_realm_list_topics(paging->realm, WSN_OPERATOR);
    const char *last = paging->after;
    for (guint i = 0; i < topics->len; i++) {
        const wsn_topic *topic = topics->pdata[i];
        const char *key = wsn_topic_key(topic);
        if (g_strcmp0(key, last) <= 0 ||
            (words && !strstr(key, words) && !strstr(wsn_topic_text(topic), words)))
            continue;
        if (wsn_paging_room(paging) == 0) {
            paging->next = g_strdup(last);
            break;
        }
        json_array_append_new(paging->items,
                              json_pack("{sssssssb}", "realm", wsn_realm_name(paging->realm),
                                        "topic", key, "path", wsn_topic_text(topic), "declared",
                                        wsn_topic_set_declares(set, topic)));
        last = key;
    }
    return WSN_OK;
}

wsn_status wsn_route_topics(wsn_inquiry *request, wsn_error *err)
{
    return wsn_inquiry_page(request, page_topics, err);
}
