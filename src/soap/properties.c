#include "soap/properties.h"

#include "base/text.h"
#include "engine/topics.h"
#include "soap/terms.h"

#define LIFETIME_PROPERTIES                                                                        \
    { WSN_NS_LIFETIME, "CurrentTime" },                                                            \
    {                                                                                              \
        WSN_NS_LIFETIME, "TerminationTime"                                                         \
    }

static const wsn_property broker_properties[] = {
    { WSN_NS_WSNT, "TopicExpression" },          { WSN_NS_WSNT, "FixedTopicSet" },
    { WSN_NS_WSNT, "TopicExpressionDialect" },   { WSN_NS_WSTOP, "TopicSet" },
    { WSN_NS_BROKERED, "RequiresRegistration" }, { 0 },
};

static const wsn_property subscription_properties[] = {
    { WSN_NS_WSNT, "ConsumerReference" },
    { WSN_NS_WSNT, "Filter" },
    { WSN_NS_WSNT, "SubscriptionPolicy" },
    { WSN_NS_WSNT, "CreationTime" },
    LIFETIME_PROPERTIES,
    { 0 },
};

static const wsn_property pull_point_properties[] = { LIFETIME_PROPERTIES, { 0 } };

static const wsn_property registration_properties[] = {
    { WSN_NS_BROKERED, "PublisherReference" },
    { WSN_NS_BROKERED, "Topic" },
    { WSN_NS_BROKERED, "Demand" },
    { WSN_NS_BROKERED, "CreationTime" },
    LIFETIME_PROPERTIES,
    { 0 },
};

static void append_value(GString *out, const char *tag, const char *text)
{
    g_string_append_printf(out, "<%s>%s</%s>", tag, text, tag);
}

static void append_peer(GString *out, const char *tag, const wsn_reference *peer)
{
    g_autofree char *address = wsn_text_without_passwords(peer->address ? peer->address : "");
    g_string_append_printf(out, "<%s>", tag);
    wsn_value_append_reference(out, &(wsn_reference){ address, peer->parameters, peer->extras });
    g_string_append_printf(out, "</%s>", tag);
}

static void append_subscription(GString *out, const wsn_resource *subscription)
{
    append_peer(out, "wsnt:ConsumerReference", &subscription->peer);
    wsn_terms_append(out, subscription);
    append_value(out, "wsnt:CreationTime", wsn_time_format(subscription->created_ms).text);
}

static void append_registration(GString *out, const wsn_resource *registration)
{
    if (registration->peer.address)
        append_peer(out, "wsnbr:PublisherReference", &registration->peer);
    for (guint i = 0; registration->topics && i < registration->topics->len; i++) {
        g_autoptr(wsn_expression) topic = wsn_pattern_to_expression(registration->topics->pdata[i]);
        wsn_expression_append_element(out, topic, WSN_NS_BROKERED, "Topic");
    }
    append_value(out, "wsnbr:Demand", registration->demand ? "true" : "false");
    append_value(out, "wsnbr:CreationTime", wsn_time_format(registration->created_ms).text);
}

static void append_lifetime(GString *out, wsn_lease lease, int64_t now_ms)
{
    append_value(out, "wsrl:CurrentTime", wsn_time_format(now_ms).text);
    if (lease.ends_ms)
        append_value(out, "wsrl:TerminationTime", wsn_time_format(lease.ends_ms).text);
    else
        g_string_append(out,
                        "<wsrl:TerminationTime xmlns:xsi=\"" WSN_NS_XSI "\" xsi:nil=\"true\"/>");
}

static const struct {
    const char *root;
    const wsn_property *properties;
    void (*append)(GString *out, const wsn_resource *resource);
} kinds[] = {
    [WSN_SUBSCRIPTION] = { "wsnt:SubscriptionManagerRP", subscription_properties,
                           append_subscription },
    [WSN_PULL_POINT] = { "wsrl:ScheduledResourceTerminationRP", pull_point_properties, NULL },
    [WSN_REGISTRATION] = { "wsnbr:PublisherRegistrationRP", registration_properties,
                           append_registration },
};

static char *write_document(const wsn_resource *resource, bool schema_only, int64_t now_ms)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out,
                    "<%s xmlns:wsnt=\"" WSN_NS_WSNT "\" xmlns:wsnbr=\"" WSN_NS_BROKERED
                    "\" xmlns:wsrl=\"" WSN_NS_LIFETIME "\">",
                    kinds[resource->kind].root);
    if (kinds[resource->kind].append)
        kinds[resource->kind].append(out, resource);
    if (!schema_only || resource->kind == WSN_PULL_POINT)
        append_lifetime(out, resource->lease, now_ms);
    g_string_append_printf(out, "</%s>", kinds[resource->kind].root);
    return g_string_free(out, FALSE);
}

wsn_status wsn_properties_read(wsn_request *request, bool schema_only, xmlDoc **out, wsn_error *err)
{
    g_autoptr(wsn_resource) resource = NULL;
    if (request->target.place == WSN_AT_RESOURCE)
        WSN_TRY(wsn_request_find_any(request, &resource, err));

    g_autofree char *text = resource
                                ? write_document(resource, schema_only, request->now_ms)
                                : wsn_realm_properties(request->mount->realm, &request->caller);
    return wsn_xml_parse(text, strlen(text), NULL, out, err);
}

/* A NULL `uri` matches any. */
static wsn_status find(const wsn_request *request, const char *uri, const char *name,
                       const wsn_property **out, wsn_error *err)
{
    const wsn_target *target = &request->target;
    bool is_resource = target->place == WSN_AT_RESOURCE;
    g_autoptr(GString) names = g_string_new(NULL);
    for (*out = is_resource ? kinds[target->kind].properties : broker_properties; (*out)->name;
         (*out)++) {
        if (g_str_equal((*out)->name, name)) {
            if (!uri || g_str_equal((*out)->uri, uri))
                return WSN_OK;
            return wsn_fail(err, WSN_UNKNOWN_PROPERTY, "%s is in the namespace %s, not in %.200s",
                            name, (*out)->uri, uri);
        }
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*out)->name);
    }
    return wsn_fail(err, WSN_UNKNOWN_PROPERTY, "a %s has no property \"%.100s\": it has %s",
                    is_resource ? wsn_resource_noun(target->kind) : "broker", name, names->str);
}

wsn_status wsn_properties_find(const wsn_request *request, const xmlNode *scope, const char *qname,
                               const wsn_property **out, wsn_error *err)
{
    /* Without a declared prefix the name alone is clear, since no two properties share one. */
    const char *colon = strchr(qname, ':');
    g_autofree char *prefix = colon ? g_strndup(qname, (size_t)(colon - qname)) : NULL;
    const xmlNs *ns = prefix ? xmlSearchNs(scope->doc, (xmlNode *)scope, BAD_CAST prefix) : NULL;
    return find(request, ns ? (const char *)ns->href : NULL, colon ? colon + 1 : qname, out, err);
}

wsn_status wsn_properties_find_element(const wsn_request *request, const xmlNode *element,
                                       const wsn_property **out, wsn_error *err)
{
    return find(request, wsn_value_namespace(element), (const char *)element->name, out, err);
}
