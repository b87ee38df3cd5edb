#include "engine/binding.h"

#include <string.h>

#include "base/text.h"

struct wsn_bindings {
    pthread_mutex_t lock;
    GTree *by_scheme;
};

static gint compare_schemes(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return g_ascii_strcasecmp(a, b);
}

wsn_bindings *wsn_bindings_new(void)
{
    wsn_bindings *bindings = g_new(wsn_bindings, 1);
    *bindings = (wsn_bindings){ PTHREAD_MUTEX_INITIALIZER,
                                g_tree_new_full(compare_schemes, NULL, g_free, NULL) };
    return bindings;
}

void wsn_bindings_free(wsn_bindings *bindings)
{
    if (!bindings)
        return;
    g_tree_unref(bindings->by_scheme);
    g_free(bindings);
}

bool wsn_bindings_add(wsn_bindings *bindings, const char *scheme, wsn_binding *binding)
{
    WSN_LOCK(&bindings->lock);
    if (g_tree_lookup(bindings->by_scheme, scheme))
        return false;
    g_tree_insert(bindings->by_scheme, g_strdup(scheme), binding);
    return true;
}

wsn_status wsn_bindings_find(wsn_bindings *bindings, const char *address, wsn_binding **out,
                             wsn_error *err)
{
    g_autofree char *scheme = g_uri_parse_scheme(address);
    WSN_LOCK(&bindings->lock);
    wsn_binding *binding = scheme ? g_tree_lookup(bindings->by_scheme, scheme) : NULL;
    if (binding) {
        *out = binding;
        return WSN_OK;
    }

    g_autoptr(GString) known = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(bindings->by_scheme); node;
         node = g_tree_node_next(node))
        g_string_append_printf(known, "%s%s", known->len ? ", " : "",
                               (char *)g_tree_node_key(node));
    g_autofree char *shown = wsn_text_without_passwords(address);
    return wsn_fail(err, WSN_ADDRESS_REFUSED,
                    "there is no binding for the address \"%.200s\"; use one of the schemes %s",
                    shown, known->str);
}
