#include "topic/query.h"

#include <libxml/xpathInternals.h>

#include "base/names.h"
#include "base/xpath_token.h"

enum {
    MAX_VERDICT_BYTES = 8 << 20,
    VERDICT_BYTES = 48, /* besides its key */
};

/* The lock is not held during an evaluation: each borrows a document of its own. */
struct wsn_query_cache {
    pthread_mutex_t lock;
    GPtrArray *documents; /* xmlDoc, which no thread's parser has a share in */
    GHashTable *verdicts; /* topic key, newline, query key -> whether it selects */
    size_t bytes;
};

wsn_query_cache *wsn_query_cache_new(void)
{
    wsn_query_cache *cache = g_new0(wsn_query_cache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    cache->documents = g_ptr_array_new_with_free_func((GDestroyNotify)xmlFreeDoc);
    cache->verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return cache;
}

void wsn_query_cache_free(wsn_query_cache *cache)
{
    pthread_mutex_destroy(&cache->lock);
    g_ptr_array_unref(cache->documents);
    g_hash_table_unref(cache->verdicts);
    g_free(cache);
}

wsn_status wsn_query_parse(const wsn_expression *expression, const wsn_topic_set *set,
                           wsn_xpath **out, wsn_error *err)
{
    g_autoptr(wsn_expression) resolved = wsn_expression_copy(expression);
    for (wsn_token token = wsn_token_first(expression->text); token.length;
         token = wsn_token_after(token)) {
        const char *colon = memchr(token.at, ':', token.length), *uri = NULL;
        if (token.kind != WSN_TOKEN_NAME || !colon)
            continue;
        g_autofree char *prefix = g_strndup(token.at, (size_t)(colon - token.at));
        if (!wsn_expression_uri(resolved, prefix))
            WSN_TRY(wsn_topic_set_resolve(set, wsn_span_of(prefix), &uri, err));
        if (uri)
            wsn_expression_bind(resolved, prefix, uri);
    }
    return wsn_xpath_parse(resolved, WSN_INVALID_TOPIC_EXPRESSION, out, err);
}

static xmlDoc *take_spare_document(wsn_query_cache *cache)
{
    WSN_LOCK(&cache->lock);
    return cache->documents->len ? g_ptr_array_steal_index_fast(cache->documents, 0) : NULL;
}

static wsn_status borrow_document(const wsn_topic_set *set, xmlDoc **out, wsn_error *err)
{
    if ((*out = take_spare_document(set->queries)))
        return WSN_OK;

    g_autoptr(GString) text = g_string_new(NULL);
    wsn_topic_set_append_document(text, set, set->topics);
    g_autoptr(xmlDoc) parsed = NULL;
    wsn_error why;
    if (wsn_xml_parse(text->str, text->len, NULL, &parsed, &why) != WSN_OK)
        return wsn_fail(err, WSN_EVALUATION_FAILED, "The TopicSet cannot be read: %s", why.text);
    *out = xmlCopyDoc(parsed, true);
    return WSN_OK;
}

static void return_document(wsn_query_cache *cache, xmlDoc *document)
{
    WSN_LOCK(&cache->lock);
    g_ptr_array_add(cache->documents, document);
}

/* Sets `*added` to the first element that it has to add. */
static xmlNode *element_of(xmlNode *node, const wsn_topic *topic, xmlNode **added)
{
    wsn_draft draft;
    wsn_path_to_draft(topic, &draft);
    for (size_t i = 0; i < draft.count; i++) {
        const wsn_step *step = &draft.steps[i];
        g_autofree char *uri = g_strndup(step->uri.at, step->uri.length);
        g_autofree char *prefix = g_strndup(step->prefix.at, step->prefix.length);
        g_autofree char *name = *prefix && !*uri
                                    ? g_strdup_printf("%s:%.*s", prefix, WSN_SPAN(step->name))
                                    : g_strndup(step->name.at, step->name.length);
        xmlNode *child = wsn_xml_child(node, uri, name);
        if (!child) {
            child = xmlAddChild(node, xmlNewDocNode(node->doc, NULL, BAD_CAST name, NULL));
            if (*uri)
                xmlSetNs(child, xmlNewNs(child, BAD_CAST uri, BAD_CAST prefix));
            *added = *added ? *added : child;
        }
        node = child;
    }
    return node;
}

static bool is_marked(const xmlNode *node)
{
    return node->type == XML_ELEMENT_NODE &&
           xmlHasNsProp(node, BAD_CAST "topic", BAD_CAST WSN_NS_WSTOP);
}

static wsn_status finds(const wsn_xpath *query, const xmlNode *root, const xmlNode *wanted,
                        unsigned long budget, bool *found, wsn_error *err)
{
    g_autoptr(xmlXPathObject) result = NULL;
    WSN_TRY(wsn_xpath_evaluate(query, root, budget, &result, err));
    const xmlNodeSet *nodes = result->type == XPATH_NODESET ? result->nodesetval : NULL;
    *found = false;
    for (int i = 0; !*found && i < xmlXPathNodeSetGetLength(nodes); i++)
        *found = wanted ? nodes->nodeTab[i] == wanted : is_marked(nodes->nodeTab[i]);
    return WSN_OK;
}

/* A topic that is not declared stands in the document for just this evaluation. */
static wsn_status evaluate(const wsn_xpath *query, xmlDoc *document, const wsn_topic *topic,
                           unsigned long budget, bool *selects, wsn_error *err)
{
    xmlNode *root = xmlDocGetRootElement(document), *added = NULL;
    xmlNode *element = topic ? element_of(root, topic, &added) : NULL;
    xmlAttr *mark = element && !is_marked(element)
                        ? xmlNewNsProp(element, root->ns, BAD_CAST "topic", BAD_CAST "true")
                        : NULL;
    wsn_status status = finds(query, root, element, budget, selects, err);
    if (mark)
        xmlRemoveProp(mark);
    xmlUnlinkNode(added);
    xmlFreeNode(added);
    return status;
}

static bool recall(wsn_query_cache *cache, const char *key, bool *selects)
{
    WSN_LOCK(&cache->lock);
    void *verdict = NULL;
    bool is_known = g_hash_table_lookup_extended(cache->verdicts, key, NULL, &verdict);
    *selects = verdict;
    return is_known;
}

static void remember(wsn_query_cache *cache, char *key, bool selects)
{
    WSN_LOCK(&cache->lock);
    if (cache->bytes > MAX_VERDICT_BYTES) {
        g_hash_table_remove_all(cache->verdicts);
        cache->bytes = 0;
    }
    cache->bytes += VERDICT_BYTES + strlen(key);
    g_hash_table_insert(cache->verdicts, key, GINT_TO_POINTER(selects));
}

wsn_status wsn_query_selects(const wsn_xpath *query, const wsn_topic_set *set,
                             const wsn_topic *topic, unsigned long budget, bool *selects,
                             wsn_error *err)
{
    g_autofree char *key =
        g_strconcat(topic ? wsn_topic_key(topic) : "", "\n", wsn_xpath_key(query), NULL);
    if (recall(set->queries, key, selects))
        return WSN_OK;

    xmlDoc *document;
    WSN_TRY(borrow_document(set, &document, err));
    wsn_status status = evaluate(query, document, topic, budget, selects, err);
    return_document(set->queries, document);
    if (status == WSN_OK)
        remember(set->queries, g_steal_pointer(&key), *selects);
    return status;
}
