/* value.h: the values inside SOAP messages, read as leniently as real peers need.
 * Errors name the element. */
#pragma once

#include "engine/resource.h"

/* The URI of an element's namespace; "" if it has none. */
const char *wsn_value_namespace(const xmlNode *element);

/* The first child element, and the next sibling element; or NULL. `parent` may be NULL. */
const xmlNode *wsn_value_first(const xmlNode *parent);
const xmlNode *wsn_value_next(const xmlNode *element);

/* Whether text other than white space stands directly in `element`. */
bool wsn_value_has_text(const xmlNode *element);

/* Whether `text`, which may be NULL, is an xsd:boolean that holds. */
bool wsn_value_is_true(const char *text);
bool wsn_value_is_nil(const xmlNode *element);

/* The trimmed text, which the caller frees. Fails as `reason` if it is empty, or SoapUI's `?`. */
wsn_status wsn_value_text(const xmlNode *element, wsn_reason reason, char **out, wsn_error *err);

/* These two fail as WSN_BAD_REQUEST. A number beyond 64 bits reads as the largest there is. */
wsn_status wsn_value_boolean(const xmlNode *element, bool *out, wsn_error *err);
wsn_status wsn_value_count(const xmlNode *element, int64_t *out, wsn_error *err);

/* A duration from `now_ms`, of which a negative one is 0. Fails as WSN_BAD_REQUEST. */
wsn_status wsn_value_wait(const xmlNode *element, int64_t now_ms, int64_t *wait_ms, wsn_error *err);

/* A topic or XPath expression, which is not parsed yet. Fails as wsn_value_text() does. */
wsn_status wsn_value_expression(const xmlNode *element, wsn_reason reason, wsn_expression **out,
                                wsn_error *err);

/* A dateTime, a duration or nil, which may lie in the past. A NULL `element` asks for no end.
 * Fails as WSN_UNACCEPTABLE_LEASE. */
wsn_status wsn_value_lease(const xmlNode *element, int64_t now_ms, wsn_lease *out, wsn_error *err);

/* An endpoint reference in any version of WS-Addressing. Its address is "" if it is empty and NULL
 * if it is missing. Fails as WSN_BAD_REQUEST or WSN_TOO_LARGE. */
wsn_status wsn_value_reference(const xmlNode *element, wsn_reference *out, wsn_error *err);

/* The same, but it must have an address. */
wsn_status wsn_value_peer(const xmlNode *element, wsn_reference *out, wsn_error *err);

/* Appends the children of an endpoint reference, each standing alone. */
void wsn_value_append_reference(GString *out, const wsn_reference *reference);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_reference, wsn_reference_clear)

/* The charset that a Content-Type names, or NULL. Accepts NULL. The caller frees. */
char *wsn_value_charset(const char *content_type);
