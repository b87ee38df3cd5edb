/* pattern.h: a topic expression in any dialect. Immutable, and safe to share between threads. */
#pragma once

#include "topic/topic_set.h"

typedef struct wsn_pattern wsn_pattern;

/* The URIs of the dialects, then NULL. */
extern const char *const wsn_pattern_dialects[];

/* As lenient as real clients need; `set` resolves undeclared prefixes. Fails as
 * WSN_DIALECT_UNKNOWN or WSN_INVALID_TOPIC_EXPRESSION. */
wsn_status wsn_pattern_parse(const wsn_expression *expression, const wsn_topic_set *set,
                             wsn_pattern **out, wsn_error *err);
wsn_pattern *wsn_pattern_ref(const wsn_pattern *pattern);
void wsn_pattern_unref(wsn_pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_pattern, wsn_pattern_unref)

/* The form to store and show: a proper dialect URI (the writer's, where the text fits it) and
 * just the bindings used. Parsed with a NULL set, it gives the same pattern. The caller frees. */
wsn_expression *wsn_pattern_to_expression(const wsn_pattern *pattern);

const char *wsn_pattern_dialect(const wsn_pattern *pattern);

/* Equal patterns have the same dialect and paths, whatever their prefixes. */
guint wsn_pattern_hash(const wsn_pattern *pattern);
bool wsn_pattern_equal(const wsn_pattern *a, const wsn_pattern *b);

/* Fails as WSN_TOPIC_NOT_SUPPORTED if it names a topic that `set` rules out (TP-21). */
wsn_status wsn_pattern_admit(const wsn_pattern *pattern, const wsn_topic_set *set, wsn_error *err);

/* The one topic that it names, or NULL if it could select several. */
const wsn_topic *wsn_pattern_topic(const wsn_pattern *pattern);

/* The paths, for index.h only, whose union it selects. None if it needs real XPath. */
size_t wsn_pattern_path_count(const wsn_pattern *pattern);
const wsn_topic *wsn_pattern_path(const wsn_pattern *pattern, size_t index);

/* Fails as WSN_EVALUATION_FAILED if it is XPath and spends `budget`. */
wsn_status wsn_pattern_test(const wsn_pattern *pattern, const wsn_topic_set *set,
                            const wsn_topic *topic, unsigned long budget, bool *matches,
                            wsn_error *err);

/* The same with the usual budget; false if that fails. */
bool wsn_pattern_matches(const wsn_pattern *pattern, const wsn_topic_set *set,
                         const wsn_topic *topic);

/* Whether some topic, present or future, could match both. In doubt, true. */
bool wsn_pattern_overlaps(const wsn_pattern *a, const wsn_pattern *b);
