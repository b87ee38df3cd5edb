/* expression.h: a topic or XPath expression as someone wrote it, with its prefixes. */
#pragma once

#include "base/xml.h"

typedef struct {
    char *dialect; /* as written, or NULL */
    char *text;
    char **bindings; /* prefix, URI, prefix, URI, ..., NULL; "" is the default namespace */
} wsn_expression;

wsn_expression *wsn_expression_new(const char *dialect, const char *text);

/* From an element's Dialect and trimmed text, with the default namespace and those bindings in
 * scope that the text could use. */
wsn_expression *wsn_expression_from_element(const xmlNode *element);

wsn_expression *wsn_expression_copy(const wsn_expression *expression);
void wsn_expression_free(wsn_expression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_expression, wsn_expression_free)

/* Adds a binding, or replaces that of `prefix`. */
void wsn_expression_bind(wsn_expression *expression, const char *prefix, const char *uri);

/* The URI that `prefix` stands for, or NULL. */
const char *wsn_expression_uri(const wsn_expression *expression, const char *prefix);

/* Appends it as the element {uri}name, which stands alone. */
void wsn_expression_append_element(GString *out, const wsn_expression *expression, const char *uri,
                                   const char *name);
