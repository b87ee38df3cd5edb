/* Adds up what waits in a realm. */
#include <stddef.h>

#include "admin/describe.h"
#include "engine/manage.h"

enum {
    SLICE = 1000 /* of resources, between which the store commits */
};

#define GAUGE(member, metric, help)                                                                \
    {                                                                                              \
#member, metric, help, offsetof(wsn_census, member)                                        \
    }

const wsn_gauge wsn_gauges[] = {
    GAUGE(backlog, "backlog_messages", "Messages waiting, once for each recipient."),
    GAUGE(backlog_bytes, "backlog_bytes", "Bytes of those."),
    GAUGE(largest_backlog_bytes, "largest_backlog_bytes",
          "Bytes waiting for the recipient that has the most."),
    GAUGE(quota_bytes, "backlog_quota_bytes", "The setting backlog.max_bytes."),
    GAUGE(oldest_age_seconds, "oldest_waiting_age_seconds", "Age of the oldest message waiting."),
    GAUGE(failing, "failing_subscriptions", "Subscriptions whose consumer is failing."),
    GAUGE(paused, "paused_subscriptions", "Subscriptions that are paused."),
    GAUGE(full, "full_subscriptions",
          "Standing subscriptions at their quota, which refuse publishers."),
    GAUGE(dead_letters, "dead_letters", "Dead letters kept."),
    GAUGE(store_bytes, "store_bytes", "Size of the store."),
    GAUGE(history_bytes, "history_bytes", "Bytes of messages kept for replay."),
    GAUGE(disk_free_bytes, "disk_free_bytes", "Free space beside the store, or -1 if unknown."),
    { 0 },
};

int64_t wsn_census_read(const wsn_census *census, const wsn_gauge *gauge)
{
    return *(const int64_t *)((const char *)census + gauge->offset);
}

static void add_queue(wsn_census *census, const wsn_resource *resource,
                      const wsn_queue_state *state, int64_t now_ms)
{
    census->backlog += state->count;
    census->backlog_bytes += state->bytes;
    census->largest_backlog_bytes = MAX(census->largest_backlog_bytes, state->bytes);
    if (state->oldest_ms)
        census->oldest_age_seconds =
            MAX(census->oldest_age_seconds, (now_ms - state->oldest_ms) / 1000);
    census->failing += state->failing_since_ms && !resource->paused_ms;
    census->paused += resource->paused_ms != 0;
    census->full += resource->is_full;
}

static wsn_status add_kind(wsn_realm *realm, wsn_resource_kind kind, wsn_census *census,
                           wsn_error *err)
{
    for (wsn_key after = 0;;) {
        g_autoptr(GPtrArray) slice = wsn_realm_list(realm, kind, after, SLICE);
        if (slice->len == 0)
            return WSN_OK;
        after = ((const wsn_resource *)slice->pdata[slice->len - 1])->key;
        g_autoptr(GArray) states = NULL;
        WSN_TRY(wsn_describe_queues(realm, slice, &states, err));
        int64_t now_ms = wsn_wall_ms();
        for (guint i = 0; i < slice->len; i++)
            add_queue(census, slice->pdata[i], &g_array_index(states, wsn_queue_state, i), now_ms);
    }
}

wsn_status wsn_census_take(wsn_realm *realm, wsn_census *out, wsn_error *err)
{
    wsn_store *store = wsn_realm_store(realm);
    wsn_dead_tally dead;
    wsn_store_usage usage;
    WSN_TRY(wsn_archive_count_dead(store, &(wsn_dead_selection){ 0 }, &dead, err));
    WSN_TRY(wsn_archive_usage(store, &usage, err));
    wsn_census census = { .dead_letters = dead.count,
                          .quota_bytes = wsn_realm_get_settings(realm).backlog_max_bytes,
                          .store_bytes = usage.used_bytes,
                          .history_bytes = usage.history_bytes,
                          .disk_free_bytes = usage.free_bytes };
    WSN_TRY(add_kind(realm, WSN_SUBSCRIPTION, &census, err));
    WSN_TRY(add_kind(realm, WSN_PULL_POINT, &census, err));
    *out = census;
    return WSN_OK;
}
