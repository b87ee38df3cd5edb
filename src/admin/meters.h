/* meters.h: the figures of each realm: counters of this node's work, and a census of the store. */
#pragma once

#include "engine/realm.h"

typedef struct wsn_meters wsn_meters;

wsn_meters *wsn_meters_new(void);
void wsn_meters_free(wsn_meters *meters);

/* Events before this are not counted. */
void wsn_meters_start(wsn_meters *meters, wsn_realm *const *realms, size_t count);
void wsn_meters_notice(wsn_meters *meters, const wsn_event *event);

typedef struct {
    const char *name, *help;
    unsigned slot;
} wsn_counter;

/* Ends with a NULL name. */
extern const wsn_counter wsn_counters[];

int64_t wsn_meters_count(wsn_meters *meters, const wsn_realm *realm, const wsn_counter *counter);

/* From acceptance to delivery, of the first message of each request. */
enum {
    WSN_LATENCY_BOUNDS = 10
};
extern const int64_t wsn_latency_bounds_ms[WSN_LATENCY_BOUNDS];

typedef struct {
    int64_t counts[WSN_LATENCY_BOUNDS + 1]; /* not cumulative; the last has no bound */
    int64_t sum_ms;
} wsn_latencies;

wsn_latencies wsn_meters_latencies(wsn_meters *meters, const wsn_realm *realm);

typedef struct {
    int64_t backlog, backlog_bytes, largest_backlog_bytes, oldest_age_seconds;
    int64_t failing, paused, full, dead_letters;
    int64_t quota_bytes, store_bytes, history_bytes, disk_free_bytes;
} wsn_census;

typedef struct {
    const char *name;   /* in JSON */
    const char *metric; /* for Prometheus, after wsnd_ */
    const char *help;
    size_t offset;
} wsn_gauge;

/* Ends with a NULL name. */
extern const wsn_gauge wsn_gauges[];

int64_t wsn_census_read(const wsn_census *census, const wsn_gauge *gauge);

/* Blocks. A census is reused for twenty times as long as it took, which bounds its share of the
 * store's time however often it is asked for. */
wsn_status wsn_meters_census(wsn_meters *meters, wsn_realm *realm, wsn_census *out, wsn_error *err);

/* census.c: takes one now. */
wsn_status wsn_census_take(wsn_realm *realm, wsn_census *out, wsn_error *err);
