/* intake.h: from what a publisher sent to a checked message, and the question of who wants it. */
#pragma once

#include "engine/publish.h"
#include "engine/realm_private.h"

/* The topic that `expression` names, within the limits. */
wsn_status wsn_intake_topic(const wsn_profile *profile, const wsn_expression *expression,
                            wsn_topic **out, wsn_error *err);

/* Checks the topic against the topic set, and the payload against the topic. */
wsn_status wsn_intake_admit(const wsn_profile *profile, const wsn_topic *topic,
                            const wsn_notification *notification, wsn_error *err);

/* `topic` and `publisher` may be NULL. */
wsn_message *wsn_intake_message(const wsn_notification *notification, const wsn_topic *topic,
                                const char *publisher, const wsn_id *id);

/* Sets `*is_loop`, and says so in the log, if the message must go no further. */
wsn_status wsn_intake_check_hops(wsn_realm *realm, const wsn_notification *notification,
                                 bool *is_loop, wsn_error *err);

wsn_route_query wsn_intake_query(wsn_realm *realm, const wsn_profile *profile,
                                 const wsn_message *message, const wsn_topic *topic);
