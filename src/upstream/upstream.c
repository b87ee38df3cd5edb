#include "upstream/upstream.h"

#include "base/done.h"
#include "http/address.h"
#include "soap/value.h"
#include "upstream/order.h"
#include "upstream/source.h"

struct wsn_upstream {
    wsn_upstream_parts parts;
    wsn_loop *loop;

    /* Until a demand-based publisher turns up, subscriptions cost nothing here. */
    atomic_bool watches_subscriptions;

    /* For the loop only. */
    GHashTable *sources; /* by the id of their registration */
    bool is_started, is_stopped;
    wsn_timer *grace; /* while stopping */
    int64_t grace_ms;
    wsn_done stopped;
};

/* An event on its way to the loop. */
typedef struct {
    wsn_upstream *upstream;
    wsn_event_kind kind;
    wsn_realm *realm;
    wsn_resource *resource;
} news;

static void finish_stopping(void *context)
{
    wsn_upstream *upstream = context;
    upstream->is_stopped = true;
    g_hash_table_remove_all(upstream->sources);
    g_clear_pointer(&upstream->grace, wsn_timer_free);
    wsn_done stopped = upstream->stopped;
    upstream->stopped = WSN_IGNORE;
    wsn_done_succeed(stopped, NULL);
}

static void on_source_finished(void *context, const wsn_id *id)
{
    wsn_upstream *upstream = context;
    g_hash_table_remove(upstream->sources, id);
    if (upstream->grace && g_hash_table_size(upstream->sources) == 0)
        finish_stopping(upstream);
}

static void add_source(wsn_upstream *upstream, const news *claim)
{
    wsn_source *source = wsn_source_new(&upstream->parts, upstream->loop, claim->realm,
                                        claim->resource, on_source_finished, upstream);
    g_hash_table_insert(upstream->sources, g_memdup2(&claim->resource->id, sizeof(wsn_id)), source);
    if (upstream->is_started)
        wsn_source_start(source);
}

static void hear_of_registration(wsn_upstream *upstream, const news *item)
{
    wsn_source *source = g_hash_table_lookup(upstream->sources, &item->resource->id);
    bool is_claim = item->kind == WSN_EVENT_CLAIMED && !upstream->grace;

    if (!source) {
        if (is_claim)
            add_source(upstream, item);
    } else if (item->kind == WSN_EVENT_ENDED) {
        wsn_source_aim(source, WSN_SOURCE_END);
    } else if (item->kind == WSN_EVENT_RECALLED) {
        wsn_source_aim(source, WSN_SOURCE_LEAVE);
    } else {
        wsn_source_update(source, item->resource);
        if (is_claim)
            wsn_source_aim(source, WSN_SOURCE_SERVE);
    }
}

static void hear(void *context)
{
    g_autofree news *item = context;
    g_autoptr(wsn_resource) resource = item->resource;
    wsn_upstream *upstream = item->upstream;

    if (upstream->is_stopped)
        return;
    if (resource->kind == WSN_REGISTRATION) {
        hear_of_registration(upstream, item);
        return;
    }
    g_autoptr(GList) sources = g_hash_table_get_values(upstream->sources);
    for (const GList *each = sources; each; each = each->next)
        wsn_source_notice(each->data, item->realm, resource, item->kind == WSN_EVENT_ENDED);
}

static bool concerns_us(wsn_upstream *upstream, const wsn_event *event)
{
    const wsn_resource *resource = event->resource;
    bool is_claim = event->kind == WSN_EVENT_CLAIMED || event->kind == WSN_EVENT_RECALLED;
    bool is_change = event->kind == WSN_EVENT_CREATED || event->kind == WSN_EVENT_CHANGED ||
                     event->kind == WSN_EVENT_ENDED;

    if (!resource || !(is_claim || is_change))
        return false;
    if (resource->kind == WSN_SUBSCRIPTION)
        return is_change && atomic_load(&upstream->watches_subscriptions);
    return resource->kind == WSN_REGISTRATION && resource->peer.address &&
           (resource->demand || resource->origin == WSN_FROM_FILE);
}

