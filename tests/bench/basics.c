#include "bench/basics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "bench: %s\n", text);
    exit(EXIT_FAILURE);
}

double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void samples_add(samples *list, double value)
{
    g_assert(list->count < MAX_SAMPLES);
    list->at[list->count++] = value;
}

samples samples_of(double value)
{
    return (samples){ .at = { value }, .count = 1 };
}

static int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double quantile(double *values, size_t count, double share)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, compare_doubles);
    double place = share * (double)(count - 1);
    double below = values[(size_t)floor(place)], above = values[(size_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

double samples_median(const samples *list)
{
    samples copy = *list;
    return quantile(copy.at, copy.count, 0.5);
}

double samples_spread(const samples *list)
{
    samples copy = *list;
    double tail = copy.count < 5 ? 0 : 0.25;
    double range = quantile(copy.at, copy.count, 1 - tail) - quantile(copy.at, copy.count, tail);
    return range / 2 / samples_median(list);
}
