/* onvif.h: what the operations of ONVIF have in common. */
#pragma once

#include "engine/state_message.h"
#include "soap/request.h"

#define WSN_XMLNS_TEV " xmlns:tev=\"" WSN_NS_ONVIF_EVENTS "\""
#define WSN_XMLNS_TT " xmlns:tt=\"" WSN_NS_ONVIF_SCHEMA "\""
#define WSN_EVENT_ACTIONS WSN_NS_ONVIF_EVENTS "/EventPortType/"

/* Creates a subscription that starts with the state of each property, and completes the request
 * with its wsn_resource. */
void wsn_onvif_subscribe(wsn_request *request, const wsn_resource *draft);

/* Appends a tev:Capabilities that stands alone. */
void wsn_onvif_append_capabilities(GString *out, const wsn_request *request);

/* The `start` of an operation that has nothing to read or wait for. */
wsn_status wsn_onvif_start_nothing(wsn_request *request, const void *input, wsn_error *err);
