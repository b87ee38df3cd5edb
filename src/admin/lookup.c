/* From what an operator typed to the realm, resource, topic or time that it names. */
#include <string.h>

#include "admin/admin_private.h"
#include "engine/manage.h"
#include "engine/topics.h"

wsn_status wsn_admin_realm(const wsn_admin *admin, const char *name, wsn_realm **out,
                           wsn_error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < admin->realms->len; i++) {
        wsn_realm *realm = admin->realms->pdata[i];
        if (!name || strcmp(name, wsn_realm_name(realm)) == 0) {
            *out = realm;
            return WSN_OK;
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", wsn_realm_name(realm));
    }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "there is no realm \"%.80s\"; there are: %s", name,
                    known->str);
}

static void find_named(wsn_realm *realm, wsn_resource_kind kind, const char *name, GArray *ids)
{
    g_autoptr(GPtrArray) resources = wsn_realm_list(realm, kind, 0, SIZE_MAX);
    for (guint i = 0; i < resources->len; i++) {
        const wsn_resource *resource = resources->pdata[i];
        if (g_strcmp0(resource->name, name) == 0)
            g_array_append_val(ids, resource->id);
    }
}

static wsn_status resolve_id(const wsn_admin *admin, const char *name, wsn_id *id, wsn_error *err)
{
    if (wsn_id_parse(name, id))
        return WSN_OK;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(wsn_id));
    for (guint i = 0; i < admin->realms->len; i++)
        find_named(admin->realms->pdata[i], WSN_SUBSCRIPTION, name, ids);
    for (guint i = 0; i < admin->realms->len && ids->len == 0; i++)
        find_named(admin->realms->pdata[i], WSN_REGISTRATION, name, ids);
    if (ids->len == 0)
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "nothing has the id or name \"%.80s\"", name);
    if (ids->len > 1)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "%u resources are called \"%.80s\"; give the id of one", ids->len, name);
    *id = g_array_index(ids, wsn_id, 0);
    return WSN_OK;
}

wsn_status wsn_admin_resource(const wsn_admin *admin, const char *id_or_name, wsn_realm **realm,
                              wsn_resource **out, wsn_error *err)
{
    wsn_id id;
    WSN_TRY(resolve_id(admin, id_or_name, &id, err));
    for (guint i = 0; i < admin->realms->len; i++) {
        *realm = admin->realms->pdata[i];
        if (wsn_realm_get(*realm, WSN_OPERATOR, &id, out, NULL) == WSN_OK)
            return WSN_OK;
    }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                    "there is no subscription, pull point or registration %s", id_or_name);
}

wsn_status wsn_admin_dead_label(const wsn_admin *admin, const char *id_or_name, char **label,
                                wsn_error *err)
{
    *label = NULL;
    if (!id_or_name)
        return WSN_OK;
    wsn_id id;
    WSN_TRY(resolve_id(admin, id_or_name, &id, err));
    *label = g_strdup(wsn_id_format(&id).text);
    return WSN_OK;
}

wsn_status wsn_admin_topic(wsn_realm *realm, const char *text, wsn_topic **out, wsn_error *err)
{
    g_autoptr(wsn_expression) expression = wsn_expression_new(NULL, text);
    g_autoptr(wsn_topic_set) set = wsn_realm_ref_topic_set(realm);
    return wsn_topic_parse(expression, set, out, err);
}

wsn_status wsn_admin_time(const char *text, int64_t *time_ms, wsn_error *err)
{
    if (text[0] != 'P')
        return wsn_time_parse(text, time_ms, err);
    g_autofree char *backwards = g_strconcat("-", text, NULL);
    return wsn_time_add_duration(wsn_wall_ms(), backwards, time_ms, err);
}
