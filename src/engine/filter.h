/* filter.h: a selector's filters, and judging one message by them. Private to the router. */
#pragma once

#include "base/xpath.h"
#include "engine/router.h"

typedef struct {
    wsn_filter_kind kind;
    bool is_item_filter;
    union {
        wsn_pattern *pattern;
        wsn_xpath *xpath;
        char *producer;
    };
} wsn_term;

/* In the writer's order. */
size_t wsn_selector_term_count(const wsn_selector *selector);
const wsn_term *wsn_selector_term(const wsn_selector *selector, size_t index);

guint wsn_selector_hash(const wsn_selector *selector);

/* What has been worked out about one message, so that nothing is parsed or evaluated twice. */
typedef struct {
    const wsn_route_query *query;
    bool is_hurried, has_given_up;
    int64_t deadline_us;
    xmlDoc *payload;
    char *producer;
    GHashTable *verdicts; /* wsn_xpath -> what it said */
    GHashTable *subjects; /* wsn_xpath -> its values */
    char *unreadable;     /* why the payload could not be parsed */
} wsn_trial;

void wsn_trial_clear(wsn_trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_trial, wsn_trial_clear)

/* Evaluates the subject of comparisons on the payload, unless that has been done. */
void wsn_trial_evaluate(wsn_trial *trial, const wsn_xpath *subject);

/* The set of its strings; NULL if it has not been evaluated, or could not be. */
GHashTable *wsn_trial_strings(const wsn_trial *trial, const wsn_xpath *subject);

/* Judges the message by one filter of the subscription `key`. `why` is set if WSN_UNDECIDED, which
 * means nothing once the trial has given up. */
wsn_interest wsn_trial_judge(wsn_trial *trial, const wsn_term *term, wsn_key key, wsn_error *why);
