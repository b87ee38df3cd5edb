#include "base/expression.h"

#include <string.h>

wsn_expression *wsn_expression_new(const char *dialect, const char *text)
{
    wsn_expression *expression = g_new(wsn_expression, 1);
    *expression = (wsn_expression){ g_strdup(dialect), g_strdup(text), g_new0(char *, 1) };
    return expression;
}

/* A bit for each name that stands before a colon, so that a text is read once however many
 * prefixes are in scope. Two names may share a bit; that costs only a spare binding. */
typedef struct {
    uint64_t bits[64];
} prefix_set;

static unsigned bit_of(const char *name, const char *end)
{
    uint32_t hash = 0;
    for (; name < end; name++)
        hash = (hash + (guchar)*name) * 2654435761U;
    return hash >> 20;
}

static bool starts_name(char c)
{
    return g_ascii_isalpha(c) || c == '_' || (guchar)c >= 0x80;
}

static void find_prefixes(const char *text, prefix_set *out)
{
    const char *name = NULL;
    for (const char *at = text; *at; at++) {
        if (name && *at == ':') {
            unsigned bit = bit_of(name, at);
            out->bits[bit / 64] |= UINT64_C(1) << bit % 64;
        }
        if (starts_name(*at))
            name = name ? name : at;
        else if (!g_ascii_isdigit(*at) && *at != '-' && *at != '.')
            name = NULL;
    }
}

static bool could_use(const prefix_set *used, const char *prefix)
{
    unsigned bit = bit_of(prefix, prefix + strlen(prefix));
    return !*prefix || (used->bits[bit / 64] >> bit % 64 & 1);
}

wsn_expression *wsn_expression_from_element(const xmlNode *element)
{
    wsn_expression *expression = g_new(wsn_expression, 1);
    *expression = (wsn_expression){ wsn_xml_attribute(element, NULL, "Dialect"),
                                    wsn_xml_text(element), g_new0(char *, 1) };
    prefix_set used = { 0 };
    find_prefixes(expression->text, &used);
    for (const xmlNode *node = element; node && node->type == XML_ELEMENT_NODE; node = node->parent)
        for (const xmlNs *ns = node->nsDef; ns; ns = ns->next) {
            const char *prefix = ns->prefix ? (const char *)ns->prefix : "";
            if (could_use(&used, prefix) && !wsn_expression_uri(expression, prefix))
                wsn_expression_bind(expression, prefix, (const char *)ns->href);
        }
    return expression;
}

wsn_expression *wsn_expression_copy(const wsn_expression *expression)
{
    wsn_expression *copy = g_new(wsn_expression, 1);
    *copy = (wsn_expression){ g_strdup(expression->dialect), g_strdup(expression->text),
                              g_strdupv(expression->bindings) };
    return copy;
}

void wsn_expression_free(wsn_expression *expression)
{
    if (!expression)
        return;
    g_free(expression->dialect);
    g_free(expression->text);
    g_strfreev(expression->bindings);
    g_free(expression);
}

static char **find_binding(const wsn_expression *expression, const char *prefix)
{
    for (char **pair = expression->bindings; pair && *pair; pair += 2)
        if (strcmp(pair[0], prefix) == 0)
            return pair;
    return NULL;
}

void wsn_expression_bind(wsn_expression *expression, const char *prefix, const char *uri)
{
    char *copy = g_strdup(uri);
    char **pair = find_binding(expression, prefix);
    if (!pair) {
        guint count = expression->bindings ? g_strv_length(expression->bindings) : 0;
        expression->bindings = g_renew(char *, expression->bindings, count + 3);
        pair = expression->bindings + count;
        pair[0] = g_strdup(prefix);
        pair[1] = pair[2] = NULL;
    }
    g_free(pair[1]);
    pair[1] = copy;
}

const char *wsn_expression_uri(const wsn_expression *expression, const char *prefix)
{
    char **pair = find_binding(expression, prefix);
    return pair ? pair[1] : NULL;
}

static void append_attribute(GString *out, const char *name, const char *suffix, const char *value)
{
    g_string_append_printf(out, " %s%s%s=\"", name, *suffix ? ":" : "", suffix);
    wsn_xml_append_text(out, value);
    g_string_append_c(out, '"');
}

void wsn_expression_append_element(GString *out, const wsn_expression *expression, const char *uri,
                                   const char *name)
{
    g_autoptr(GString) prefix = g_string_new("n");
    while (wsn_expression_uri(expression, prefix->str))
        g_string_append_c(prefix, 'n');

    g_string_append_printf(out, "<%s:%s", prefix->str, name);
    append_attribute(out, "xmlns", prefix->str, uri);
    for (char **pair = expression->bindings; pair && *pair; pair += 2)
        append_attribute(out, "xmlns", pair[0], pair[1]);
    if (expression->dialect)
        append_attribute(out, "Dialect", "", expression->dialect);
    g_string_append_c(out, '>');
    wsn_xml_append_text(out, expression->text);
    g_string_append_printf(out, "</%s:%s>", prefix->str, name);
}
