/* mqtt.h: the binding for mqtt:// and mqtts://. */
#pragma once

#include "binding/builtin.h"

/* Copies `parts`. */
wsn_binding *wsn_mqtt_binding_new(const wsn_builtin_parts *parts);

/* Waits for look-ups under way. Every channel must be closed, and the loops must run. */
void wsn_mqtt_binding_free(wsn_binding *binding);
