/* query.h: topic expressions that need a real XPath evaluation (TP-18). Private to src/topic. */
#pragma once

#include "topic/declared.h"

wsn_query_cache *wsn_query_cache_new(void);
void wsn_query_cache_free(wsn_query_cache *cache);

/* As wsn_xpath_parse(), but `set`, which may be NULL, resolves undeclared prefixes. */
wsn_status wsn_query_parse(const wsn_expression *expression, const wsn_topic_set *set,
                           wsn_xpath **out, wsn_error *err);

/* Whether `query` selects `topic` from a TopicSet of the declared topics and that one; or, with a
 * NULL `topic`, any declared topic. Fails as WSN_EVALUATION_FAILED. */
wsn_status wsn_query_selects(const wsn_xpath *query, const wsn_topic_set *set,
                             const wsn_topic *topic, unsigned long budget, bool *selects,
                             wsn_error *err);
