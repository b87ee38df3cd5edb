#include "engine/watchers.h"

#include <string.h>

#include "base/log_pace.h"
#include "base/names.h"
#include "engine/intake.h"
#include "engine/lookup.h"

#define ROOT_KEY "{" WSN_NS_WSND "}registration"

enum {
    MAX_WAITING = 100000
};

typedef struct {
    wsn_resource *registration;
    bool has_lapsed;
} news;

struct wsn_watchers {
    wsn_realm *realm;
    wsn_log_pace warnings;
    pthread_mutex_t lock;
    GHashTable *keys; /* of the subscriptions */
    GQueue waiting;   /* news, which one worker at a time tells, to keep the order */
    bool is_telling, is_stopped;
};

wsn_watchers *wsn_watchers_new(wsn_realm *realm)
{
    wsn_watchers *watchers = g_new(wsn_watchers, 1);
    *watchers = (wsn_watchers){ .realm = realm,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .keys = g_hash_table_new(NULL, NULL) };
    return watchers;
}

void wsn_watchers_free(wsn_watchers *watchers)
{
    g_hash_table_unref(watchers->keys);
    g_free(watchers);
}

void wsn_watchers_stop(wsn_watchers *watchers)
{
    WSN_LOCK(&watchers->lock);
    watchers->is_stopped = true;
}

static void warn(wsn_watchers *watchers, const char *cause)
{
    wsn_log_write(&watchers->realm->log, wsn_log_pace_level(&watchers->warnings),
                  "a notice on wsnd:registration is lost: %s", cause);
}

static void on_told(void *context, const wsn_error *err, void *result G_GNUC_UNUSED)
{
    if (err && err->reason != WSN_RESOURCE_UNKNOWN)
        warn(context, err->text);
}

static void tell(wsn_watchers *watchers, wsn_key key, const news *item)
{
    wsn_realm *realm = watchers->realm;
    g_autoptr(wsn_resource) watcher = wsn_realm_find_by_key(realm, key);
    g_autoptr(wsn_resource) entry =
        watcher ? wsn_lookup_entry(realm, &watcher->owner, item->registration) : NULL;
    if (!entry)
        return;

    g_autoptr(GString) payload = g_string_new(NULL);
    wsn_lookup_append(payload, entry);
    g_autoptr(wsn_message) message = wsn_message_new(&(wsn_message){
        .id = wsn_id_random(),
        .time_ms = wsn_wall_ms(),
        .topic = item->has_lapsed ? ROOT_KEY "/lapsed" : ROOT_KEY "/appeared",
        .topic_text = item->has_lapsed ? "wsnd:registration/lapsed" : "wsnd:registration/appeared",
        .topic_xmlns = " xmlns:wsnd=\"" WSN_NS_WSND "\"",
        .is_event = true,
        .payload = payload->str,
        .payload_bytes = payload->len,
    });
    wsn_interest interest;
    wsn_realm_requeue(realm, &watcher->id, &message, 1, &interest,
                      (wsn_done){ .fn = on_told, .context = watchers });
}

static news *take(wsn_watchers *watchers, GList **keys)
{
    WSN_LOCK(&watchers->lock);
    news *item = g_queue_pop_head(&watchers->waiting);
    watchers->is_telling = item != NULL;
    *keys = item ? g_hash_table_get_keys(watchers->keys) : NULL;
    return item;
}

static void tell_all(void *context)
{
    wsn_watchers *watchers = context;
    GList *keys = NULL;
    for (news *item = take(watchers, &keys); item; item = take(watchers, &keys)) {
        for (const GList *key = keys; key; key = key->next)
            tell(watchers, (wsn_key)(intptr_t)key->data, item);
        g_list_free(keys);
        wsn_resource_unref(item->registration);
        g_free(item);
    }
    wsn_realm_end_work(watchers->realm);
}

static void add_news(wsn_watchers *watchers, const wsn_resource *registration, bool has_lapsed)
{
    WSN_LOCK(&watchers->lock);
    if (watchers->is_stopped || g_hash_table_size(watchers->keys) == 0)
        return;
    if (watchers->waiting.length >= MAX_WAITING) {
        warn(watchers, "registrations change faster than their subscribers can be told");
        return;
    }
    news item = { wsn_resource_ref(registration), has_lapsed };
    g_queue_push_tail(&watchers->waiting, g_memdup2(&item, sizeof item));
    if (watchers->is_telling)
        return;
    watchers->is_telling = true;
    wsn_realm_begin_work(watchers->realm);
    wsn_workers_submit(watchers->realm->workers, tell_all, watchers);
}

static bool names_root(const wsn_pattern *pattern)
{
    for (size_t i = 0; i < wsn_pattern_path_count(pattern); i++) {
        if (g_str_has_prefix(wsn_topic_key(wsn_pattern_path(pattern, i)), ROOT_KEY))
            return true;
    }
    return false;
}

static void follow(wsn_watchers *watchers, const wsn_resource *subscription, bool has_ended)
{
    bool watches = false;
    for (size_t i = 0; !has_ended && i < wsn_selector_pattern_count(subscription->selector); i++)
        watches = watches || names_root(wsn_selector_pattern(subscription->selector, i));

    WSN_LOCK(&watchers->lock);
    if (watches)
        g_hash_table_add(watchers->keys, WSN_KEY_TO_POINTER(subscription->key));
    else
        g_hash_table_remove(watchers->keys, WSN_KEY_TO_POINTER(subscription->key));
}

void wsn_watchers_notice(wsn_watchers *watchers, const wsn_event *event)
{
    bool has_ended = event->kind == WSN_EVENT_ENDED;
    bool is_changed = event->kind == WSN_EVENT_CHANGED;
    if (event->kind != WSN_EVENT_CREATED && !is_changed && !has_ended)
        return;
    if (event->resource->kind == WSN_SUBSCRIPTION)
        follow(watchers, event->resource, has_ended);

    /* Of the nodes that hear of a change, the one that made it tells. */
    if (event->resource->kind == WSN_REGISTRATION && event->is_news && !is_changed)
        add_news(watchers, event->resource, has_ended);
}
