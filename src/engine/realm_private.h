/* realm_private.h: what the files of the engine share about a realm. */
#pragma once

#include "base/log_pace.h"
#include "engine/catalogue.h"
#include "engine/manage.h"
#include "engine/router.h"
#include "engine/topic_registry.h"

/* The settings and declared topics of one moment. Immutable. */
typedef struct {
    atomic_size_t references;
    wsn_realm_settings settings;
    wsn_topic_set *topics; /* with the overlay */
} wsn_profile;

typedef struct wsn_dispatcher wsn_dispatcher;

struct wsn_realm {
    char *name, *url;
    wsn_log log;
    wsn_store *store;
    wsn_workers *workers;
    wsn_bindings *bindings;
    wsn_guard guard;
    wsn_observer *observers;
    size_t observer_count;

    wsn_catalogue *catalogue;
    wsn_router *router;
    wsn_topic_registry *used_topics;
    struct wsn_states *states;
    struct wsn_watchers *watchers;
    wsn_dispatcher **dispatchers; /* one for each loop */
    size_t dispatcher_count;

    atomic_uint_fast64_t properties_version;
    wsn_log_pace loop_warnings, camera_warnings;
    wsn_error load_failure; /* a record could not be read, if `reason` is set */

    pthread_mutex_t lock;
    wsn_profile *profile;
    wsn_topic_set *file_topics;
    struct {
        char *document;
        wsn_key key;
        int64_t version;
    } overlay;
    GPtrArray *neighbours; /* wsn_realm */
    size_t work_count;
    pthread_cond_t work_ended;
};

wsn_profile *wsn_realm_ref_profile(wsn_realm *realm);
void wsn_profile_unref(wsn_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_profile, wsn_profile_unref)

/* Makes a new profile from `settings`, the files' topics and the overlay. */
void wsn_realm_rebuild_profile_locked(wsn_realm *realm, const wsn_realm_settings *settings);

void wsn_realm_notice(wsn_realm *realm, wsn_event event);

/* Brackets work on a loop or worker that will still use the store, which closing waits for. */
void wsn_realm_begin_work(wsn_realm *realm);
void wsn_realm_end_work(wsn_realm *realm);

/* rights.c */
bool wsn_realm_allows(const wsn_realm *realm, const wsn_profile *profile, const wsn_principal *who,
                      wsn_right right, const wsn_topic *topic);
wsn_status wsn_realm_require(const wsn_realm *realm, const wsn_profile *profile,
                             const wsn_principal *who, wsn_right right, const wsn_topic *topic,
                             wsn_error *err);
wsn_status wsn_realm_require_some(const wsn_realm *realm, const wsn_profile *profile,
                                  const wsn_principal *who, wsn_right right,
                                  const wsn_pattern *pattern, wsn_error *err);
/* Whether today's rules let the owner of `resource` have a message that was queued earlier. */
bool wsn_realm_still_allows(const wsn_realm *realm, const wsn_profile *profile,
                            const wsn_resource *resource, const wsn_message *message);
#define WSN_NO_LONGER_ALLOWED "the rules no longer let its owner subscribe to this topic"
wsn_status wsn_realm_require_owner(wsn_realm *realm, const wsn_principal *who,
                                   const wsn_resource *resource, wsn_error *err);

/* create.c: gives a draft its id, owner and the like; and finds the pull point that it feeds. */
void wsn_realm_christen(wsn_resource *draft, const wsn_principal *owner);
wsn_status wsn_realm_link_pull_point(wsn_realm *realm, const wsn_principal *caller,
                                     wsn_resource *draft, wsn_error *err);
wsn_status wsn_realm_check_consumer(wsn_realm *realm, const wsn_principal *caller,
                                    wsn_resource *draft, wsn_error *err);
wsn_status wsn_realm_check_expression(const wsn_profile *profile, const wsn_expression *expression,
                                      wsn_reason reason, wsn_error *err);

/* change.c: stores a christened resource; and wsn_realm_change() with a copy of `value`. */
void wsn_realm_add(wsn_realm *realm, const wsn_resource *resource, wsn_done done);
void wsn_realm_change_to(wsn_realm *realm, const wsn_principal *caller, const wsn_id *id,
                         wsn_edit_fn edit, const void *value, size_t size, wsn_done done);

/* edits.c: makes a subscription as good as new, for a client that subscribes again. */
void wsn_realm_revive(wsn_realm *realm, const wsn_id *id, wsn_lease lease, wsn_done done);
wsn_status wsn_realm_require_not_standing(const wsn_resource *resource, wsn_error *err);

/* end.c: removes just this version of the resource, and accounts for its backlog. */
void wsn_realm_remove(wsn_realm *realm, const wsn_resource *resource, wsn_disposal disposal,
                      const char *why, wsn_done done);
void wsn_realm_report_dead_letter(wsn_realm *realm, const wsn_resource *resource,
                                  const wsn_message *message, const char *reason);
void wsn_realm_end_feeder(wsn_realm *realm, const wsn_id *subscription);

/* feed.c */
extern const wsn_store_feed wsn_realm_feed;

/* overlay.c: takes a record of the kind WSN_OVERLAY_KIND from the feed. */
#define WSN_OVERLAY_KIND "topics"
void wsn_realm_load_overlay(wsn_realm *realm, const wsn_record *record);

/* near_miss.c: a sentence about a topic that was perhaps meant, or NULL. The caller frees. */
char *wsn_realm_near_miss(wsn_realm *realm, const wsn_topic *topic);

/* topics.c */
void wsn_realm_evict_idle_topics(wsn_realm *realm, const wsn_profile *profile);
