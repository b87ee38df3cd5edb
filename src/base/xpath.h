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

/* GHashFunc and GEqualFunc, by key. */
guint wsn_xpath_hash(gconstpointer xpath);
gboolean wsn_xpath_equal(gconstpointer a, gconstpointer b);

/* An expression such as `a/b = 'x'` or `5 < @c`. It holds if it does for the text of any node of
 * its subject, so that many comparisons can share one evaluation of that subject. */
typedef struct {
    wsn_xpath *subject; /* gives a node-set or a string */
    bool if_less, if_equal, if_greater;
    char *text; /* NULL if it compares numbers */
    double number;
} wsn_comparison;

/* NULL unless the whole expression is one. */
const wsn_comparison *wsn_xpath_comparison(const wsn_xpath *xpath);

enum {
    WSN_XPATH_MAX_PARTS = 8
};

/* The parts of `A and B`, which may be shared with other expressions; else just itself. */
size_t wsn_xpath_part_count(const wsn_xpath *xpath);
const wsn_xpath *wsn_xpath_part(const wsn_xpath *xpath, size_t index);

/* A budget is a number of operations, each a visit to a node or the reading of 128 bytes.
 * This one suits callers who have no setting. */
enum {
    WSN_XPATH_BUDGET = 1000000
};

/* Evaluates with `node` as the context node. The budget must also cover the text of the result.
 * It numbers the document's elements, so no other thread may be using that.
 * Fails as WSN_EVALUATION_FAILED. */
wsn_status wsn_xpath_evaluate(const wsn_xpath *xpath, const xmlNode *node, unsigned long budget,
                              xmlXPathObject **out, wsn_error *err);

/* The same, converted to a boolean. */
wsn_status wsn_xpath_test(const wsn_xpath *xpath, const xmlNode *node, unsigned long budget,
                          bool *holds, wsn_error *err);
