/* onvif_requests.h: what an ONVIF client sends, and the events of a camera. */
#pragma once

#include "e2e/requests.h"

#define TEV "http://www.onvif.org/ver10/events/wsdl"
#define TT "http://www.onvif.org/ver10/schema"
#define IN_TEV(name, children) "<" name " xmlns='" TEV "'>" children "</" name ">"
#define CREATE(children) IN_TEV("CreatePullPointSubscription", children)
#define PULL(timeout, limit)                                                                       \
    IN_TEV("PullMessages", "<Timeout>" timeout "</Timeout><MessageLimit>" limit "</MessageLimit>")
#define SYNCHRONISE IN_TEV("SetSynchronizationPoint", "")
#define ANY(name) "//*[local-name() = '" name "']"
#define ITEM(name, value) "<tt:SimpleItem Name='" name "' Value='" value "'/>"
#define SOURCE(items) "<tt:Source>" items "</tt:Source>"
#define MOTION "tns1:VideoSource/MotionAlarm"

const char *event_service(const test_daemon *wsnd);

/* Returns the address of a new subscription. */
const char *onvif_subscribe(const test_daemon *wsnd, const char *body);

/* A tt:Message. `lists` are its Source and Key, and `value` is its item State. */
const char *property_event(const char *operation, const char *lists, const char *value);

/* Publishes one on MOTION, whose Source has the item Input. */
void publish_state(const test_daemon *wsnd, const char *operation, const char *input,
                   const char *value);

/* Pulls what waits, and returns "OPERATION:STATE" for each message, joined by blanks. */
const char *pull_states(const char *subscription);

/* The same, sorted: initial states come in no order. */
const char *pull_sorted_states(const char *subscription);
