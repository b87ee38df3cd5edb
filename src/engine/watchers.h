/* watchers.h: tells the subscriptions that name the topic wsnd:registration of publishers that
 * appear and lapse. No other subscription hears of it, and without one it costs nothing. */
#pragma once

#include "engine/realm.h"

typedef struct wsn_watchers wsn_watchers;

wsn_watchers *wsn_watchers_new(wsn_realm *realm);
void wsn_watchers_free(wsn_watchers *watchers);

/* Takes every event of the realm. */
void wsn_watchers_notice(wsn_watchers *watchers, const wsn_event *event);

/* Starts no more work, so that the store can close. */
void wsn_watchers_stop(wsn_watchers *watchers);
