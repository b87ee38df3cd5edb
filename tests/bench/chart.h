/* chart.h: wsnd beside CXF, as bars in SVG. */
#pragma once

#include <stddef.h>

#define CHART_TITLE "Deliveries per CPU-second: wsnd and Apache CXF"

/* wsnd first, then CXF. */
typedef struct {
    const char *what;
    double values[2];
    const char *labels[2];
} bar_pair;

/* Each pair has its own scale, from zero. The caller frees. */
char *chart_draw(const bar_pair *pairs, size_t count);
