/* bench.h: what the cases of one run share. */
#pragma once

#include "bench/report.h"

typedef struct broker broker;

typedef struct {
    double seconds, warmup_seconds, scale;
    int repeats, connections;
    gboolean without_cxf, perf;
    char *build;         /* the folder that holds wsnd and wsnctl */
    char *class_path;    /* CXF's */
    char *java_flags;    /* separated by blanks */
    char *wsnd_settings; /* KEY=VALUE between blanks, for every wsnd */
} options;

typedef struct {
    options options;
    char *folder; /* for the report, profiles and logs */
    int poller;
    report *results;
    broker *cxf; /* started by the first case that needs it, because warming it up is slow */
} bench;

/* A large size, reduced by the `scale` option, and rounded up to hundreds. */
size_t bench_scaled(const bench *run, size_t size);
