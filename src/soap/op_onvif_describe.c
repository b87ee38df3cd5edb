/* ONVIF's GetEventProperties and GetServiceCapabilities. */
#include "engine/states.h"
#include "engine/topics.h"
#include "soap/onvif.h"

wsn_status wsn_onvif_start_nothing(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    (void)err;
    wsn_done_succeed(wsn_request_done(request), NULL);
    return WSN_OK;
}

void wsn_onvif_append_capabilities(GString *out, const wsn_request *request)
{
    size_t max = wsn_realm_get_settings(request->mount->realm).max_subscriptions;
    max = MIN(max, (size_t)INT32_MAX);

    /* Persistent storage would promise Seek. */
    g_string_append_printf(out,
                           "<tev:Capabilities" WSN_XMLNS_TEV " WSSubscriptionPolicySupport=\"true\""
                           " WSPausableSubscriptionManagerInterfaceSupport=\"true\""
                           " MaxNotificationProducers=\"%zu\" MaxPullPoints=\"%zu\""
                           " PersistentNotificationStorage=\"false\"/>",
                           max, max);
}

static void answer_capabilities(wsn_request *request, void *result G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new(NULL);
    wsn_onvif_append_capabilities(out, request);
    WSN_REPLY(request, tev__GetServiceCapabilitiesResponse, .__any = out->str);
}

static const wsn_operation get_capabilities = {
    .action = WSN_EVENT_ACTIONS "GetServiceCapabilitiesResponse",
    .start = wsn_onvif_start_nothing,
    .answer = answer_capabilities,
};

WSN_HANDLER(GetServiceCapabilities, tev__GetServiceCapabilities, get_capabilities)

/* An event does not say what type its items have. */
static void describe_items(xmlNode *description, const xmlNode *list)
{
    if (!list)
        return;
    xmlNode *items = xmlNewChild(description, description->ns, list->name, NULL);
    for (const xmlNode *at = wsn_value_first(list); at; at = wsn_value_next(at)) {
        g_autofree char *name = wsn_xml_attribute(at, "", "Name");
        if (!name || !wsn_xml_is(at, NULL, "SimpleItem"))
            continue;
        xmlNode *item = xmlNewChild(items, description->ns, BAD_CAST "SimpleItemDescription", NULL);
        xmlSetProp(item, BAD_CAST "Name", BAD_CAST name);
        xmlSetProp(item, BAD_CAST "Type", BAD_CAST "xs:string");
    }
}

/* `state` is one of a property on that topic, or NULL. */
static void describe(xmlNode *topic, const wsn_message *state)
{
    xmlNode *description = xmlNewDocNode(topic->doc, NULL, BAD_CAST "MessageDescription", NULL);
    xmlSetNs(description, xmlNewNs(description, BAD_CAST WSN_NS_ONVIF_SCHEMA, BAD_CAST "tt"));
    if (topic->children)
        xmlAddPrevSibling(topic->children, description);
    else
        xmlAddChild(topic, description);

    g_autoptr(xmlDoc) event = NULL;
    if (!state || wsn_xml_parse(state->payload, state->payload_bytes, NULL, &event, NULL) != WSN_OK)
        return;
    xmlNewNs(description, BAD_CAST "http://www.w3.org/2001/XMLSchema", BAD_CAST "xs");
    xmlSetProp(description, BAD_CAST "IsProperty", BAD_CAST "true");
    static const char *const lists[] = { "Source", "Key", "Data" };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        describe_items(description, wsn_xml_child(xmlDocGetRootElement(event), NULL, lists[i]));
}

