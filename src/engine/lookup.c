#include "engine/lookup.h"

#include <openssl/sha.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "engine/prolong.h"
#include "engine/realm_private.h"

/* Whoever knows the id of an anonymous registration may end it, so that id must stay unknown. */
static wsn_id entry_id(const wsn_resource *registration)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    wsn_id id;
    SHA256(registration->id.bytes, sizeof id.bytes, digest);
    memcpy(id.bytes, digest, sizeof id.bytes);
    return id;
}

static bool has_id(const wsn_resource *registration, const wsn_id *id)
{
    wsn_id derived = entry_id(registration);
    return wsn_id_equal(id, &derived) || wsn_id_equal(id, &registration->id);
}

static guint topic_count(const wsn_resource *registration)
{
    return registration->topics ? registration->topics->len : 0;
}

/* Those from a file are our own notes, and may hold a consumer's password. */
static char **public_attributes(const wsn_resource *registration)
{
    return registration->origin == WSN_FROM_FILE ? NULL : registration->attributes;
}

static bool is_named_owner(const wsn_principal *who, const wsn_resource *registration)
{
    return who->identity && g_strcmp0(who->identity, registration->owner.identity) == 0;
}

/* A NULL `pattern` stands for every topic. */
static bool has_right_to(wsn_realm *realm, const wsn_profile *profile, const wsn_principal *who,
                         const wsn_pattern *pattern)
{
    for (wsn_right right = WSN_MAY_PUBLISH; right <= WSN_MAY_MANAGE; right++) {
        if (pattern ? wsn_realm_require_some(realm, profile, who, right, pattern, NULL) == WSN_OK
                    : wsn_realm_allows(realm, profile, who, right, NULL))
            return true;
    }
    return false;
}

wsn_resource *wsn_lookup_entry(wsn_realm *realm, const wsn_principal *viewer,
                               const wsn_resource *registration)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    g_autoptr(wsn_resource) entry = wsn_resource_new(WSN_REGISTRATION);
    bool sees_all =
        is_named_owner(viewer, registration) || has_right_to(realm, profile, viewer, NULL);
    for (guint i = 0; i < topic_count(registration); i++) {
        const wsn_pattern *pattern = registration->topics->pdata[i];
        if (sees_all || has_right_to(realm, profile, viewer, pattern))
            wsn_resource_adopt_topic(entry, wsn_pattern_ref(pattern));
    }
    if (!sees_all && topic_count(entry) == 0)
        return NULL;

    entry->id = entry_id(registration);
    entry->name = registration->name ? wsn_text_without_passwords(registration->name) : NULL;
    entry->lease = registration->lease;
    entry->demand = registration->demand;
    entry->attributes = g_strdupv(public_attributes(registration));
    if (registration->peer.address)
        entry->peer.address = wsn_text_without_passwords(registration->peer.address);
    return g_steal_pointer(&entry);
}

/* Keyboards differ in whether an accent is part of its letter. */
static bool is_same_text(const char *a, const char *b)
{
    if (g_str_is_ascii(a) || g_str_is_ascii(b))
        return g_str_equal(a, b);
    g_autofree char *one = g_utf8_normalize(a, -1, G_NORMALIZE_NFC);
    g_autofree char *other = g_utf8_normalize(b, -1, G_NORMALIZE_NFC);
    return one && other && g_str_equal(one, other);
}

static bool has_attribute(const wsn_resource *registration, const char *name, const char *value)
{
    for (char **pair = public_attributes(registration); pair && *pair; pair += 2) {
        if (is_same_text(pair[0], name) && is_same_text(pair[1], value))
            return true;
    }
    return false;
}

static bool has_id_and_attributes(const wsn_resource *registration, const wsn_lookup_query *query)
{
    for (const char *const *pair = query->attributes; pair && *pair; pair += 2) {
        if (!has_attribute(registration, pair[0], pair[1]))
            return false;
    }
    return !wsn_id_is_set(&query->id) || has_id(registration, &query->id);
}

static bool may_publish_on(const wsn_resource *entry, const wsn_pattern *wanted)
{
    for (guint i = 0; i < topic_count(entry); i++) {
        if (wsn_pattern_overlaps(entry->topics->pdata[i], wanted))
            return true;
    }
    return topic_count(entry) == 0;
}

