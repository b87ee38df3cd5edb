/* xpath_meter.h: charges an evaluation for the work that libxml2 does not count.
 *
 * libxml2 counts visits to nodes, but neither the text that it reads nor the pairs of nodes that
 * it compares. xpath_rewrite.c puts calls to these functions wherever that happens:
 *     read(VALUE)          VALUE, after charging for its text
 *     pair(A, B, 'OP')     A OP B, for two node-sets
 *     from(SET, N)/STEP[merge(N)]
 *                          SET/STEP, where libxml2 looks for duplicates among the results
 *     from(SET)/STEP       the same, for a step that gives at most one node */
#pragma once

#include "base/xpath.h"

enum {
    WSN_METER_BYTES_PER_OPERATION = 128,
    WSN_METER_MAX_MERGES = 256, /* N is below this */
};

typedef struct {
    uint64_t merged[WSN_METER_MAX_MERGES]; /* the nodes that each step has gathered */
} wsn_meter;

/* `meter` must last as long as `context`. */
void wsn_meter_install(wsn_meter *meter, xmlXPathContext *context);

/* Charges for reading the text of `value`, and says whether the budget allows it. */
bool wsn_meter_read(xmlXPathContext *context, const xmlXPathObject *value);

/* libxml2 sorts text and comments by searching back to the last element, so a long run of them
 * makes every operation dearer. This shrinks the budget to match. */
void wsn_meter_allow_for_runs(xmlXPathContext *context);

bool wsn_meter_is_spent(const xmlXPathContext *context);
