#include "unit/topic_support.h"

#include <libxml/xpathInternals.h>

static const char *const prefixes[][2] = { { "p", "urn:p" }, { "q", "urn:p" }, { "v", "urn:v" } };

xmlDoc *topic_test_xml(const char *text)
{
    xmlDoc *document = NULL;
    wsn_error err;
    if (wsn_xml_parse(text, strlen(text), NULL, &document, &err) != WSN_OK)
        ck_abort_msg("%s in %.500s", err.text, text);
    return document;
}

wsn_expression *topic_test_expression(const char *dialect, const char *text)
{
    wsn_expression *expression = wsn_expression_new(dialect, text);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        wsn_expression_bind(expression, prefixes[i][0], prefixes[i][1]);
    return expression;
}

wsn_topic *topic_test_topic(const char *text)
{
    g_autoptr(wsn_expression) expression = topic_test_expression(NULL, text);
    wsn_topic *topic = NULL;
    wsn_error err;
    if (wsn_topic_parse(expression, NULL, &topic, &err) != WSN_OK)
        ck_abort_msg("%s", err.text);
    return topic;
}

wsn_pattern *topic_test_pattern(const char *dialect, const char *text)
{
    g_autoptr(wsn_expression) expression = topic_test_expression(dialect, text);
    wsn_pattern *pattern = NULL;
    wsn_error err;
    if (wsn_pattern_parse(expression, NULL, &pattern, &err) != WSN_OK)
        ck_abort_msg("%s", err.text);
    return pattern;
}

static wsn_status add(wsn_topic_set *set, const char *text, const char *name, wsn_error *err)
{
    if (!text)
        return WSN_OK;
    g_autoptr(xmlDoc) document = topic_test_xml(text);
    return wsn_topic_set_add_document(set, xmlDocGetRootElement(document), name, err);
}

wsn_status topic_test_load(bool fixed, const char *a, const char *b, wsn_topic_set **out,
                           wsn_error *err)
{
    g_autoptr(wsn_topic_set) set = wsn_topic_set_new(fixed);
    WSN_TRY(add(set, a, "a.xml", err));
    WSN_TRY(add(set, b, "b.xml", err));
    WSN_TRY(wsn_topic_set_finish(set, err));
    *out = g_steal_pointer(&set);
    return WSN_OK;
}

wsn_topic_set *topic_test_set(bool fixed, const char *a, const char *b)
{
    wsn_topic_set *set = NULL;
    wsn_error err;
    if (topic_test_load(fixed, a, b, &set, &err) != WSN_OK)
        ck_abort_msg("%s", err.text);
    return set;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *topic_test_list(const GPtrArray *topics)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (guint i = 0; i < topics->len; i++)
        g_ptr_array_add(texts, (char *)wsn_topic_text(topics->pdata[i]));
    g_ptr_array_sort(texts, compare_texts);
    g_ptr_array_add(texts, NULL);
    return g_strjoinv(" ", (char **)texts->pdata);
}

xmlXPathObject *topic_test_plain_xpath(const char *text, xmlDoc *document)
{
    xmlXPathContext *context = xmlXPathNewContext(document);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        xmlXPathRegisterNs(context, BAD_CAST prefixes[i][0], BAD_CAST prefixes[i][1]);
    xmlXPathRegisterNs(context, BAD_CAST "wstop", BAD_CAST WSN_NS_WSTOP);
    context->contextSize = context->proximityPosition = 1;

    /* The parentheses keep it from libxml2's streaming evaluator, which misses nodes. */
    g_autofree char *enclosed = g_strconcat("(", text, ")", NULL);
    xmlXPathObject *result =
        xmlXPathNodeEval(xmlDocGetRootElement(document), BAD_CAST enclosed, context);
    xmlXPathFreeContext(context);
    if (!result)
        ck_abort_msg("libxml2 refuses %s", text);
    return result;
}

void topic_test_append_any(GString *out, GRand *random, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, ";", -1);
    g_string_append(out, words[g_rand_int_range(random, 0, (int)g_strv_length(words))]);
}
