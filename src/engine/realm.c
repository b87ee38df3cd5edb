#include "engine/dispatcher.h"
#include "engine/states.h"
#include "engine/watchers.h"

wsn_profile *wsn_realm_ref_profile(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    atomic_fetch_add_explicit(&realm->profile->references, 1, memory_order_relaxed);
    return realm->profile;
}

void wsn_profile_unref(wsn_profile *profile)
{
    if (!profile || atomic_fetch_sub(&profile->references, 1) > 1)
        return;
    wsn_topic_set_unref(profile->topics);
    g_free(profile);
}

static wsn_topic_set *declared_topics_locked(wsn_realm *realm)
{
    if (!realm->overlay.document)
        return wsn_topic_set_ref(realm->file_topics);
    wsn_topic_set *topics = NULL;
    wsn_error err;
    if (wsn_topic_set_with_overlay(realm->file_topics, realm->overlay.document, &topics, &err) ==
        WSN_OK)
        return topics;
    wsn_log_write(&realm->log, WSN_LOG_WARNING,
                  "the topics that clients added do not fit the topic files, and are set aside: %s",
                  err.text);
    return wsn_topic_set_ref(realm->file_topics);
}

void wsn_realm_rebuild_profile_locked(wsn_realm *realm, const wsn_realm_settings *settings)
{
    wsn_profile *profile = g_new(wsn_profile, 1);
    *profile = (wsn_profile){ 1, *settings, declared_topics_locked(realm) };
    wsn_profile_unref(realm->profile);
    realm->profile = profile;
    realm->properties_version++;
    for (size_t i = 0; i < realm->dispatcher_count; i++)
        wsn_dispatcher_refresh(realm->dispatchers[i]);
}

static wsn_realm *realm_new(const wsn_realm_parts *parts)
{
    wsn_realm *realm = g_new(wsn_realm, 1);
    *realm = (wsn_realm){
        .name = g_strdup(parts->name),
        .url = g_strdup(parts->url),
        .log = parts->log,
        .store = parts->store,
        .workers = parts->workers,
        .bindings = parts->bindings,
        .guard = parts->guard,
        .observers = g_memdup2(parts->observers, parts->observer_count * sizeof(wsn_observer)),
        .observer_count = parts->observer_count,
        .catalogue = wsn_catalogue_new(),
        .router = wsn_router_new(),
        .used_topics = wsn_topic_registry_new(),
        .states = wsn_states_new(realm),
        .watchers = wsn_watchers_new(realm),
        .dispatchers = g_new0(wsn_dispatcher *, parts->loops.count),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .file_topics = wsn_topic_set_ref(parts->topics),
        .neighbours = g_ptr_array_new(),
        .work_ended = PTHREAD_COND_INITIALIZER,
    };
    realm->log.realm = realm->name;
    wsn_realm_rebuild_profile_locked(realm, &parts->settings);
    for (size_t i = 0; i < parts->loops.count; i++)
        realm->dispatchers[i] = wsn_dispatcher_new(realm, parts->loops.at[i]);
    realm->dispatcher_count = parts->loops.count;
    return realm;
}

static wsn_status load(wsn_realm *realm, wsn_error *err)
{
    WSN_TRY(wsn_store_start(realm->store, &wsn_realm_feed, realm, err));
    /* Without one of its subscriptions, the realm would acknowledge messages and lose them. */
    WSN_LOCK(&realm->lock);
    if (realm->load_failure.reason)
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "%s", realm->load_failure.text);
    return WSN_OK;
}

wsn_status wsn_realm_open(const wsn_realm_parts *parts, wsn_realm **out, wsn_error *err)
{
    wsn_realm *realm = realm_new(parts);
    wsn_status status = load(realm, err);
    if (status == WSN_OK)
        *out = realm;
    else
        wsn_realm_close(realm);
    return status;
}

