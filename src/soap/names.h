/* names.h: the namespaces that only the SOAP edge speaks of. */
#pragma once

#include "base/names.h"

#define WSN_NS_WSA_2004 "http://schemas.xmlsoap.org/ws/2004/08/addressing"
#define WSN_NS_SECURITY                                                                            \
    "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"
#define WSN_NS_LIFETIME "http://docs.oasis-open.org/wsrf/rl-2"
#define WSN_NS_ONVIF_EVENTS "http://www.onvif.org/ver10/events/wsdl"
#define WSN_NS_ONVIF_DEVICE "http://www.onvif.org/ver10/device/wsdl"

/* Where ONVIF's clients look for a device, and the services under that. */
#define WSN_DEVICE_ROOT "/onvif"
#define WSN_DEVICE_SERVICE "device_service"
#define WSN_EVENT_SERVICE "event_service"

/* The namespaces of the standard's WSDLs, with which their actions begin. */
#define WSN_NS_WSNT_WSDL "http://docs.oasis-open.org/wsn/bw-2"
#define WSN_NS_BROKERED_WSDL "http://docs.oasis-open.org/wsn/brw-2"
#define WSN_NS_PROPERTIES_WSDL "http://docs.oasis-open.org/wsrf/rpw-2"
#define WSN_NS_LIFETIME_WSDL "http://docs.oasis-open.org/wsrf/rlw-2"
