/* read_namespace.c: reading TopicNamespace documents (TP-3 to TP-8). */
#include "base/names.h"
#include "base/xpath_token.h"
#include "topic/declared.h"
#include "topic/syntax.h"

typedef struct {
    wsn_topic_set *set;
    const char *source;
    const char *uri, *prefix; /* of the target namespace; the prefix may be NULL */
} reading;

static wsn_status read_type(const xmlNode *element, char *qname, GPtrArray *types, wsn_error *err)
{
    char *colon = strchr(qname, ':');
    if (colon)
        *colon = '\0';
    const xmlNs *ns = xmlSearchNs(element->doc, (xmlNode *)element, colon ? BAD_CAST qname : NULL);
    if (colon && !ns)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "The prefix \"%s\" in messageTypes is not declared: add xmlns:%s.", qname,
                        qname);
    bool is_qualified = colon || (ns && !xmlStrEqual(ns->href, BAD_CAST WSN_NS_WSTOP));
    g_ptr_array_add(types, g_strdup_printf("{%s}%s", is_qualified ? (const char *)ns->href : "",
                                           colon ? colon + 1 : qname));
    return WSN_OK;
}

static wsn_status read_types(const xmlNode *element, wsn_definition *definition, wsn_error *err)
{
    g_autofree char *list = wsn_xml_attribute(element, "", "messageTypes");
    if (!list || !*list)
        return WSN_OK;
    if (!definition->message_types)
        definition->message_types = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) qnames = g_strsplit_set(list, " \t\r\n", -1);
    for (char **qname = qnames; *qname; qname++)
        if (**qname)
            WSN_TRY(read_type(element, *qname, definition->message_types, err));
    return WSN_OK;
}

static wsn_status read_pattern(const xmlNode *element, wsn_definition *definition, wsn_error *err)
{
    const xmlNode *child = wsn_xml_child(element, NULL, "MessagePattern");
    if (!child)
        return WSN_OK;
    g_autoptr(wsn_expression) expression = wsn_expression_from_element(child);
    wsn_dialect dialect = wsn_dialect_read(expression->dialect);
    if (dialect != WSN_XPATH && dialect != WSN_ITEM_FILTER && dialect != WSN_UNSTATED) {
        g_free(definition->foreign_dialect);
        definition->foreign_dialect = g_strdup(expression->dialect);
        return WSN_OK;
    }

    g_autoptr(wsn_xpath) earlier = g_steal_pointer(&definition->message_pattern);
    WSN_TRY(wsn_xpath_parse(expression, WSN_BAD_CONFIG, &definition->message_pattern, err));
    if (earlier && !wsn_xpath_equal(earlier, definition->message_pattern))
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "Another file gives this topic another MessagePattern.");
    return WSN_OK;
}

static wsn_status read_parent(const xmlNode *element, wsn_topic **out, wsn_error *err)
{
    g_autofree char *text = wsn_xml_attribute(element, "", "parent");
    if (!text)
        return WSN_OK;

    g_autoptr(wsn_expression) expression = wsn_expression_new(NULL, text);
    xmlNs **scope = xmlGetNsList(element->doc, element);
    for (xmlNs **ns = scope; ns && *ns; ns++)
        wsn_expression_bind(expression, (*ns)->prefix ? (const char *)(*ns)->prefix : "",
                            (const char *)(*ns)->href);
    xmlFree((void *)scope);
    WSN_TRY(wsn_topic_parse(expression, NULL, out, err));
    if (!wsn_path_fits_xml(*out))
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "A prefix in parent=\"%s\" is not declared, or a step is no XML name.",
                        text);
    return WSN_OK;
}

static wsn_status name_topic(const reading *in, const xmlNode *element, const wsn_topic *parent,
                             GHashTable *siblings, wsn_topic **out, wsn_error *err)
{
    char *name = wsn_xml_attribute(element, "", "name");
    if (name && !g_hash_table_add(siblings, name))
        return wsn_fail(err, WSN_BAD_CONFIG, "Two topics here are named \"%s\": rename one.", name);
    if (!name || !*name || name[wsn_ncname_length(name)])
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "A Topic needs a name that is an XML name without a prefix.");

    g_autoptr(wsn_topic) extended = NULL;
    WSN_TRY(read_parent(element, &extended, err));
    if (parent && extended)
        return wsn_fail(err, WSN_BAD_CONFIG, "Only a root Topic may have a parent attribute.");
    wsn_step step = { wsn_span_of(parent ? "" : in->prefix), wsn_span_of(parent ? "" : in->uri),
                      wsn_span_of(name) };
    return wsn_topic_child(parent ? parent : extended, step, out, err);
}

/* Several files may define one topic: what they say adds up. */
static wsn_status define(const reading *in, const xmlNode *element, const wsn_topic *topic,
                         bool is_root, wsn_error *err)
{
    wsn_declared *node = wsn_topic_set_declare(in->set, topic);
    g_assert(node->topic);
    wsn_declared_place(node, element, in->source);
    if (!node->definition)
        node->definition = g_new0(wsn_definition, 1);
    if (is_root && node->topic->count > 1) {
        node->definition->is_extension = true;
        g_hash_table_insert(in->set->extensions,
                            (char *)wsn_path_step(node->topic, node->topic->count - 1U).at,
                            node->topic);
    }

    bool is_final = false;
    WSN_TRY(wsn_read_flag(element, "", "final", &is_final, err));
    node->definition->is_final |= is_final;
    WSN_TRY(read_types(element, node->definition, err));
    return read_pattern(element, node->definition, err);
}

static wsn_status read_topics(const reading *in, const xmlNode *holder, const wsn_topic *parent,
                              wsn_error *err)
{
    g_autoptr(GHashTable) siblings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const xmlNode *element = holder->children; element; element = element->next) {
        if (!wsn_xml_is(element, WSN_NS_WSTOP, "Topic") && !wsn_xml_is(element, "", "Topic"))
            continue;
        g_autoptr(wsn_topic) topic = NULL;
        if (name_topic(in, element, parent, siblings, &topic, err) != WSN_OK ||
            define(in, element, topic, !parent, err) != WSN_OK)
            return wsn_blame(element, in->source, err);
        WSN_TRY(read_topics(in, element, topic, err));
    }
    return WSN_OK;
}

wsn_status wsn_topic_set_read_namespace(wsn_topic_set *set, const xmlNode *root, const char *source,
                                        wsn_error *err)
{
    g_autofree char *uri = wsn_xml_attribute(root, "", "targetNamespace");
    if (!uri || !*uri) {
        wsn_fail(err, WSN_BAD_CONFIG, "A TopicNamespace needs a targetNamespace.");
        return wsn_blame(root, source, err);
    }
    bool is_final = false;
    if (wsn_read_flag(root, "", "final", &is_final, err) != WSN_OK)
        return wsn_blame(root, source, err);
    if (is_final)
        g_hash_table_add(set->final, g_strdup_printf("{%s}", uri));

    reading in = { set, source, uri, NULL };
    for (const xmlNs *ns = root->nsDef; ns; ns = ns->next) {
        if (ns->prefix && xmlStrEqual(ns->href, BAD_CAST uri)) {
            in.prefix = (const char *)ns->prefix;
            wsn_topic_set_note_prefix(set, in.prefix, uri);
        }
    }
    set->has_definitions = true;
    return read_topics(&in, root, NULL, err);
}
