#include <inttypes.h>

#include "api/registry.h"
#include "engine/lookup.h"
#include "engine/manage.h"

static wsn_lease lease_of(const wsn_particulars *particulars)
{
    return particulars->lease_ms ? (wsn_lease){ wsn_wall_ms() + particulars->lease_ms, true }
                                 : WSN_FOREVER;
}

static wsn_id id_of(const wsn_particulars *particulars)
{
    wsn_id id = { 0 };
    if (particulars->id)
        wsn_id_parse(particulars->id, &id);
    return id;
}

static wsn_status parse_topic(wsn_form *form, const wsn_expression *topic, wsn_pattern **out,
                              wsn_error *err)
{
    wsn_realm *realm;
    WSN_TRY(wsn_embedded_realm(form, &realm, err));
    return wsn_realm_parse_pattern(realm, topic, out, err);
}

static wsn_status add(wsn_form *form, const wsn_particulars *publisher, wsn_registration *out,
                      wsn_error *err)
{
    wsn_realm *realm;
    WSN_TRY(wsn_embedded_realm(form, &realm, err));
    g_autoptr(wsn_resource) draft = wsn_resource_new(WSN_REGISTRATION);
    draft->origin = WSN_FROM_HOST;
    draft->lease = lease_of(publisher);
    draft->peer.address = g_strdup(publisher->address);
    draft->attributes = g_strdupv(publisher->attributes);
    for (guint i = 0; i < publisher->topics->len; i++) {
        wsn_pattern *topic;
        WSN_TRY(wsn_realm_parse_pattern(realm, publisher->topics->pdata[i], &topic, err));
        wsn_resource_adopt_topic(draft, topic);
    }

    g_autoptr(wsn_resource) made = NULL;
    wsn_waiter waiter;
    wsn_realm_create(realm, WSN_OPERATOR, draft, wsn_waiter_done(&waiter));
    WSN_TRY(wsn_wait(&waiter, &made, err));
    g_strlcpy(out->id, wsn_id_format(&made->id).text, sizeof out->id);
    g_snprintf(out->publish_url, sizeof out->publish_url, "%s/" WSN_PUBLISH_FOLDER "/%s",
               wsn_realm_url(realm), wsn_id_format(&made->secret).text);
    return WSN_OK;
}

static wsn_status renew(wsn_form *form, const wsn_particulars *renewal, wsn_error *err)
{
    wsn_realm *realm;
    WSN_TRY(wsn_embedded_realm(form, &realm, err));
    wsn_id id = id_of(renewal);
    g_autofree wsn_lease *granted = NULL;
    wsn_waiter waiter;
    wsn_lookup_renew(realm, WSN_OPERATOR, &id, lease_of(renewal), wsn_waiter_done(&waiter));
    return wsn_wait(&waiter, &granted, err);
}

static wsn_status end(wsn_form *form, const wsn_particulars *which, wsn_error *err)
{
    wsn_realm *realm;
    WSN_TRY(wsn_embedded_realm(form, &realm, err));
    wsn_id id = id_of(which);
    g_autoptr(wsn_resource) found = NULL;
    WSN_TRY(wsn_realm_get(realm, WSN_OPERATOR, &id, &found, err));
    if (found->kind != WSN_REGISTRATION)
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "that is the id of a %s, not a registration",
                        wsn_resource_noun(found->kind));

    wsn_waiter waiter;
    wsn_realm_end(realm, WSN_OPERATOR, &id, WSN_GIVE_UP_BACKLOG, "the host unregistered",
                  wsn_waiter_done(&waiter));
    return wsn_wait(&waiter, NULL, err);
}

static wsn_status find(wsn_form *form, const wsn_particulars *wanted, char **cursor,
                       GPtrArray *entries, wsn_error *err)
{
    wsn_realm *realm;
    WSN_TRY(wsn_embedded_realm(form, &realm, err));
    g_autoptr(wsn_pattern) topic = NULL;
    if (wanted->topics->len > 0)
        WSN_TRY(wsn_realm_parse_pattern(realm, wanted->topics->pdata[0], &topic, err));

    g_autofree char *after = g_steal_pointer(cursor);
    const wsn_lookup_query query = { .id = id_of(wanted),
                                     .topic = topic,
                                     .attributes = (const char *const *)wanted->attributes,
                                     .after = after ? g_ascii_strtoll(after, NULL, 10) : 0 };
    wsn_key next;
    g_autoptr(GPtrArray) page = wsn_lookup_find(realm, WSN_OPERATOR, &query, &next);
    for (guint i = 0; i < page->len; i++) {
        GString *text = g_string_new(NULL);
        wsn_lookup_append(text, page->pdata[i]);
        g_ptr_array_add(entries, g_string_free(text, false));
    }
    *cursor = next ? g_strdup_printf("%" PRId64, next) : NULL;
    return WSN_OK;
}

const wsn_registry_ops wsn_embedded_registry = { add, renew, end, find, parse_topic };
