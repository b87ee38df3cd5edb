#include "topic/topic_set.h"

#include "base/names.h"
#include "topic/declared.h"
#include "topic/query.h"

static void free_definition(wsn_definition *definition)
{
    g_clear_pointer(&definition->message_types, g_ptr_array_unref);
    wsn_xpath_unref(definition->message_pattern);
    g_free(definition->foreign_dialect);
    g_free(definition);
}

static void free_declared(void *pointer)
{
    wsn_declared *node = pointer;
    wsn_topic_unref(node->topic);
    g_free(node->place);
    g_free(node->attributes);
    if (node->description)
        g_string_free(node->description, true);
    g_clear_pointer(&node->definition, free_definition);
    g_free(node);
}

wsn_topic_set *wsn_topic_set_new(bool fixed)
{
    wsn_topic_set *set = g_new0(wsn_topic_set, 1);
    atomic_init(&set->references, 1);
    set->is_fixed = fixed;
    set->nodes = g_ptr_array_new_with_free_func(free_declared);
    set->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    set->topics = g_ptr_array_new();
    set->by_names = g_hash_table_new(wsn_path_hash_names, wsn_path_equal_names);
    set->closed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    set->final = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    set->extensions = g_hash_table_new(g_str_hash, g_str_equal);
    set->prefixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    set->settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    set->queries = wsn_query_cache_new();
    return set;
}

wsn_topic_set *wsn_topic_set_new_layer(const wsn_topic_set *base)
{
    wsn_topic_set *set = wsn_topic_set_new(base->is_fixed);
    set->files = wsn_topic_set_ref(wsn_topic_set_files(base));
    return set;
}

wsn_topic_set *wsn_topic_set_ref(const wsn_topic_set *set)
{
    wsn_topic_set *shared = (wsn_topic_set *)set;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void wsn_topic_set_unref(wsn_topic_set *set)
{
    if (!set || atomic_fetch_sub(&set->references, 1) > 1)
        return;
    GHashTable *tables[] = { set->by_key,     set->by_names, set->closed,  set->final,
                             set->extensions, set->prefixes, set->settings };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_ptr_array_unref(set->topics);
    g_ptr_array_unref(set->nodes);
    wsn_query_cache_free(set->queries);
    wsn_topic_set_unref(set->files);
    g_free(set);
}

const wsn_topic_set *wsn_topic_set_files(const wsn_topic_set *set)
{
    return set->files ? set->files : set;
}

void *wsn_span_lookup(GHashTable *table, wsn_span key)
{
    char text[WSN_PATH_MAX_BYTES + 1];
    if (key.length >= sizeof text || g_hash_table_size(table) == 0)
        return NULL;
    memcpy(text, key.at, key.length);
    text[key.length] = '\0';
    return g_hash_table_lookup(table, text);
}

const wsn_declared *wsn_topic_set_find(const wsn_topic_set *set, wsn_span key)
{
    const wsn_declared *node = wsn_span_lookup(set->by_key, key);
    if (!set->files || (node && node->is_member))
        return node;
    const wsn_declared *below = wsn_span_lookup(set->files->by_key, key);
    return below && (below->is_member || below->is_listed || !node) ? below : node;
}

void wsn_topic_set_add_prefix(wsn_topic_set *set, const char *prefix, const char *uri)
{
    g_hash_table_replace(set->settings, g_strdup(prefix), g_strdup(uri));
}

void wsn_topic_set_note_prefix(wsn_topic_set *set, const char *prefix, const char *uri)
{
    const char *earlier = g_hash_table_lookup(set->prefixes, prefix);
    bool agrees = !earlier || g_str_equal(earlier, uri);
    g_hash_table_replace(set->prefixes, g_strdup(prefix), g_strdup(agrees ? uri : ""));
}

wsn_status wsn_topic_set_resolve(const wsn_topic_set *set, wsn_span prefix, const char **uri,
                                 wsn_error *err)
{
    static const char *const built_in[][2] = {
        { "tns1", WSN_NS_ONVIF_TOPICS },
        { "wstop", WSN_NS_WSTOP },
        { "ihe", "urn:ihe:iti:dsub:2009" },
    };
    *uri = set ? wsn_span_lookup(wsn_topic_set_files(set)->settings, prefix) : NULL;
    if (set && !*uri)
        *uri = wsn_span_lookup(wsn_topic_set_files(set)->prefixes, prefix);
    for (size_t i = 0; !*uri && i < G_N_ELEMENTS(built_in); i++)
        if (wsn_span_is(prefix, built_in[i][0]))
            *uri = built_in[i][1];

    if (*uri && !**uri)
        return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                        "The prefix \"%.*s\" is not declared, and the topic files use it for "
                        "several namespaces: declare it, or set prefix.%.*s.",
                        WSN_SPAN(prefix), WSN_SPAN(prefix));
    return WSN_OK;
}

