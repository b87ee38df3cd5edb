/* overlay.c: the topics that clients add to those of the files. */
#include "base/names.h"
#include "topic/declared.h"

static wsn_status add_text(wsn_topic_set *layer, const char *document, wsn_error *err)
{
    g_autoptr(xmlDoc) tree = NULL;
    WSN_TRY(wsn_xml_parse(document, strlen(document), NULL, &tree, err));
    const xmlNode *root = xmlDocGetRootElement(tree);
    if (!wsn_xml_is(root, WSN_NS_WSTOP, "TopicSet"))
        return wsn_fail(err, WSN_BAD_REQUEST, "A TopicSet in the namespace %s is expected.",
                        WSN_NS_WSTOP);

    wsn_error why;
    if (wsn_topic_set_read_set(layer, root, "TopicSet", &why) != WSN_OK)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s", why.text);
    return WSN_OK;
}

wsn_status wsn_topic_set_with_overlay(const wsn_topic_set *base, const char *overlay,
                                      wsn_topic_set **out, wsn_error *err)
{
    g_autoptr(wsn_topic_set) layer = wsn_topic_set_new_layer(base);
    if (overlay && *overlay)
        WSN_TRY(add_text(layer, overlay, err));
    WSN_TRY(wsn_topic_set_finish(layer, err));
    *out = g_steal_pointer(&layer);
    return WSN_OK;
}

/* The members of the overlay of `set`, other than those that `except` declares. */
static void add_overlaid(GPtrArray *topics, const wsn_topic_set *set, const wsn_topic_set *except)
{
    for (guint i = wsn_topic_set_files(set)->topics->len; i < set->topics->len; i++)
        if (!wsn_topic_set_declares(except, set->topics->pdata[i]))
            g_ptr_array_add(topics, wsn_topic_ref(set->topics->pdata[i]));
}

static char *overlay_of(const wsn_topic_set *set)
{
    g_autoptr(GPtrArray) topics = wsn_topics_new();
    add_overlaid(topics, set, wsn_topic_set_files(set));
    GString *out = g_string_new(NULL);
    wsn_topic_set_append_document(out, set, topics);
    return g_string_free(out, false);
}

static wsn_status check_members(const wsn_topic_set *layer, wsn_error *err)
{
    for (guint i = 0; i < layer->nodes->len; i++) {
        const wsn_declared *node = layer->nodes->pdata[i];
        wsn_error why;
        if (node->is_member &&
            wsn_topic_set_check_definitions(layer, node->topic, node->topic->count, &why) != WSN_OK)
            return wsn_fail(err, WSN_NOT_MODIFIABLE, "%s", why.text);
    }
    return WSN_OK;
}

wsn_status wsn_topic_set_edit(const wsn_topic_set *set, wsn_topics_edit edit, const char *document,
                              char **overlay, GPtrArray **affected, wsn_error *err)
{
    if (set->is_fixed)
        return wsn_fail(err, WSN_NOT_MODIFIABLE,
                        "The topic set is fixed: edit the topic files, or unset topics.fixed.");

    g_autoptr(wsn_topic_set) edited = wsn_topic_set_new_layer(set);
    if (edit == WSN_TOPICS_INSERT) {
        g_autofree char *earlier = overlay_of(set);
        WSN_TRY(add_text(edited, earlier, err));
    }
    if (edit != WSN_TOPICS_CLEAR)
        WSN_TRY(add_text(edited, document, err));
    WSN_TRY(check_members(edited, err));
    WSN_TRY(wsn_topic_set_finish(edited, err));

    /* What is stored must load again at the next start. */
    g_autofree char *text = overlay_of(edited);
    g_autoptr(wsn_topic_set) reloaded = NULL;
    WSN_TRY(wsn_topic_set_with_overlay(set, text, &reloaded, err));

    *overlay = g_steal_pointer(&text);
    *affected = wsn_topics_new();
    add_overlaid(*affected, reloaded, set);
    add_overlaid(*affected, set, reloaded);
    return WSN_OK;
}
