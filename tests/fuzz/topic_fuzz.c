/* Topic expressions and content filters. The input is an expression, then perhaps a line with a
 * topic and a line with a dialect. */
#include "base/names.h"
#include "engine/router.h"
#include "fuzz/target.h"

/* It serves as the payload too. */
static const char document[] =
    "<t:TopicSet xmlns:t='" WSN_NS_WSTOP "' xmlns:p='urn:p' xmlns:v='urn:v'>"
    "<p:a t:topic='true' k='1'><b t:topic='true'>2<!--c--></b><v:c><b t:topic='true'/></v:c></p:a>"
    "<news t:topic='true'/></t:TopicSet>";

static wsn_topic_set *new_set(void)
{
    g_autoptr(xmlDoc) tree = NULL;
    wsn_topic_set *set = wsn_topic_set_new(false);
    g_assert(wsn_xml_parse(document, strlen(document), NULL, &tree, NULL) == WSN_OK);
    g_assert(wsn_topic_set_add_document(set, tree->children, "set", NULL) == WSN_OK);
    g_assert(wsn_topic_set_finish(set, NULL) == WSN_OK);
    return set;
}

static wsn_expression *new_expression(const char *dialect, const char *text)
{
    wsn_expression *expression = wsn_expression_new(dialect, text);
    wsn_expression_bind(expression, "p", "urn:p");
    wsn_expression_bind(expression, "wsnt", "urn:a&b");
    wsn_expression_bind(expression, "", strlen(text) % 4 ? "" : "urn:v");
    return expression;
}

/* What is delivered and listed must be XML, and what is stored must name the same topic. */
static void check_topic(const wsn_topic_set *set, wsn_topic *topic)
{
    g_autoptr(GPtrArray) topics = g_ptr_array_new();
    g_ptr_array_add(topics, topic);
    g_autoptr(GString) xml = g_string_new(NULL);
    g_string_printf(xml, "<r%s>%s", wsn_topic_xmlns(topic), wsn_topic_text(topic));
    wsn_topic_set_append_document(xml, set, topics);
    g_string_append(xml, "</r>");
    g_autoptr(xmlDoc) tree = NULL;
    wsn_error err;
    if (wsn_xml_parse(xml->str, xml->len, NULL, &tree, &err) != WSN_OK)
        g_error("%s in %s", err.text, xml->str);

    g_autoptr(wsn_topic) again = NULL;
    g_assert(wsn_topic_from_key(wsn_topic_key(topic), &again, NULL) == WSN_OK);
    succeeds(wsn_topic_set_admit(set, topic, &err), &err);
}

static void check_storing(const wsn_selector *selector)
{
    g_autoptr(GArray) stored = wsn_selector_to_filters(selector);
    g_autoptr(wsn_selector) again = NULL;
    g_assert(wsn_selector_parse(stored, NULL, &again, NULL) == WSN_OK);
    g_assert(wsn_selector_equal(selector, again));
}

static void check_routing(const wsn_selector *selector, const wsn_route_query *query)
{
    wsn_router *router = wsn_router_new();
    wsn_router_add(router, 1, selector);
    wsn_route route;
    wsn_error why;
    g_assert(wsn_router_route(router, query, false, &route));
    g_assert(route.recipients->len == (wsn_router_ask(selector, 1, query, &why) == WSN_WANTED));
    wsn_route_clear(&route);
    wsn_router_free(router);
}

static void check_filter(wsn_filter_kind kind, wsn_expression *expression,
                         const wsn_route_query *query)
{
    g_autoptr(GArray) filters = wsn_filters_new();
    wsn_filters_adopt(filters, kind, expression);
    g_autoptr(wsn_selector) selector = NULL;
    wsn_error err;
    if (!succeeds(wsn_selector_parse(filters, query->set, &selector, &err), &err))
        return;
    if (kind == WSN_FILTER_TOPIC)
        succeeds(wsn_pattern_admit(wsn_selector_pattern(selector, 0), query->set, &err), &err);
    check_storing(selector);
    check_routing(selector, query);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static wsn_topic_set *set;
    if (!set)
        set = new_set();
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 4);
    guint count = g_strv_length(lines);
    if (count == 0)
        return 0;

    const char *dialect = count > 2 ? lines[2] : NULL;
    g_autoptr(wsn_expression) name = new_expression(NULL, lines[count > 1]);
    g_autoptr(wsn_topic) topic = NULL;
    wsn_error err;
    if (succeeds(wsn_topic_parse(name, set, &topic, &err), &err))
        check_topic(set, topic);

    wsn_message message = { .payload = document, .payload_bytes = strlen(document) };
    wsn_route_query query = { .message = &message, .topic = topic, .set = set, .budget = 10000 };
    check_filter(WSN_FILTER_TOPIC, new_expression(dialect, lines[0]), &query);
    check_filter(WSN_FILTER_CONTENT, new_expression(dialect, lines[0]), &query);
    return 0;
}