GPtrArray *wsn_lookup_find(wsn_realm *realm, const wsn_principal *caller,
                           const wsn_lookup_query *query, wsn_key *next)
{
    size_t limit = query->limit ? MIN(query->limit, WSN_LOOKUP_PAGE) : WSN_LOOKUP_PAGE;
    g_autoptr(GPtrArray) all = wsn_realm_list(realm, WSN_REGISTRATION, query->after, SIZE_MAX);
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_resource_unref);
    wsn_key last = 0;
    *next = 0;
    for (guint i = 0; i < all->len && !*next; i++) {
        const wsn_resource *registration = all->pdata[i];
        if (!has_id_and_attributes(registration, query))
            continue;
        g_autoptr(wsn_resource) entry = wsn_lookup_entry(realm, caller, registration);
        if (!entry || (query->topic && !may_publish_on(entry, query->topic)))
            continue;
        if (entries->len == limit) {
            *next = last;
        } else {
            last = registration->key;
            g_ptr_array_add(entries, g_steal_pointer(&entry));
        }
    }
    return entries;
}

/* Such a caller gains nothing by keeping the registration's secret address alive. */
static bool may_publish_as_much(wsn_realm *realm, const wsn_principal *who,
                                const wsn_resource *registration)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    if (wsn_realm_allows(realm, profile, who, WSN_MAY_MANAGE, NULL) ||
        wsn_realm_allows(realm, profile, who, WSN_MAY_PUBLISH, NULL))
        return true;
    for (guint i = 0; i < topic_count(registration); i++) {
        const wsn_topic *topic = wsn_pattern_topic(registration->topics->pdata[i]);
        if (!wsn_realm_allows(realm, profile, who, WSN_MAY_PUBLISH, topic))
            return false;
    }
    return topic_count(registration) > 0;
}

static wsn_status find_renewable(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                                 wsn_id *own_id, wsn_error *err)
{
    g_autoptr(GPtrArray) all = wsn_realm_list(realm, WSN_REGISTRATION, 0, SIZE_MAX);
    for (guint i = 0; i < all->len; i++) {
        const wsn_resource *registration = all->pdata[i];
        if (!has_id(registration, id))
            continue;
        *own_id = registration->id;
        if (wsn_id_equal(id, own_id) || is_named_owner(caller, registration) ||
            may_publish_as_much(realm, caller, registration))
            return WSN_OK;
        return wsn_fail(err, caller->identity ? WSN_FORBIDDEN : WSN_UNAUTHENTICATED,
                        "renewing this registration needs the right to publish on its topics; or "
                        "ask its owner for the id that ends its address");
    }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                    "there is no registration %s; it may have lapsed, so search again",
                    wsn_id_format(id).text);
}

static void on_renewed(void *context, const wsn_error *err, void *result)
{
    g_autofree wsn_done *done = context;
    g_autoptr(wsn_resource) registration = result;
    wsn_done_finish(*done, err, err ? NULL : g_memdup2(&registration->lease, sizeof(wsn_lease)));
}

void wsn_lookup_renew(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                      wsn_lease lease, wsn_done done)
{
    wsn_id own_id;
    wsn_error err;
    if (find_renewable(realm, caller, id, &own_id, &err) != WSN_OK) {
        wsn_done_fail(done, &err);
        return;
    }
    wsn_realm_prolong(realm, &own_id, lease,
                      (wsn_done){ .fn = on_renewed, .context = g_memdup2(&done, sizeof done) });
}

static void append_field(GString *out, const char *name, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(out, "<wsnd:%s>", name);
    wsn_xml_append_text(out, text);
    g_string_append_printf(out, "</wsnd:%s>", name);
}

void wsn_lookup_append(GString *out, const wsn_resource *entry)
{
    g_string_append(out, "<wsnd:Registration xmlns:wsnd=\"" WSN_NS_WSND "\">");
    append_field(out, "Id", wsn_id_format(&entry->id).text);
    append_field(out, "Name", entry->name);
    append_field(out, "Publisher", entry->peer.address);
    for (guint i = 0; i < topic_count(entry); i++) {
        g_autoptr(wsn_expression) topic = wsn_pattern_to_expression(entry->topics->pdata[i]);
        wsn_expression_append_element(out, topic, WSN_NS_WSND, "Topic");
    }
    append_field(out, "Demand", entry->demand ? "true" : "false");
    if (entry->lease.ends_ms)
        append_field(out, "TerminationTime", wsn_time_format(entry->lease.ends_ms).text);
    for (char **pair = entry->attributes; pair && *pair; pair += 2) {
        g_string_append(out, "<wsnd:Attribute name=\"");
        wsn_xml_append_text(out, pair[0]);
        g_string_append(out, "\">");
        wsn_xml_append_text(out, pair[1]);
        g_string_append(out, "</wsnd:Attribute>");
    }
    g_string_append(out, "</wsnd:Registration>");
}
