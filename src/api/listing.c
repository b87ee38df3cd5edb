#include "api/listing.h"

#include <string.h>

#include "base/clock.h"
#include "base/names.h"

static char *text_of(const xmlNode *root, const char *name)
{
    const xmlNode *child = wsn_xml_child(root, WSN_NS_WSND, name);
    return child ? wsn_xml_text(child) : NULL;
}

static gboolean expand_prefix(const GMatchInfo *match, GString *out, void *expression)
{
    g_autofree char *prefix = g_match_info_fetch(match, 1);
    const char *uri = wsn_expression_uri(expression, prefix);
    g_string_append_printf(out, uri ? "{%s}" : "%s:", uri ? uri : prefix);
    return false;
}

/* As a host would write it, with {URI} for each prefix. */
static char *word_topic(const wsn_pattern *pattern)
{
    if (wsn_pattern_topic(pattern))
        return g_strdup(wsn_topic_key(wsn_pattern_topic(pattern)));
    g_autoptr(wsn_expression) expression = wsn_pattern_to_expression(pattern);
    g_autoptr(GRegex) prefix = g_regex_new(WSN_PREFIX_REGEX, 0, 0, NULL);
    return g_regex_replace_eval(prefix, expression->text, -1, 0, 0, expand_prefix, expression,
                                NULL);
}

static wsn_status read_topics(wsn_listing *listing, const xmlNode *root, wsn_error *err)
{
    g_autoptr(GStrvBuilder) topics = g_strv_builder_new();
    for (const xmlNode *child = root->children; child; child = child->next) {
        if (!wsn_xml_is(child, WSN_NS_WSND, "Topic"))
            continue;
        g_autoptr(wsn_expression) expression = wsn_expression_from_element(child);
        wsn_pattern *pattern;
        WSN_TRY(wsn_pattern_parse(expression, NULL, &pattern, err));
        g_ptr_array_add(listing->patterns, pattern);
        g_autofree char *text = word_topic(pattern);
        g_strv_builder_add(topics, text);
    }
    listing->topics = g_strv_builder_end(topics);
    return WSN_OK;
}

static char **read_attributes(const xmlNode *root)
{
    g_autoptr(GStrvBuilder) attributes = g_strv_builder_new();
    for (const xmlNode *child = root->children; child; child = child->next) {
        if (!wsn_xml_is(child, WSN_NS_WSND, "Attribute"))
            continue;
        g_autofree char *name = wsn_xml_attribute(child, "", "name");
        g_autofree char *value = wsn_xml_text(child);
        g_strv_builder_add_many(attributes, name ? name : "", value, NULL);
    }
    return g_strv_builder_end(attributes);
}

wsn_status wsn_listing_parse(const char *xml, wsn_listing **out, wsn_error *err)
{
    g_autoptr(xmlDoc) doc = NULL;
    WSN_TRY(wsn_xml_parse(xml, strlen(xml), NULL, &doc, err));
    const xmlNode *root = xmlDocGetRootElement(doc);
    g_autoptr(wsn_listing) listing = g_new(wsn_listing, 1);
    *listing = (wsn_listing){
        .id = text_of(root, "Id"),
        .name = text_of(root, "Name"),
        .address = text_of(root, "Publisher"),
        .attributes = read_attributes(root),
        .patterns = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_pattern_unref),
    };
    if (!listing->id)
        return wsn_fail(err, WSN_BAD_REQUEST, "the broker has listed a registration without an Id");
    WSN_TRY(read_topics(listing, root, err));

    listing->publisher = (wsn_publisher){ .id = listing->id,
                                          .name = listing->name,
                                          .address = listing->address,
                                          .topics = (const char *const *)listing->topics,
                                          .attributes = (const char *const *)listing->attributes };
    g_autofree char *end = text_of(root, "TerminationTime");
    if (end)
        WSN_TRY(wsn_time_parse(end, &listing->publisher.ends_ms, err));
    *out = g_steal_pointer(&listing);
    return WSN_OK;
}

void wsn_listing_free(wsn_listing *listing)
{
    g_free(listing->id);
    g_free(listing->name);
    g_free(listing->address);
    g_strfreev(listing->topics);
    g_strfreev(listing->attributes);
    g_ptr_array_unref(listing->patterns);
    g_free(listing);
}

static bool has_attribute(const wsn_listing *listing, char **wanted)
{
    for (char **pair = listing->attributes; *pair; pair += 2)
        if (g_str_equal(pair[0], wanted[0]) && g_str_equal(pair[1], wanted[1]))
            return true;
    return false;
}

bool wsn_listing_matches(const wsn_listing *listing, const char *id, const wsn_pattern *topic,
                         char **attributes)
{
    if (id && !g_str_equal(id, listing->id))
        return false;
    for (char **pair = attributes; pair && *pair; pair += 2)
        if (!has_attribute(listing, pair))
            return false;
    for (guint i = 0; topic && i < listing->patterns->len; i++)
        if (wsn_pattern_overlaps(topic, listing->patterns->pdata[i]))
            return true;
    return !topic || listing->patterns->len == 0;
}
