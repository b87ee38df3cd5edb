/* Every committed change reaches the engine here, on the store's thread. */
#include <string.h>

#include "engine/dispatcher.h"
#include "engine/record.h"

static void report_unreadable(wsn_realm *realm, const wsn_record *record, wsn_error *err)
{
    wsn_error_prefix(err, "cannot read the stored record %s/%s: ", record->kind, record->name);
    wsn_log_write(&realm->log, WSN_LOG_ERROR, "%s", err->text);
    WSN_LOCK(&realm->lock);
    realm->load_failure = *err;
}

static void update_router(wsn_realm *realm, const wsn_resource *before, const wsn_resource *after)
{
    if (after->kind != WSN_SUBSCRIPTION ||
        (before && wsn_selector_equal(before->selector, after->selector)))
        return;
    /* Adding a key again replaces its selector in one step, so that no publish falls between. */
    wsn_router_add(realm->router, after->key, after->selector);
}

static void on_resource_written(wsn_realm *realm, const wsn_record *record, bool is_news)
{
    g_autoptr(wsn_resource) resource = NULL;
    wsn_error err;
    if (wsn_record_to_resource(record, &resource, &err) != WSN_OK) {
        report_unreadable(realm, record, &err);
        return;
    }
    g_autoptr(wsn_resource) before = wsn_catalogue_put(realm->catalogue, resource);
    update_router(realm, before, resource);

    const wsn_listing *listing = wsn_catalogue_peek(realm->catalogue, record->key);
    if (before)
        wsn_dispatcher_update(wsn_dispatcher_at(realm, listing->home), resource);
    wsn_realm_notice(realm, (wsn_event){ .kind = before ? WSN_EVENT_CHANGED : WSN_EVENT_CREATED,
                                         .resource = resource,
                                         .is_news = is_news });
}

static void on_record_written(void *context, const wsn_record *record, bool is_news)
{
    if (wsn_record_is_resource(record->kind))
        on_resource_written(context, record, is_news);
    else if (strcmp(record->kind, WSN_OVERLAY_KIND) == 0)
        wsn_realm_load_overlay(context, record);
    else
        wsn_realm_notice(
            context, (wsn_event){ .kind = WSN_EVENT_RECORD, .record = record, .is_news = is_news });
}

static void on_record_removed(void *context, wsn_key key, const char *kind, const char *why,
                              bool is_news)
{
    wsn_realm *realm = context;
    const wsn_listing *listing = wsn_catalogue_peek(realm->catalogue, key);
    if (!listing) {
        wsn_realm_notice(realm, (wsn_event){ .kind = WSN_EVENT_RECORD,
                                             .record = &(wsn_record){ .key = key, .kind = kind },
                                             .is_news = is_news });
        return;
    }

    g_autoptr(wsn_resource) resource = wsn_resource_ref(listing->resource);
    g_autoptr(GArray) feeders = g_array_new(FALSE, FALSE, sizeof(wsn_id));
    wsn_dispatcher *dispatcher = wsn_dispatcher_at(realm, listing->home);
    if (resource->kind == WSN_SUBSCRIPTION)
        wsn_router_remove(realm->router, key);
    wsn_catalogue_remove(realm->catalogue, key, feeders);
    wsn_dispatcher_forget(dispatcher, key);
    wsn_realm_notice(realm, (wsn_event){ .kind = WSN_EVENT_ENDED,
                                         .resource = resource,
                                         .detail = why,
                                         .is_news = is_news });

    for (guint i = 0; is_news && i < feeders->len; i++)
        wsn_realm_end_feeder(realm, &g_array_index(feeders, wsn_id, i));
}

static void collect_entries(wsn_realm *realm, const wsn_posting *posting, GArray **entries)
{
    for (size_t i = 0; i < posting->recipient_count; i++) {
        const wsn_listing *listing = wsn_catalogue_peek(realm->catalogue, posting->recipients[i]);
        /* A pull may be held on any node. */
        if (!listing || !(listing->is_claimed || wsn_resource_is_pulled(listing->resource)))
            continue;
        GArray **mine = &entries[listing->home % realm->dispatcher_count];
        if (!*mine)
            *mine = g_array_sized_new(FALSE, FALSE, sizeof(wsn_entry), 32);
        wsn_entry entry = { posting->position, posting->recipients[i],
                            wsn_message_ref(posting->message) };
        g_array_append_val(*mine, entry);
    }
}

static void note_topic(wsn_realm *realm, const wsn_message *message, int64_t used_ms)
{
    if (!message->topic || wsn_topic_registry_touch(realm->used_topics, message->topic, used_ms))
        return;
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    wsn_topic_registry_add(realm->used_topics, message, profile->topics, used_ms);
    realm->properties_version++;
}

static void on_posted(void *context, const wsn_posting *postings, size_t count)
{
    wsn_realm *realm = context;
    g_autofree GArray **entries = g_new0(GArray *, realm->dispatcher_count);
    int64_t now_ms = wsn_steady_ms();
    for (size_t i = 0; i < count; i++) {
        if (postings[i].is_publication)
            note_topic(realm, postings[i].message, now_ms);
        collect_entries(realm, &postings[i], entries);
    }
    for (size_t i = 0; i < realm->dispatcher_count; i++)
        if (entries[i])
            wsn_dispatcher_adopt_entries(realm->dispatchers[i], entries[i]);
}

static void on_topic_found(void *context, const wsn_message *message)
{
    note_topic(context, message, wsn_steady_at(message->time_ms));
}

static void notice_claim(wsn_realm *realm, wsn_event_kind kind, wsn_key key,
                         const wsn_listing *listing)
{
    wsn_realm_notice(realm, (wsn_event){ .kind = kind,
                                         .resource = listing ? listing->resource : NULL,
                                         .record = listing ? NULL : &(wsn_record){ .key = key } });
}

static void on_claimed(void *context, const wsn_queue_state *state)
{
    wsn_realm *realm = context;
    wsn_listing *listing = wsn_catalogue_peek(realm->catalogue, state->queue);
    if (listing) {
        listing->is_claimed = true;
        wsn_dispatcher_claim(wsn_dispatcher_at(realm, listing->home), listing->resource, state);
    }
    notice_claim(realm, WSN_EVENT_CLAIMED, state->queue, listing);
}

static void on_recalled(void *context, wsn_key key)
{
    wsn_realm *realm = context;
    wsn_listing *listing = wsn_catalogue_peek(realm->catalogue, key);
    notice_claim(realm, WSN_EVENT_RECALLED, key, listing);
    if (!listing) {
        wsn_store_release(realm->store, key);
        return;
    }
    listing->is_claimed = false;
    wsn_dispatcher_recall(wsn_dispatcher_at(realm, listing->home), key);
}

const wsn_store_feed wsn_realm_feed = {
    .record_written = on_record_written,
    .record_removed = on_record_removed,
    .posted = on_posted,
    .topic_found = on_topic_found,
    .claimed = on_claimed,
    .recalled = on_recalled,
};
