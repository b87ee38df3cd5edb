/* report.h: the results of a run, as Markdown tables and a chart. */
#pragma once

#include "bench/basics.h"

/* What repeated runs of one workload on one broker gave. Rates count notifications. */
typedef struct {
    samples per_second, per_cpu_second, p99_ms;
    size_t lost, duplicates, wrong;
} figures;

void figures_add(figures *into, size_t received, double seconds, double cpu_seconds);

/* Microseconds of CPU time for each notification. */
samples figures_cost_us(const figures *measured);

/* Bounds on a ratio or, where nothing is compared, on the value. 0 means none. */
typedef struct {
    double at_least, at_most;
} goal;

typedef struct {
    const char *what, *unit;
    samples measured;
    const char *baseline_name; /* NULL if nothing is compared */
    samples baseline;          /* empty if it was left out */
    goal goal;
    bool charted;
} comparison;

typedef struct report report;

report *report_new(void);
void report_free(report *results);

/* These copy their arguments, and print a line of progress. */
void report_add_fact(report *results, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void report_add_comparison(report *results, comparison row);
const figures *report_add_figures(report *results, const char *what, const char *broker_name,
                                  const figures *measured);

/* What an earlier case measured, or NULL. */
const figures *report_find_figures(const report *results, const char *what,
                                   const char *broker_name);

/* Formats text that lasts as long as the report. */
const char *report_text(report *results, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A number for people: grouped thousands, and three significant digits if it has a fraction. */
const char *report_number(report *results, double value);

/* Writes performance.md and performance.svg. */
void report_write(report *results, const char *folder);
