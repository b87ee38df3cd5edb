/* cases.h: the cases that main.c lists, and what several of them need. */
#pragma once

#include "bench/trial.h"

const char *fanout_name(bench *run, size_t fanout);

/* The rate of a fresh wsnd with `settings`, unless the report already has `what`. */
const figures *wsnd_rate(bench *run, const char *what, workload work, const char *settings);

/* The same for workload_usual(fanout) on the default settings. */
const figures *wsnd_usual_rate(bench *run, size_t fanout);

/* Adds a row that compares deliveries per CPU-second. A `times` of 0 is no target. */
void compare_rates(bench *run, const char *what, const figures *wsnd, const char *baseline_name,
                   const figures *baseline, double times);

/* Against CXF and the floor: rivals.c */
void case_fanout(bench *run);
void case_filters(bench *run);
void case_floor(bench *run);
void case_latency(bench *run);
void case_footprint(bench *run);
void case_payloads(bench *run);

/* Large against small: growth.c and operations.c */
void case_subscriptions(bench *run);
void case_literals(bench *run);
void case_dead(bench *run);
void case_addresses(bench *run);
void case_backlog(bench *run);
void case_operations(bench *run);

/* Other ways in and out: tls.c, bindings.c and embedded.c */
void case_tls(bench *run);
void case_webhook(bench *run);
void case_mqtt(bench *run);
void case_embedded(bench *run);

/* cameras.c */
void case_cameras(bench *run);

/* database.c */
void case_postgresql(bench *run);
void case_cluster(bench *run);
