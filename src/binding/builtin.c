#include "binding/builtin.h"

#include "binding/mqtt.h"
#include "binding/post.h"

struct wsn_builtin {
    wsn_builtin_parts parts;
    wsn_post_binding soap, webhook;
    wsn_binding *mqtt;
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
#ifdef WSN_WITH_MQTT
    builtin->mqtt = wsn_mqtt_binding_new(parts);
    wsn_bindings_add(bindings, "mqtt", builtin->mqtt);
    wsn_bindings_add(bindings, "mqtts", builtin->mqtt);
#endif
    return builtin;
}

void wsn_builtin_free(wsn_builtin *builtin)
{
#ifdef WSN_WITH_MQTT
    if (builtin)
        wsn_mqtt_binding_free(builtin->mqtt);
#endif
    g_free(builtin);
}
