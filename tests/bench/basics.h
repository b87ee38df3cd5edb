/* basics.h: failing, telling the time, and summing up repeated measurements. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Ends the benchmark, and with it every process that it started. */
_Noreturn void die(const char *format, ...) G_GNUC_PRINTF(1, 2);

double now_seconds(void);

enum {
    MAX_SAMPLES = 100
};

typedef struct {
    double at[MAX_SAMPLES];
    size_t count;
} samples;

void samples_add(samples *list, double value);
samples samples_of(double value);
double samples_median(const samples *list);

/* Half the distance between the quartiles, or between the extremes of fewer than five samples,
 * as a share of the median. */
double samples_spread(const samples *list);

/* Sorts `values`, and returns the one that `share` of them do not exceed. */
double quantile(double *values, size_t count, double share);
