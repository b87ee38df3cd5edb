#include "support/xml.h"

#include <libxml/c14n.h>
#include <libxml/xpathInternals.h>

#define OASIS "http://docs.oasis-open.org/"

static const struct {
    const char *prefix, *uri;
} namespaces[] = {
    { "s11", "http://schemas.xmlsoap.org/soap/envelope/" },
    { "s12", "http://www.w3.org/2003/05/soap-envelope" },
    { "wsa", "http://www.w3.org/2005/08/addressing" },
    { "wsnt", OASIS "wsn/b-2" },
    { "br", OASIS "wsn/br-2" },
    { "wstop", OASIS "wsn/t-1" },
    { "bf", OASIS "wsrf/bf-2" },
    { "r", OASIS "wsrf/r-2" },
    { "rp", OASIS "wsrf/rp-2" },
    { "rl", OASIS "wsrf/rl-2" },
    { "wsse", OASIS "wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd" },
    { "wsu", OASIS "wss/2004/01/oasis-200401-wss-wssecurity-utility-1.0.xsd" },
    { "xsi", "http://www.w3.org/2001/XMLSchema-instance" },
    { "xsd", "http://www.w3.org/2001/XMLSchema" },
    { "wsdl", "http://schemas.xmlsoap.org/wsdl/" },
    { "petals", "http://www.ebmwebsourcing.com/wsstar/wsnb/ws-resource" },
    { "wsnd", "urn:wsnd:1" },
    { "t", "urn:test" },
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathObject, xmlXPathFreeObject)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathContext, xmlXPathFreeContext)

static const char *keep_string(GString *text)
{
    return test_keep(g_string_free(text, false), g_free);
}

static const char *keep_xml_text(xmlChar *text)
{
    return test_keep(text, xmlFree);
}

const char *xml_declarations(void)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(namespaces); i++)
        g_string_append_printf(text, " xmlns:%s='%s'", namespaces[i].prefix, namespaces[i].uri);
    return keep_string(text);
}

static xmlXPathObject *evaluate(const wire *message, const char *expression)
{
    g_autoptr(xmlXPathContext) context = xmlXPathNewContext(wire_doc(message));
    for (size_t i = 0; i < G_N_ELEMENTS(namespaces); i++)
        xmlXPathRegisterNs(context, BAD_CAST namespaces[i].prefix, BAD_CAST namespaces[i].uri);
    xmlXPathObject *result = xmlXPathEval(BAD_CAST expression, context);
    if (!result)
        test_fail("cannot evaluate %s", expression);
    return result;
}

const char *xpath(const wire *message, const char *expression)
{
    g_autoptr(xmlXPathObject) result = evaluate(message, expression);
    return keep_xml_text(xmlXPathCastToString(result));
}

int xpath_count(const wire *message, const char *nodes)
{
    g_autoptr(xmlXPathObject) result = evaluate(message, nodes);
    return xmlXPathNodeSetGetLength(result->nodesetval);
}

xmlNode *xpath_node(const wire *message, const char *nodes)
{
    g_autoptr(xmlXPathObject) result = evaluate(message, nodes);
    if (xmlXPathNodeSetIsEmpty(result->nodesetval))
        test_fail("no %s in:\n%s", nodes, message->body);
    return result->nodesetval->nodeTab[0];
}

const char *xpath_all(const wire *message, const char *nodes)
{
    g_autoptr(xmlXPathObject) result = evaluate(message, nodes);
    GString *text = g_string_new(NULL);
    for (int i = 0; i < xmlXPathNodeSetGetLength(result->nodesetval); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "",
                               keep_xml_text(xmlNodeGetContent(result->nodesetval->nodeTab[i])));
    return keep_string(text);
}

static const char *expand(xmlNode *scope, const char *step)
{
    g_auto(GStrv) parts = g_strsplit(step, ":", 2);
    if (g_strv_length(parts) < 2)
        return step;
    const xmlNs *binding = xmlSearchNs(scope->doc, scope, BAD_CAST parts[0]);
    return binding ? test_text("{%s}%s", (const char *)binding->href, parts[1]) : step;
}

const char *xpath_expanded(const wire *message, const char *nodes)
{
    xmlNode *node = xpath_node(message, nodes);
    g_auto(GStrv) steps = g_strsplit(keep_xml_text(xmlNodeGetContent(node)), "/", -1);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; steps[i]; i++)
        g_string_append_printf(text, "%s%s", i ? "/" : "", expand(node, steps[i]));
    return keep_string(text);
}

int64_t xpath_time_ms(const wire *message, const char *nodes)
{
    const char *text = xpath(message, nodes);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (!time || !g_str_has_suffix(text, "Z"))
        test_fail("%s is not a time in UTC:\n%s", nodes, message->body);
    return g_date_time_to_unix(time) * 1000 + (g_date_time_get_microsecond(time) + 500) / 1000;
}

void assert_xpath_at(const char *file, int line, const wire *message, const char *expression,
                     const char *expected)
{
    const char *actual = xpath(message, expression);
    if (g_strcmp0(actual, expected) != 0)
        test_fail_at(file, line, "%s is \"%s\", not \"%s\", in:\n%s", expression, actual, expected,
                     message->body);
}

static int is_within(void *root, xmlNode *node, xmlNode *parent)
{
    for (node = node->type == XML_NAMESPACE_DECL ? parent : node; node; node = node->parent)
        if (node == root)
            return 1;
    return 0;
}

static const char *canonical(xmlNode *element)
{
    xmlOutputBuffer *buffer = xmlAllocOutputBuffer(NULL);
    if (xmlC14NExecute(element->doc, is_within, element, XML_C14N_EXCLUSIVE_1_0, NULL, 1, buffer) <
        0)
        test_fail("<%s> has no canonical form", element->name);
    const char *text = test_text("%s", xmlOutputBufferGetContent(buffer));
    xmlOutputBufferClose(buffer);
    return text;
}

static const char *uri_in_scope(xmlNode *element, const xmlChar *prefix)
{
    const xmlNs *binding = xmlSearchNs(element->doc, element, prefix);
    return binding ? (const char *)binding->href : "";
}

static void assert_same_binding(xmlNode *sent, xmlNode *arrived, const xmlChar *prefix)
{
    if (strcmp(uri_in_scope(sent, prefix), uri_in_scope(arrived, prefix)) != 0)
        test_fail("at <%s>, the prefix \"%s\" meant \"%s\" and now means \"%s\"", sent->name,
                  prefix ? (const char *)prefix : "", uri_in_scope(sent, prefix),
                  uri_in_scope(arrived, prefix));
}

static void assert_same_bindings(xmlNode *sent, xmlNode *arrived)
{
    assert_same_binding(sent, arrived, NULL);
    for (xmlNode *scope = sent; scope->type == XML_ELEMENT_NODE; scope = scope->parent)
        for (const xmlNs *binding = scope->nsDef; binding; binding = binding->next)
            assert_same_binding(sent, arrived, binding->prefix);
    for (sent = xmlFirstElementChild(sent), arrived = xmlFirstElementChild(arrived); sent;
         sent = xmlNextElementSibling(sent), arrived = xmlNextElementSibling(arrived))
        assert_same_bindings(sent, arrived);
}

void assert_same_payload(xmlNode *sent, xmlNode *arrived)
{
    const char *expected = canonical(sent), *actual = canonical(arrived);
    if (strcmp(expected, actual) != 0)
        test_fail("the payload changed on its way:\n%.4000s\n--- became\n%s", expected, actual);
    assert_same_bindings(sent, arrived);
}
