/* selector.h: which messages a subscription wants: a wsnt:Filter, parsed.
 * Immutable, and safe to share between threads. */
#pragma once

#include "topic/pattern.h"

typedef enum {
    WSN_FILTER_TOPIC,
    WSN_FILTER_CONTENT,    /* XPath on the payload */
    WSN_FILTER_PROPERTIES, /* XPath on the broker's resource properties */
    WSN_FILTER_PRODUCER,   /* the text is the Address of the message's ProducerReference */
} wsn_filter_kind;

typedef struct {
    wsn_filter_kind kind;
    wsn_expression *expression;
} wsn_filter;

/* An empty GArray of wsn_filter, which frees their expressions. */
GArray *wsn_filters_new(void);
void wsn_filters_adopt(GArray *filters, wsn_filter_kind kind, wsn_expression *expression);

typedef struct wsn_selector wsn_selector;

/* More fail as WSN_TOO_LARGE. */
enum {
    WSN_MAX_FILTERS = 64
};

/* All of `filters`, which may be NULL or empty, must hold. `set` is as for wsn_pattern_parse().
 * Fails as that does, or as WSN_INVALID_CONTENT_EXPRESSION or WSN_INVALID_PROPERTIES_EXPRESSION. */
wsn_status wsn_selector_parse(const GArray *filters, const wsn_topic_set *set, wsn_selector **out,
                              wsn_error *err);
wsn_selector *wsn_selector_ref(const wsn_selector *selector);
void wsn_selector_unref(wsn_selector *selector); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_selector, wsn_selector_unref)

/* The filters to store and show. Parsed with a NULL set, they give the same selector. */
GArray *wsn_selector_to_filters(const wsn_selector *selector);

/* Whether two selectors have the same filters, whatever their prefixes. */
bool wsn_selector_equal(const wsn_selector *a, const wsn_selector *b);

size_t wsn_selector_pattern_count(const wsn_selector *selector);
const wsn_pattern *wsn_selector_pattern(const wsn_selector *selector, size_t index);

/* The dialect URI of its first topic filter, else Concrete's (BN-33). */
const char *wsn_selector_dialect(const wsn_selector *selector);
