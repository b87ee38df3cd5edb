/* events.h: publishes what happens in the broker as messages in the kernel realm. */
#pragma once

#include "engine/realm.h"

typedef struct wsn_events wsn_events;

wsn_events *wsn_events_new(const wsn_log *log);
void wsn_events_free(wsn_events *events);

/* Nothing is published before the start or after the stop, which blocks. */
void wsn_events_start(wsn_events *events, wsn_realm *kernel);
void wsn_events_stop(wsn_events *events);

void wsn_events_notice(wsn_events *events, const wsn_event *event);
