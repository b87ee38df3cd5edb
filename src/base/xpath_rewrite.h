/* xpath_rewrite.h: checks an XPath expression, and writes the form that libxml2 gets.
 *
 * libxml2 compiles unknown functions and wrong arguments, and complains on standard error when it
 * meets them. What passes here can fail only by spending its budget. */
#pragma once

#include "base/xpath.h"
#include "base/xpath_token.h"

typedef struct {
    /* Metered (see xpath_meter.h), and the same however the writer spaced and quoted it. */
    GString *code;

    GPtrArray *uris;      /* borrowed; the code's prefixes n0, n1, ... stand for these */
    wsn_expression *used; /* the writer's text, and the bindings that it uses */

    bool selects_text; /* or comments, or processing instructions */

    /* If the whole is `A and B and ...`, those parts, each spanning several tokens; else none. */
    size_t part_count;
    wsn_token parts[WSN_XPATH_MAX_PARTS];

    /* Set if the whole is `subject sign constant`, perhaps reversed or within boolean(), and the
     * subject is a node-set or a string. `subject` spans several tokens. */
    bool is_comparison, is_reversed;
    wsn_token subject, sign, constant;
} wsn_rewritten;

/* Clear `out` even if it fails. */
wsn_status wsn_xpath_rewrite(const wsn_expression *expression, wsn_reason reason,
                             wsn_rewritten *out, wsn_error *err);
void wsn_rewritten_clear(wsn_rewritten *rewritten);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_rewritten, wsn_rewritten_clear)
