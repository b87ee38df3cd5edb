/* xpath.h: XPath 1.0 with its writer's prefixes. Immutable, and safe to share between threads. */
#pragma once

#include <libxml/xpath.h>

#include "base/expression.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathObject, xmlXPathFreeObject)

typedef struct wsn_xpath wsn_xpath;

/* Does not look at the dialect. Bad syntax, a variable, and an unknown function or prefix fail
 * as `reason`. */
wsn_status wsn_xpath_parse(const wsn_expression *expression, wsn_reason reason, wsn_xpath **out,
                           wsn_error *err);
wsn_xpath *wsn_xpath_ref(const wsn_xpath *xpath);
void wsn_xpath_unref(wsn_xpath *xpath); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_xpath, wsn_xpath_unref)

/* The text, and just the bindings that it uses. It has no dialect. */
const wsn_expression *wsn_xpath_expression(const wsn_xpath *xpath);

/* Equal for expressions that differ only in prefixes, quotes and spacing. */
const char *wsn_xpath_key(const wsn_xpath *xpath);

/* A budget is a number of operations: a visit to a node, or reading a few hundred bytes of text.
 * This one suits callers who have no setting. */
enum {
    WSN_XPATH_BUDGET = 1000000
};

/* Evaluates with `node` as the context node. Fails as WSN_EVALUATION_FAILED. */
wsn_status wsn_xpath_evaluate(const wsn_xpath *xpath, const xmlNode *node, unsigned long budget,
                              xmlXPathObject **out, wsn_error *err);

/* The same, converted to a boolean. */
wsn_status wsn_xpath_test(const wsn_xpath *xpath, const xmlNode *node, unsigned long budget,
                          bool *holds, wsn_error *err);
