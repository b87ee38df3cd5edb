/* filter_random.h: random payloads, and random XPath that has a fair chance of holding on them. */
#pragma once

#include <glib.h>

char *filter_random_payload(GRand *random);

/* Any expression, nested up to `depth`. */
void filter_random_expression(GString *out, GRand *random, int depth);

/* One such as `a/b = 'x'`, from few enough paths that several share one. */
void filter_random_comparison(GString *out, GRand *random);
