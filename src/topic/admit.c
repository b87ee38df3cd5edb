/* admit.c: which topics may exist, and which messages may be published on them. */
#include "topic/declared.h"

static wsn_status check_extension(const wsn_topic_set *files, const wsn_path *path, size_t index,
                                  wsn_error *err)
{
    wsn_span step = wsn_path_step(path, index);
    const wsn_topic *home = wsn_span_lookup(files->extensions, step);
    if (!home || wsn_span_is(wsn_path_head(path, index + 1), wsn_topic_key(home)))
        return WSN_OK;
    return wsn_fail(err, WSN_TOPIC_NOT_SUPPORTED,
                    "%.*s extends another topic, and can be reached only as %s.", WSN_SPAN(step),
                    wsn_topic_key(home));
}

wsn_status wsn_topic_set_check_definitions(const wsn_topic_set *set, const wsn_path *path,
                                           size_t count, wsn_error *err)
{
    const wsn_topic_set *files = wsn_topic_set_files(set);
    const wsn_definition *parent = NULL;
    for (size_t i = 0; files->has_definitions && i < count; i++) {
        wsn_span head = wsn_path_head(path, i + 1), uri = wsn_path_qualifier(path, i);
        const wsn_declared *node = wsn_span_lookup(files->by_key, head);
        const wsn_definition *definition = node ? node->definition : NULL;
        WSN_TRY(check_extension(files, path, i, err));
        if (parent && parent->is_final && (!definition || definition->is_extension))
            return wsn_fail(err, WSN_TOPIC_NOT_SUPPORTED,
                            "The topic %.*s cannot exist: its parent is final.", WSN_SPAN(head));
        if (!definition && wsn_span_lookup(files->final, uri))
            return wsn_fail(err, WSN_TOPIC_NOT_SUPPORTED,
                            "The topic %.*s cannot exist: its namespace is final.", WSN_SPAN(head));
        parent = definition;
    }
    return WSN_OK;
}

static bool is_closed(const wsn_topic_set *set, const wsn_path *path, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (wsn_span_lookup(wsn_topic_set_files(set)->closed, wsn_path_qualifier(path, i)))
            return true;
    return set->is_fixed;
}

static wsn_status refuse_undeclared(const wsn_topic_set *set, wsn_span key, wsn_error *err)
{
    return wsn_fail(err, WSN_TOPIC_NOT_SUPPORTED, "The topic %.*s is not declared, and %s.",
                    WSN_SPAN(key),
                    set->is_fixed ? "the topic set is fixed"
                                  : "a TopicSet lists all the topics of its namespace");
}

wsn_status wsn_topic_set_admit_head(const wsn_topic_set *set, const wsn_path *path, size_t count,
                                    wsn_error *err)
{
    WSN_TRY(wsn_topic_set_check_definitions(set, path, count, err));
    if (is_closed(set, path, count) && !wsn_topic_set_find(set, wsn_path_head(path, count)))
        return refuse_undeclared(set, wsn_path_head(path, count), err);
    return WSN_OK;
}

static wsn_status admit_undeclared(const wsn_topic_set *set, const wsn_topic *topic, wsn_error *err)
{
    WSN_TRY(wsn_topic_set_check_definitions(set, topic, topic->count, err));
    if (!is_closed(set, topic, topic->count))
        return WSN_OK;

    wsn_span key = wsn_span_of(wsn_topic_key(topic));
    const wsn_declared *node = wsn_topic_set_find(set, key);
    if (!node || !node->is_listed)
        return refuse_undeclared(set, key, err);
    return wsn_fail(err, WSN_TOPIC_NOT_SUPPORTED,
                    "%s is not a topic, as its TopicSet does not mark it wstop:topic=\"true\". "
                    "Add //. to subscribe to the topics below it.",
                    key.at);
}

wsn_status wsn_topic_set_admit(const wsn_topic_set *set, const wsn_topic *topic, wsn_error *err)
{
    wsn_error why;
    if (wsn_topic_set_declares(set, topic) || admit_undeclared(set, topic, &why) == WSN_OK)
        return WSN_OK;
    const wsn_topic *near = wsn_topic_set_near_miss(set, topic);
    if (near)
        return wsn_fail(err, why.reason, "%s Did you mean %s?", why.text, wsn_topic_key(near));
    return wsn_fail(err, why.reason, "%s", why.text);
}

static const wsn_definition *definition_of(const wsn_topic_set *set, const wsn_topic *topic)
{
    const wsn_declared *node =
        g_hash_table_lookup(wsn_topic_set_files(set)->by_key, wsn_topic_key(topic));
    return node ? node->definition : NULL;
}

bool wsn_topic_set_constrains(const wsn_topic_set *set, const wsn_topic *topic)
{
    const wsn_definition *rules = definition_of(set, topic);
    return rules && (rules->message_types || rules->message_pattern || rules->foreign_dialect);
}

static wsn_status check_type(GPtrArray *types, const wsn_topic *topic, const xmlNode *root,
                             wsn_error *err)
{
    g_autofree char *type =
        g_strdup_printf("{%s}%s", root->ns ? (const char *)root->ns->href : "", root->name);
    if (g_ptr_array_find_with_equal_func(types, type, g_str_equal, NULL))
        return WSN_OK;

    g_autoptr(GString) allowed = g_string_new(NULL);
    for (guint i = 0; i < types->len; i++)
        g_string_append_printf(allowed, "%s%s", i ? " or " : "", (const char *)types->pdata[i]);
    return wsn_fail(err, WSN_INVALID_MESSAGE, "The payload is %s, but the topic %s takes only %s.",
                    type, wsn_topic_key(topic), allowed->str);
}

wsn_status wsn_topic_set_validate(const wsn_topic_set *set, const wsn_topic *topic, xmlDoc *payload,
                                  wsn_error *err)
{
    const wsn_definition *rules = definition_of(set, topic);
    if (!rules)
        return WSN_OK;
    const xmlNode *root = xmlDocGetRootElement(payload);
    if (rules->message_types)
        WSN_TRY(check_type(rules->message_types, topic, root, err));
    if (rules->foreign_dialect)
        return wsn_fail(err, WSN_INVALID_MESSAGE,
                        "The MessagePattern of %s cannot be checked: its dialect is %s, not XPath.",
                        wsn_topic_key(topic), rules->foreign_dialect);
    if (!rules->message_pattern)
        return WSN_OK;

    bool holds;
    wsn_error why;
    if (wsn_xpath_test(rules->message_pattern, root, WSN_XPATH_BUDGET, &holds, &why) != WSN_OK)
        return wsn_fail(err, WSN_INVALID_MESSAGE, "The MessagePattern of %s cannot be checked: %s",
                        wsn_topic_key(topic), why.text);
    if (!holds)
        return wsn_fail(err, WSN_INVALID_MESSAGE,
                        "The payload does not fit the MessagePattern of %s: %s",
                        wsn_topic_key(topic), wsn_xpath_expression(rules->message_pattern)->text);
    return WSN_OK;
}
