/* properties.h: the resource properties of whatever a request is addressed to. */
#pragma once

#include "soap/request.h"

typedef struct {
    const char *uri, *name;
} wsn_property;

/* The document, as the caller may see it. The standard's schemas for a subscription and a
 * registration have no place for the two properties of its lifetime, so `schema_only` omits them.
 * Fails as wsn_request_find_any() does. */
wsn_status wsn_properties_read(wsn_request *request, bool schema_only, xmlDoc **out,
                               wsn_error *err);

/* The property that `qname` names, with the prefixes in scope at `scope`; or the one that
 * `element` is a value of. Fails as WSN_UNKNOWN_PROPERTY. */
wsn_status wsn_properties_find(const wsn_request *request, const xmlNode *scope, const char *qname,
                               const wsn_property **out, wsn_error *err);
wsn_status wsn_properties_find_element(const wsn_request *request, const xmlNode *element,
                                       const wsn_property **out, wsn_error *err);

#define WSN_PROPERTIES_ACTION(name) WSN_NS_PROPERTIES_WSDL "/" name "/" name "Response"
