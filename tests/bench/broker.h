/* broker.h: the servers that are measured. */
#pragma once

#include "bench/bench.h"
#include "bench/process.h"

#include <openssl/ssl.h>

enum {
    MAX_NODES = 3
};

struct broker {
    const char *name;
    char *folder; /* its working folder, with conf/, data and logs */
    size_t nodes;
    pid_t pids[MAX_NODES];
    int ports[MAX_NODES];
    pid_t database; /* whose CPU time counts too, or 0 */

    /* How the generator and the sink talk to it; all NULL for plain HTTP. Borrowed. */
    SSL_CTX *publisher_tls, *consumer_tls;
    const char *authorization;
};

/* A new folder with an empty conf/, and no process yet. `name` is borrowed. */
broker *broker_new(const bench *run, const char *name);

/* Ends its processes and removes its data; the logs stay. */
void broker_free(broker *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(broker, broker_free)

/* Starts one more wsnd, with default settings but for `settings`: KEY=VALUE between blanks. */
void broker_add_wsnd(broker *target, const bench *run, const char *settings);

/* Stops the processes cleanly and keeps the data. */
void broker_stop(broker *target);

broker *broker_start_wsnd(const bench *run, const char *settings);
broker *broker_start_cxf(const bench *run);

/* See floor.h. */
broker *broker_start_floor(const bench *run, size_t fanout);

double broker_cpu_seconds(const broker *target);

/* With the `perf` option, starts recording the first node into a file named after `what`, and
 * returns the recorder. Otherwise returns 0. */
pid_t broker_start_profile(const broker *target, const bench *run, const char *what);
void broker_end_profile(pid_t profiler);