static void set_neighbours(wsn_realm *realm, wsn_realm *const *realms, size_t count)
{
    WSN_LOCK(&realm->lock);
    g_ptr_array_set_size(realm->neighbours, 0);
    for (size_t i = 0; i < count; i++)
        if (realms[i] != realm)
            g_ptr_array_add(realm->neighbours, realms[i]);
}

void wsn_realm_start(wsn_realm *realm, wsn_realm *const *realms, size_t count)
{
    set_neighbours(realm, realms, count);
    for (size_t i = 0; i < realm->dispatcher_count; i++)
        wsn_dispatcher_start(realm->dispatchers[i]);
}

void wsn_realm_reconfigure(wsn_realm *realm, const wsn_realm_settings *settings,
                           const wsn_topic_set *topics)
{
    WSN_LOCK(&realm->lock);
    wsn_topic_set *before = realm->file_topics;
    realm->file_topics = wsn_topic_set_ref(topics);
    wsn_topic_set_unref(before);
    wsn_realm_rebuild_profile_locked(realm, settings);
}

void wsn_realm_stop(wsn_realm *realm, int64_t grace_ms)
{
    set_neighbours(realm, NULL, 0);
    g_autofree wsn_waiter *waiters = g_new(wsn_waiter, realm->dispatcher_count);
    for (size_t i = 0; i < realm->dispatcher_count; i++)
        wsn_dispatcher_stop(realm->dispatchers[i], grace_ms, wsn_waiter_done(&waiters[i]));
    for (size_t i = 0; i < realm->dispatcher_count; i++)
        wsn_wait(&waiters[i], NULL, NULL);
}

void wsn_realm_begin_work(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    realm->work_count++;
}

void wsn_realm_end_work(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    if (--realm->work_count == 0)
        pthread_cond_broadcast(&realm->work_ended);
}

static void wait_for_work(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    while (realm->work_count > 0)
        pthread_cond_wait(&realm->work_ended, &realm->lock);
}

void wsn_realm_close(wsn_realm *realm)
{
    if (!realm)
        return;
    /* The dispatchers let go of the store first, and outlive it for its last completions. */
    wsn_realm_stop(realm, 0);
    wsn_watchers_stop(realm->watchers);
    wait_for_work(realm);
    wsn_store_close(realm->store);
    for (size_t i = 0; i < realm->dispatcher_count; i++)
        wsn_dispatcher_free(realm->dispatchers[i]);

    g_free(realm->dispatchers);
    wsn_watchers_free(realm->watchers);
    wsn_states_free(realm->states);
    wsn_topic_registry_free(realm->used_topics);
    wsn_router_free(realm->router);
    wsn_catalogue_free(realm->catalogue);
    wsn_profile_unref(realm->profile);
    wsn_topic_set_unref(realm->file_topics);
    g_ptr_array_unref(realm->neighbours);
    g_free(realm->overlay.document);
    g_free(realm->observers);
    g_free(realm->url);
    g_free(realm->name);
    g_free(realm);
}

void wsn_realm_notice(wsn_realm *realm, wsn_event event)
{
    event.realm = realm;
    wsn_states_notice(realm->states, &event);
    wsn_watchers_notice(realm->watchers, &event);
    for (size_t i = 0; i < realm->observer_count; i++)
        realm->observers[i].notice(realm->observers[i].context, &event);
}

const char *wsn_realm_name(const wsn_realm *realm)
{
    return realm->name;
}

const char *wsn_realm_url(const wsn_realm *realm)
{
    return realm->url;
}

wsn_store *wsn_realm_store(const wsn_realm *realm)
{
    return realm->store;
}

wsn_realm_settings wsn_realm_get_settings(wsn_realm *realm)
{
    WSN_LOCK(&realm->lock);
    return realm->profile->settings;
}

bool wsn_realm_catch_up(wsn_realm *realm, wsn_done done)
{
    if (!wsn_store_is_shared(realm->store))
        return true;
    wsn_store_catch_up(realm->store, done);
    return false;
}
