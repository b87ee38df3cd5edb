#include "admin/meters.h"

enum {
    UNMATCHED = WSN_EVENT_KINDS,
    SLOTS,
    CENSUS_REUSE_FACTOR = 20,
    FREE_CENSUS_MS = 20, /* one that is this quick is always taken afresh */
};

const wsn_counter wsn_counters[] = {
    { "published", "Messages accepted.", WSN_EVENT_PUBLISHED },
    { "unmatched", "Messages accepted that no subscription wanted.", UNMATCHED },
    { "refused", "Messages refused with a fault.", WSN_EVENT_REFUSED },
    { "looped", "Messages stopped because they came back or made too many hops.",
      WSN_EVENT_LOOPED },
    { "delivered", "Messages delivered or pulled.", WSN_EVENT_DELIVERED },
    { "failed_attempts", "Delivery attempts that failed or were rejected.",
      WSN_EVENT_ATTEMPT_FAILED },
    { "outages", "Times that a subscription began to fail.", WSN_EVENT_FAILING },
    { "dead_lettered", "Messages that became dead letters.", WSN_EVENT_DEAD_LETTER },
    { "dropped", "Messages dropped by drop-oldest.", WSN_EVENT_DROPPED },
    { "quota_warnings", "Times that a backlog passed 80% of its quota.", WSN_EVENT_QUOTA_WARNING },
    { "quotas_reached", "Times that a backlog reached its quota.", WSN_EVENT_QUOTA_REACHED },
    { "expired", "Resources ended by their lease, abandonment or quota.", WSN_EVENT_EXPIRED },
    { "topics_evicted", "Idle topics forgotten.", WSN_EVENT_TOPIC_EVICTED },
    { 0 },
};

const int64_t wsn_latency_bounds_ms[WSN_LATENCY_BOUNDS] = { 2,   5,    10,    25,    100,
                                                            250, 1000, 10000, 60000, 3600000 };

typedef struct {
    const wsn_realm *realm;
    _Atomic int64_t slots[SLOTS];
    _Atomic int64_t latencies[WSN_LATENCY_BOUNDS + 1], latency_sum_ms;

    pthread_mutex_t census_lock;
    wsn_census census;
    int64_t census_expires_ms;
} realm_meters;

struct wsn_meters {
    realm_meters *realms;
    atomic_size_t count;
};

wsn_meters *wsn_meters_new(void)
{
    return g_new0(wsn_meters, 1);
}

void wsn_meters_free(wsn_meters *meters)
{
    g_free(meters->realms);
    g_free(meters);
}

void wsn_meters_start(wsn_meters *meters, wsn_realm *const *realms, size_t count)
{
    meters->realms = g_new(realm_meters, count);
    for (size_t i = 0; i < count; i++)
        meters->realms[i] =
            (realm_meters){ .realm = realms[i], .census_lock = PTHREAD_MUTEX_INITIALIZER };
    meters->count = count;
}

static realm_meters *meters_of(wsn_meters *meters, const wsn_realm *realm)
{
    for (size_t i = 0; i < meters->count; i++)
        if (meters->realms[i].realm == realm)
            return &meters->realms[i];
    return NULL;
}

static void note_latency(realm_meters *mine, int64_t latency_ms)
{
    size_t bucket = 0;
    while (bucket < WSN_LATENCY_BOUNDS && latency_ms > wsn_latency_bounds_ms[bucket])
        bucket++;
    mine->latencies[bucket]++;
    mine->latency_sum_ms += MAX(latency_ms, 0);
}

void wsn_meters_notice(wsn_meters *meters, const wsn_event *event)
{
    realm_meters *mine = meters_of(meters, event->realm);
    if (!mine)
        return;
    bool is_publication = event->kind == WSN_EVENT_PUBLISHED;
    mine->slots[event->kind] += is_publication ? 1 : MAX(event->count, 1);
    if (is_publication && event->count == 0)
        mine->slots[UNMATCHED]++;
    if (event->kind == WSN_EVENT_DELIVERED)
        note_latency(mine, wsn_wall_ms() - event->message->time_ms);
}

int64_t wsn_meters_count(wsn_meters *meters, const wsn_realm *realm, const wsn_counter *counter)
{
    return meters_of(meters, realm)->slots[counter->slot];
}

wsn_latencies wsn_meters_latencies(wsn_meters *meters, const wsn_realm *realm)
{
    realm_meters *mine = meters_of(meters, realm);
    wsn_latencies latencies = { .sum_ms = mine->latency_sum_ms };
    for (size_t i = 0; i < G_N_ELEMENTS(latencies.counts); i++)
        latencies.counts[i] = mine->latencies[i];
    return latencies;
}

wsn_status wsn_meters_census(wsn_meters *meters, wsn_realm *realm, wsn_census *out, wsn_error *err)
{
    realm_meters *mine = meters_of(meters, realm);
    WSN_LOCK(&mine->census_lock);
    int64_t start_ms = wsn_steady_ms();
    if (start_ms >= mine->census_expires_ms) {
        WSN_TRY(wsn_census_take(realm, &mine->census, err));
        int64_t took_ms = wsn_steady_ms() - start_ms;
        mine->census_expires_ms = start_ms + CENSUS_REUSE_FACTOR * MAX(took_ms - FREE_CENSUS_MS, 0);
    }
    *out = mine->census;
    return WSN_OK;
}
