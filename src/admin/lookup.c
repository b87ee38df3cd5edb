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

wsn_status wsn_admin_dead_letter(wsn_realm *realm, const char *number, GArray **out, wsn_error *err)
{
    int64_t id = 0;
    g_autoptr(GArray) letters = NULL;
    if (g_ascii_string_to_signed(number, 10, 1, INT64_MAX, &id, NULL))
        WSN_TRY(wsn_archive_list_dead(wsn_realm_store(realm),
                                      &(wsn_dead_selection){ .first = id, .last = id },
                                      (wsn_page_limit){ 1, 1 }, &letters, err));
    if (!letters || letters->len == 0)
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "the realm %s has no dead letter \"%.80s\"",
                        wsn_realm_name(realm), number);
    *out = g_steal_pointer(&letters);
    return WSN_OK;
}

wsn_status wsn_admin_trace(const wsn_admin *admin, const char *message_id, wsn_realm **realm,
                           wsn_trace **out, wsn_error *err)
{
    wsn_id id;
    if (!wsn_id_parse(message_id +
                          (g_str_has_prefix(message_id, "urn:uuid:") ? strlen("urn:uuid:") : 0),
                      &id))
        return wsn_fail(err, WSN_BAD_REQUEST, "\"%.80s\" is not a message id, which is a UUID",
                        message_id);
    for (guint i = 0; i < admin->realms->len; i++) {
        *realm = admin->realms->pdata[i];
        wsn_status status = wsn_archive_trace(wsn_realm_store(*realm), &id, out, err);
        if (status == WSN_OK || err->reason != WSN_RESOURCE_UNKNOWN)
            return status;
    }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                    "no stored message has the id %s: it was never accepted, or nothing holds it "
                    "and it has left the history",
                    message_id);
}

static wsn_status parse_topic(wsn_realm *realm, const char *text, wsn_topic **out, wsn_error *err)
{
    g_autoptr(wsn_expression) expression = wsn_expression_new(NULL, text);
    g_autoptr(wsn_topic_set) set = wsn_realm_ref_topic_set(realm);
    return wsn_topic_parse(expression, set, out, err);
}

wsn_status wsn_admin_topic(const wsn_admin *admin, wsn_realm *realm, const char *text,
                           wsn_topic **out, wsn_error *err)
{
    wsn_status status = parse_topic(realm, text, out, err);
    for (guint i = 0; i < admin->realms->len && status != WSN_OK; i++) {
        wsn_error ignored;
        if (parse_topic(admin->realms->pdata[i], text, out, &ignored) == WSN_OK)
            return WSN_OK;
    }
    return status;
}

/* The xsd:duration that goes as far back as `text` says, or NULL if that is no duration. */
static char *as_backward_duration(const char *text)
{
    if (text[0] == 'P')
        return g_strconcat("-", text, NULL);
    int digits = (int)strspn(text, "0123456789");
    const char *unit = text + digits;
    if (digits == 0 || strlen(unit) != 1 || !strchr("smhd", *unit))
        return NULL;
    return g_strdup_printf("-P%s%.*s%c", *unit == 'd' ? "" : "T", digits, text,
                           g_ascii_toupper(*unit));
}

wsn_status wsn_admin_time(const char *text, int64_t *time_ms, wsn_error *err)
{
    g_autofree char *duration = as_backward_duration(text);
    if (duration)
        return wsn_time_add_duration(wsn_wall_ms(), duration, time_ms, err);
    if (wsn_time_parse(text, time_ms, err) == WSN_OK)
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "\"%.80s\" is neither a time such as 2026-05-01T09:30:00Z nor an age such as "
                    "30s, 15m, 2h or 7d",
                    text);
}
