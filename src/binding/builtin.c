#include "binding/builtin.h"

#include "binding/post.h"

struct wsn_builtin {
    wsn_builtin_parts parts;
    wsn_post_binding soap, webhook;
};

wsn_builtin *wsn_builtin_new(const wsn_builtin_parts *parts, wsn_bindings *bindings)
{
    wsn_builtin *builtin = g_new0(wsn_builtin, 1);
    builtin->parts = *parts;
    builtin->soap = (wsn_post_binding){ { &wsn_soap_binding_ops }, &builtin->parts };
    builtin->webhook = (wsn_post_binding){ { &wsn_webhook_binding_ops }, &builtin->parts };

    wsn_bindings_add(bindings, "http", &builtin->soap.binding);
    wsn_bindings_add(bindings, "https", &builtin->soap.binding);
    wsn_bindings_add(bindings, "webhook+http", &builtin->webhook.binding);
    wsn_bindings_add(bindings, "webhook+https", &builtin->webhook.binding);
    return builtin;
}

void wsn_builtin_free(wsn_builtin *builtin)
{
    g_free(builtin);
}
