/* wording.h: from what a host writes to what the engine and the wire take. */
#pragma once

#include "engine/selector.h"

/* A topic or topic expression, in which {URI} may stand for a prefix. `prefixes` (name to URI) may
 * be NULL. */
wsn_expression *wsn_topic_wording(const char *topic, bool subtopics, GHashTable *prefixes);

/* An XPath expression with those prefixes. */
wsn_expression *wsn_xpath_wording(const char *xpath, GHashTable *prefixes);

/* Checks a document and finds its root element as UTF-8 text: within `xml` if it can stand as it
 * is, else in `*copy`, which the caller frees. */
wsn_status wsn_payload_wording(const char **xml, size_t *bytes, unsigned max_depth, char **copy,
                               wsn_error *err);
