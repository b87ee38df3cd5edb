/* read_set.c: reading TopicSet documents (TP-10, TP-11). */
#include "base/names.h"
#include "topic/declared.h"
#include "topic/dialect.h"

enum {
    MAX_MARKUP_BYTES = 64 << 20
};

wsn_status wsn_blame(const xmlNode *element, const char *source, wsn_error *err)
{
    if (!err)
        return WSN_INVALID;
    err->reason = WSN_BAD_CONFIG;
    return wsn_error_prefix(err, "%s:%ld: ", source, xmlGetLineNo(element));
}

void wsn_declared_place(wsn_declared *node, const xmlNode *element, const char *source)
{
    if (!node->place)
        node->place = g_strdup_printf("%s:%ld", source, xmlGetLineNo(element));
}

wsn_status wsn_read_flag(const xmlNode *element, const char *uri, const char *name, bool *value,
                         wsn_error *err)
{
    g_autofree char *text = wsn_xml_attribute(element, uri, name);
    if (!text)
        return WSN_OK;
    *value = g_ascii_strcasecmp(text, "true") == 0 || g_str_equal(text, "1");
    if (*value || g_ascii_strcasecmp(text, "false") == 0 || g_str_equal(text, "0"))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_CONFIG, "%s=\"%.50s\" must be true or false.", name, text);
}

/* Some writers leave the prefix out. */
static bool is_mark(const xmlAttr *attribute)
{
    return xmlStrEqual(attribute->name, BAD_CAST "topic") &&
           (!attribute->ns || xmlStrEqual(attribute->ns->href, BAD_CAST WSN_NS_WSTOP));
}

static bool has_mark_within(const xmlNode *element)
{
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (is_mark(attribute))
            return true;
    for (const xmlNode *child = element->children; child; child = child->next)
        if (child->type == XML_ELEMENT_NODE && has_mark_within(child))
            return true;
    return false;
}

static bool is_description(const xmlNode *element, bool is_below_topic)
{
    if ((element->ns && xmlStrEqual(element->ns->href, BAD_CAST WSN_NS_ONVIF_SCHEMA)) ||
        wsn_xml_is(element, WSN_NS_WSTOP, "documentation"))
        return true;
    return is_below_topic && element->ns && element->ns->prefix && !has_mark_within(element);
}

/* TP-11 allows no default namespace. Where there is one, it is meant for the root. */
static wsn_step step_of(const xmlNode *element, bool is_root)
{
    wsn_step step = { wsn_span_of(""), wsn_span_of(""), wsn_span_of((const char *)element->name) };
    const xmlNs *ns = element->ns, *above = element->parent->ns;
    if (!ns || wsn_is_protocol_namespace((const char *)ns->href))
        return step;
    if (!ns->prefix && !is_root) {
        const xmlNs *inherited = xmlSearchNs(element->doc, element->parent, NULL);
        if (ns == inherited || (above && xmlStrEqual(ns->href, above->href)))
            return step;
    }
    step.prefix = wsn_span_of((const char *)ns->prefix);
    step.uri = wsn_span_of((const char *)ns->href);
    return step;
}

static void append_quoted(GString *out, const char *value)
{
    g_string_append(out, "=\"");
    wsn_xml_append_text(out, value);
    g_string_append_c(out, '"');
}

/* `bound` holds the prefixes that the start tag has so far. */
static void append_prefix(GString *out, wsn_expression *bound, const xmlNs *ns)
{
    const char *uri = (const char *)ns->href, *taken;
    g_autoptr(GString) prefix = g_string_new((const char *)ns->prefix);
    while ((taken = wsn_expression_uri(bound, prefix->str)) && !g_str_equal(taken, uri))
        g_string_append_c(prefix, '_');
    if (!taken) {
        wsn_expression_bind(bound, prefix->str, uri);
        g_string_append_printf(out, "xmlns:%s", prefix->str);
        append_quoted(out, uri);
        g_string_append_c(out, ' ');
    }
    g_string_append_printf(out, "%s:", prefix->str);
}

