/* topics.h: a realm's topics: those declared, those stored, and those that publishers made. */
#pragma once

#include "engine/realm.h"

/* The declared topics of the moment. The caller unrefs. */
wsn_topic_set *wsn_realm_ref_topic_set(wsn_realm *realm);

/* Every topic (wsn_topic) that `caller` has some right to, declared or in use, by key. */
GPtrArray *wsn_realm_list_topics(wsn_realm *realm, const wsn_principal *caller);

/* The broker's resource properties document as `caller` may see it (BN-54, BR-3): XML text with
 * the root wsn-br:NotificationBrokerRP. The caller frees. */
char *wsn_realm_properties(wsn_realm *realm, const wsn_principal *caller);

/* Changes the stored overlay: see wsn_topic_set_edit(). Needs the right to manage each topic that
 * comes or goes. */
void wsn_realm_edit_topics(wsn_realm *realm, const wsn_principal *caller, wsn_topics_edit edit,
                           const char *document, wsn_done done);
