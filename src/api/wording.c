#include "api/wording.h"

#include <string.h>

#include "base/names.h"

static void bind_used(wsn_expression *expression, GHashTable *prefixes)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, prefixes);
    for (void *prefix, *uri; g_hash_table_iter_next(&all, &prefix, &uri);)
        if (strstr(expression->text, prefix))
            wsn_expression_bind(expression, prefix, uri);
}

/* Makes up a prefix for each {URI} in the text. */
static void replace_braces(wsn_expression *expression)
{
    g_autofree char *written = expression->text;
    GString *text = g_string_new(NULL);
    const char *at = written, *open, *close;
    for (unsigned n = 1; (open = strchr(at, '{')) && (close = strchr(open, '}')); at = close + 1) {
        g_string_append_len(text, at, open - at);
        if (close == open + 1)
            continue;

        char prefix[16];
        do
            g_snprintf(prefix, sizeof prefix, "ns%u", n++);
        while (strstr(written, prefix));
        g_autofree char *uri = g_strndup(open + 1, (size_t)(close - open - 1));
        wsn_expression_bind(expression, prefix, uri);
        g_string_append_printf(text, "%s:", prefix);
    }
    expression->text = g_string_free(g_string_append(text, at), false);
}

static void add_subtopics(wsn_expression *expression)
{
    g_auto(GStrv) paths = g_strsplit(expression->text, "|", 0);
    GString *text = g_string_new(NULL);
    for (char **path = paths; *path; path++)
        g_string_append_printf(text, "%s%s%s", path == paths ? "" : "|", g_strstrip(*path),
                               g_str_has_suffix(g_strchomp(*path), "//.") ? "" : "//.");
    g_free(expression->text);
    expression->text = g_string_free(text, false);
}

/* The narrowest that fits, since other brokers know fewer dialects than this one. */
static const char *dialect_of(const char *text)
{
    if (strpbrk(text, "[("))
        return WSN_DIALECT_XPATH;
    if (strpbrk(text, "*|") || strstr(text, "//") || g_str_has_suffix(text, "/."))
        return WSN_DIALECT_FULL;
    return strchr(text, '/') ? WSN_DIALECT_CONCRETE : WSN_DIALECT_SIMPLE;
}

wsn_expression *wsn_topic_wording(const char *topic, bool subtopics, GHashTable *prefixes)
{
    wsn_expression *expression = wsn_expression_new(NULL, topic);
    if (prefixes)
        bind_used(expression, prefixes);
    if (strchr(topic, '{'))
        replace_braces(expression);
    if (subtopics)
        add_subtopics(expression);
    expression->dialect = g_strdup(dialect_of(expression->text));
    return expression;
}

wsn_expression *wsn_xpath_wording(const char *xpath, GHashTable *prefixes)
{
    wsn_expression *expression = wsn_expression_new(WSN_DIALECT_XPATH, xpath);
    bind_used(expression, prefixes);
    return expression;
}

/* Whether a well-formed text is UTF-8 with nothing before or after its root element. */
static bool is_bare_element(const char *xml, size_t bytes)
{
    return bytes >= 4 && xml[0] == '<' && !strchr("?!", xml[1]) && xml[bytes - 1] == '>' &&
           !strchr("?-", xml[bytes - 2]);
}

wsn_status wsn_payload_wording(const char **xml, size_t *bytes, unsigned max_depth, char **copy,
                               wsn_error *err)
{
    wsn_xml_options options = { .max_depth = max_depth };
    if (is_bare_element(*xml, *bytes))
        return wsn_xml_check(*xml, *bytes, &options, err);

    g_autoptr(xmlDoc) doc = NULL;
    WSN_TRY(wsn_xml_parse(*xml, *bytes, &options, &doc, err));
    GString *element = g_string_sized_new(*bytes);
    wsn_xml_append_element(element, xmlDocGetRootElement(doc));
    *bytes = element->len;
    *xml = *copy = g_string_free(element, false);
    return WSN_OK;
}