/* `path` is the key of `parent` and a slash. The depth is at most that of a topic. */
static void describe_below(xmlNode *parent, const char *path, GHashTable *by_topic)
{
    for (xmlNode *at = xmlFirstElementChild(parent); at; at = xmlNextElementSibling(at)) {
        if (wsn_xml_is(at, WSN_NS_ONVIF_SCHEMA, "MessageDescription"))
            continue;
        g_autofree char *key = at->ns ? g_strdup_printf("%s{%s}%s", path, at->ns->href, at->name)
                                      : g_strdup_printf("%s%s", path, at->name);
        g_autofree char *below = g_strconcat(key, "/", NULL);
        describe_below(at, below, by_topic);
        if (xmlHasNsProp(at, BAD_CAST "topic", BAD_CAST WSN_NS_WSTOP) &&
            !wsn_xml_child(at, WSN_NS_ONVIF_SCHEMA, "MessageDescription"))
            describe(at, g_hash_table_lookup(by_topic, key));
    }
}

static wsn_status append_topic_set(GString *out, const wsn_request *request,
                                   const wsn_topic_set *set, wsn_error *err)
{
    wsn_realm *realm = request->mount->realm;
    g_autoptr(GPtrArray) topics = wsn_realm_list_topics(realm, &request->caller);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(xmlDoc) document = NULL;
    wsn_topic_set_append_document(text, set, topics);
    WSN_TRY(wsn_xml_parse(text->str, text->len, NULL, &document, err));

    g_autoptr(GHashTable) states = wsn_realm_copy_states(realm);
    g_autoptr(GHashTable) by_topic = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter at;
    void *state = NULL;
    for (g_hash_table_iter_init(&at, states); g_hash_table_iter_next(&at, NULL, &state);)
        g_hash_table_insert(by_topic, (char *)((wsn_message *)state)->topic, state);

    describe_below(xmlDocGetRootElement(document), "", by_topic);
    wsn_xml_append_element(out, xmlDocGetRootElement(document));
    return WSN_OK;
}

static void append_tev(GString *out, const char *name, const char *text)
{
    g_string_append_printf(out, "<tev:%s" WSN_XMLNS_TEV ">%s</tev:%s>", name, text, name);
}

static void append_wsnt(GString *out, const char *name, const char *text)
{
    g_string_append_printf(out, "<wsnt:%s xmlns:wsnt=\"" WSN_NS_WSNT "\">%s</wsnt:%s>", name, text,
                           name);
}

static wsn_status start_properties(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    g_autoptr(wsn_topic_set) set = wsn_realm_ref_topic_set(request->mount->realm);
    g_autoptr(GString) out = g_string_new(NULL);
    append_tev(out, "TopicNamespaceLocation",
               "http://www.onvif.org/onvif/ver10/topics/topicns.xml");
    append_wsnt(out, "FixedTopicSet", wsn_topic_set_is_fixed(set) ? "true" : "false");
    WSN_TRY(append_topic_set(out, request, set, err));
    for (const char *const *dialect = wsn_pattern_dialects; *dialect; dialect++)
        append_wsnt(out, "TopicExpressionDialect", *dialect);
    append_tev(out, "MessageContentFilterDialect", WSN_DIALECT_ITEM_FILTER);
    append_tev(out, "MessageContentFilterDialect", WSN_DIALECT_XPATH);
    append_tev(out, "ProducerPropertiesFilterDialect", WSN_DIALECT_XPATH);
    append_tev(out, "MessageContentSchemaLocation",
               "http://www.onvif.org/onvif/ver10/schema/onvif.xsd");
    wsn_done_succeed(wsn_request_done(request), g_steal_pointer(&out));
    return WSN_OK;
}

static void answer_properties(wsn_request *request, void *result)
{
    g_autoptr(GString) children = result;
    WSN_REPLY(request, tev__GetEventPropertiesResponse, .__any = children->str);
}

static const wsn_operation get_properties = {
    .action = WSN_EVENT_ACTIONS "GetEventPropertiesResponse",
    .is_heavy = true,
    .start = start_properties,
    .answer = answer_properties,
};

WSN_HANDLER(GetEventProperties, tev__GetEventProperties, get_properties)