static void notice(void *context, const wsn_event *event)
{
    wsn_upstream *upstream = context;
    if (!concerns_us(upstream, event))
        return;
    if (event->resource->demand)
        atomic_store(&upstream->watches_subscriptions, true);

    news *item = g_new(news, 1);
    *item = (news){ upstream, event->kind, event->realm, wsn_resource_ref(event->resource) };
    wsn_loop_post(upstream->loop, hear, item);
}

wsn_upstream *wsn_upstream_new(const wsn_upstream_parts *parts)
{
    wsn_upstream *upstream = g_new0(wsn_upstream, 1);
    upstream->parts = *parts;
    upstream->loop = parts->loops.at[parts->loops.count - 1];
    upstream->sources =
        g_hash_table_new_full(wsn_id_hash, wsn_id_equal, g_free, (GDestroyNotify)wsn_source_free);
    return upstream;
}

wsn_observer wsn_upstream_observer(wsn_upstream *upstream)
{
    return (wsn_observer){ notice, upstream };
}

static void start(void *context)
{
    wsn_upstream *upstream = context;
    upstream->is_started = true;
    g_autoptr(GList) sources = g_hash_table_get_values(upstream->sources);
    for (const GList *each = sources; each; each = each->next)
        wsn_source_start(each->data);
}

void wsn_upstream_start(wsn_upstream *upstream)
{
    wsn_loop_post(upstream->loop, start, upstream);
}

static void reload(void *context)
{
    wsn_upstream *upstream = context;
    g_autoptr(GList) sources = g_hash_table_get_values(upstream->sources);
    for (const GList *each = sources; each; each = each->next)
        wsn_source_reload(each->data);
}

void wsn_upstream_reload(wsn_upstream *upstream)
{
    wsn_loop_post(upstream->loop, reload, upstream);
}

static void stop(void *context)
{
    wsn_upstream *upstream = context;
    bool must_wait = upstream->is_started && g_hash_table_size(upstream->sources) > 0;

    upstream->grace = wsn_timer_new(upstream->loop, finish_stopping, upstream);
    wsn_timer_start(upstream->grace, must_wait ? upstream->grace_ms : 0);
    g_autoptr(GList) sources = g_hash_table_get_values(upstream->sources);
    for (const GList *each = sources; each; each = each->next)
        wsn_source_aim(each->data, WSN_SOURCE_LEAVE);
}

void wsn_upstream_stop(wsn_upstream *upstream, int64_t grace_ms)
{
    wsn_waiter waiter;
    upstream->stopped = wsn_waiter_done(&waiter);
    upstream->grace_ms = grace_ms;
    wsn_loop_post(upstream->loop, stop, upstream);
    wsn_wait(&waiter, NULL, NULL);
}

void wsn_upstream_free(wsn_upstream *upstream)
{
    if (!upstream)
        return;
    wsn_loop_call(upstream->loop, finish_stopping, upstream);
    g_hash_table_unref(upstream->sources);
    g_free(upstream);
}

wsn_resource *wsn_upstream_draft(const char *entry, const char *producer, const char *consumer)
{
    wsn_resource *draft = wsn_resource_new(WSN_REGISTRATION);
    draft->origin = WSN_FROM_FILE;
    draft->peer.address = g_strdup(producer);
    if (!consumer) {
        draft->name = g_strdup(entry);
        return draft;
    }

    g_autofree char *shown = wsn_address_without_user(consumer);
    draft->name = g_strdup_printf("%s for %s", entry, shown);
    draft->attributes = g_strdupv((char *[]){ WSN_ATTRIBUTE_CONSUMER, (char *)consumer, NULL });
    return draft;
}

wsn_resource *wsn_upstream_camera_draft(const char *entry, const char *device, bool pushes)
{
    wsn_resource *draft = wsn_upstream_draft(entry, device, NULL);
    draft->attributes =
        g_strdupv((char *[]){ WSN_ATTRIBUTE_COLLECT, pushes ? "push" : "pull", NULL });

    g_autofree char *shown = wsn_address_without_user(device);
    GString *stamp = g_string_new(NULL);
    wsn_value_append_reference(stamp, &(wsn_reference){ .address = shown });
    draft->stamp = g_string_free(stamp, FALSE);
    return draft;
}