static char *attributes_of(const xmlNode *element, const wsn_topic *topic)
{
    wsn_draft draft;
    wsn_path_to_draft(topic, &draft);
    const wsn_step *own = &draft.steps[draft.count - 1];
    g_autofree char *prefix = g_strndup(own->prefix.at, own->prefix.length);
    g_autofree char *uri = g_strndup(own->uri.at, own->uri.length);
    g_autoptr(wsn_expression) bound = wsn_expression_new(NULL, "");
    wsn_expression_bind(bound, prefix, uri);
    wsn_expression_bind(bound, "wstop", WSN_NS_WSTOP);
    wsn_expression_bind(bound, "xml", (const char *)XML_XML_NAMESPACE);

    GString *out = g_string_new(NULL);
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        if (is_mark(attribute))
            continue;
        g_string_append_c(out, ' ');
        if (attribute->ns)
            append_prefix(out, bound, attribute->ns);
        g_string_append(out, (const char *)attribute->name);
        xmlChar *value = xmlNodeGetContent((const xmlNode *)attribute);
        append_quoted(out, (const char *)value);
        xmlFree(value);
    }
    return g_string_free(out, out->len == 0);
}

static wsn_status count_markup(wsn_topic_set *set, size_t bytes, wsn_error *err)
{
    set->markup_bytes += bytes;
    if (set->markup_bytes > MAX_MARKUP_BYTES)
        return wsn_fail(err, WSN_TOO_LARGE, "The topics and their descriptions exceed %d MiB.",
                        MAX_MARKUP_BYTES >> 20);
    return WSN_OK;
}

static wsn_status describe(wsn_topic_set *set, wsn_declared *node, const xmlNode *element,
                           wsn_error *err)
{
    if (!node->description)
        node->description = g_string_new(NULL);
    size_t before = node->description->len;
    wsn_xml_append_element(node->description, element);
    return count_markup(set, node->description->len - before, err);
}

static void close_namespace(wsn_topic_set *set, wsn_step step)
{
    if (set->files || !step.uri.length)
        return;
    g_hash_table_add(set->closed, g_strdup_printf("{%.*s}", WSN_SPAN(step.uri)));
    if (step.prefix.length)
        wsn_topic_set_note_prefix(set, step.prefix.at, step.uri.at);
}

/* Cameras repeat a path for each topic on it. The element that marks a topic describes it. */
static wsn_status list(wsn_topic_set *set, const xmlNode *element, const wsn_declared *parent,
                       wsn_declared **out, bool *describes, wsn_error *err)
{
    bool is_marked = false;
    WSN_TRY(wsn_read_flag(element, "", "topic", &is_marked, err));
    WSN_TRY(wsn_read_flag(element, WSN_NS_WSTOP, "topic", &is_marked, err));
    wsn_step step = step_of(element, !parent);
    g_autoptr(wsn_topic) topic = NULL;
    WSN_TRY(wsn_topic_child(parent ? parent->topic : NULL, step, &topic, err));
    close_namespace(set, step);

    wsn_declared *node = *out = wsn_topic_set_declare(set, topic);
    is_marked &= !set->files || !wsn_topic_set_declares(set->files, topic);
    *describes = !node->is_listed || (is_marked && !node->is_member);
    node->is_listed = true;
    node->is_member |= is_marked;
    if (!*describes)
        return WSN_OK;
    g_free(node->attributes);
    node->attributes = attributes_of(element, node->topic);
    return count_markup(set, strlen(wsn_topic_key(topic)) + wsn_span_of(node->attributes).length,
                        err);
}

static wsn_status read_children(wsn_topic_set *set, const xmlNode *element, wsn_declared *parent,
                                bool describes, const char *source, wsn_error *err)
{
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE)
            continue;
        if (is_description(child, parent && parent->is_member)) {
            if (describes && describe(set, parent, child, err) != WSN_OK)
                return wsn_blame(child, source, err);
            continue;
        }

        wsn_declared *node = NULL;
        bool is_first = false;
        if (list(set, child, parent, &node, &is_first, err) != WSN_OK)
            return wsn_blame(child, source, err);
        if (node->is_member)
            wsn_declared_place(node, child, source);
        WSN_TRY(read_children(set, child, node, is_first, source, err));
    }
    return WSN_OK;
}

wsn_status wsn_topic_set_read_set(wsn_topic_set *set, const xmlNode *root, const char *source,
                                  wsn_error *err)
{
    return read_children(set, root, NULL, false, source, err);
}