wsn_status wsn_topic_child(const wsn_topic *parent, wsn_step step, wsn_topic **out, wsn_error *err)
{
    wsn_draft draft;
    draft.count = 0;
    if (parent)
        wsn_path_to_draft(parent, &draft);
    if (draft.count == WSN_PATH_MAX_LEVELS)
        return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION, "A topic may have at most %d levels.",
                        WSN_PATH_MAX_LEVELS);
    draft.steps[draft.count++] = step;
    return wsn_path_new(&draft, out, err);
}

wsn_topic *wsn_topic_ancestor(const wsn_topic *topic, size_t count)
{
    wsn_draft draft;
    wsn_path_to_draft(topic, &draft);
    draft.count = count;
    wsn_topic *ancestor = NULL;
    wsn_status status = wsn_path_new(&draft, &ancestor, NULL);
    g_assert(status == WSN_OK);
    return ancestor;
}

wsn_declared *wsn_topic_set_declare(wsn_topic_set *set, const wsn_topic *topic)
{
    wsn_declared *node = g_hash_table_lookup(set->by_key, wsn_topic_key(topic));
    if (node)
        return node;
    if (topic->count > 1 &&
        !wsn_span_lookup(set->by_key, wsn_path_head(topic, topic->count - 1U))) {
        g_autoptr(wsn_topic) parent = wsn_topic_ancestor(topic, topic->count - 1U);
        wsn_topic_set_declare(set, parent);
    }

    node = g_new0(wsn_declared, 1);
    node->topic = wsn_topic_ref(topic);
    g_ptr_array_add(set->nodes, node);
    g_hash_table_insert(set->by_key, (char *)wsn_topic_key(topic), node);
    return node;
}

wsn_status wsn_topic_set_add_document(wsn_topic_set *set, const xmlNode *root, const char *source,
                                      wsn_error *err)
{
    if (wsn_xml_is(root, WSN_NS_WSTOP, "TopicSet"))
        return wsn_topic_set_read_set(set, root, source, err);
    if (wsn_xml_is(root, WSN_NS_WSTOP, "TopicNamespace"))
        return wsn_topic_set_read_namespace(set, root, source, err);
    wsn_fail(err, WSN_BAD_CONFIG,
             "The root element must be TopicSet or TopicNamespace, in the namespace %s.",
             WSN_NS_WSTOP);
    return wsn_blame(root, source, err);
}

/* Of a namespace that a TopicSet lists, the broker offers only what that lists. */
static bool is_offered_by_definition(const wsn_topic_set *set, const wsn_declared *node)
{
    size_t index = node->topic->count - 1U;
    while (index && !wsn_path_qualifier(node->topic, index).length)
        index--;
    return node->definition &&
           !wsn_span_lookup(set->closed, wsn_path_qualifier(node->topic, index));
}

static void list_member(wsn_topic_set *set, wsn_topic *topic)
{
    g_ptr_array_add(set->topics, topic);
    g_hash_table_insert(set->by_names, topic, topic);
}

wsn_status wsn_topic_set_finish(wsn_topic_set *set, wsn_error *err)
{
    g_ptr_array_set_size(set->topics, 0);
    if (set->files)
        g_ptr_array_extend(set->topics, set->files->topics, NULL, NULL);

    for (guint i = 0; i < set->nodes->len; i++) {
        wsn_declared *node = set->nodes->pdata[i];
        node->is_member |= is_offered_by_definition(set, node);
        if (!node->is_member && !node->definition)
            continue;

        wsn_error why;
        if (wsn_topic_set_check_definitions(set, node->topic, node->topic->count, &why) == WSN_OK) {
            if (node->is_member)
                list_member(set, node->topic);
        } else if (set->files) {
            node->is_member = false; /* the files have changed since the overlay was stored */
        } else {
            return wsn_fail(err, WSN_BAD_CONFIG, "%s: %s", node->place, why.text);
        }
    }
    return WSN_OK;
}

bool wsn_topic_set_is_fixed(const wsn_topic_set *set)
{
    return set->is_fixed;
}

bool wsn_topic_set_declares(const wsn_topic_set *set, const wsn_topic *topic)
{
    const wsn_declared *node = g_hash_table_lookup(set->by_key, wsn_topic_key(topic));
    return (node && node->is_member) || (set->files && wsn_topic_set_declares(set->files, topic));
}

const GPtrArray *wsn_topic_set_topics(const wsn_topic_set *set)
{
    return set->topics;
}

const wsn_topic *wsn_topic_set_near_miss(const wsn_topic_set *set, const wsn_topic *topic)
{
    const wsn_topic *same = NULL;
    for (; set; set = set->files) {
        void *found[2]; /* the first and the last with these names */
        if (!g_hash_table_lookup_extended(set->by_names, topic, &found[0], &found[1]))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(found); i++)
            if (!wsn_path_overlaps(found[i], topic))
                return found[i];
        same = found[0];
    }
    return same;
}
