/* call_fault.h: what a peer's HTTP answer says went wrong, in either version of SOAP. */
#pragma once

#include "base/xml.h"
#include "http/client.h"

typedef enum {
    WSN_BLAME_NOBODY,   /* success */
    WSN_BLAME_MESSAGE,  /* a Sender fault, or HTTP 400, 413 or 422 */
    WSN_BLAME_SECURITY, /* our credentials or rights */
    WSN_BLAME_PEER,     /* all else */
} wsn_blame;

/* Whom a response that has no `err` blames. `fault` is the Fault in its Body, or NULL. */
wsn_blame wsn_response_blame(const wsn_http_response *response, const xmlNode *fault);

/* Its status and the peer's words, on one short line. The caller frees. */
char *wsn_response_describe(const wsn_http_response *response, const xmlNode *fault);

/* The Fault in a document, which may be NULL; or NULL. */
const xmlNode *wsn_response_fault(const xmlDoc *doc);

/* The typed fault in the detail of `fault`, or NULL. */
const xmlNode *wsn_response_fault_detail(const xmlNode *fault);

/* Its body, by the charset of its Content-Type. Fails as wsn_xml_parse() does. */
wsn_status wsn_response_parse(const wsn_http_response *response, xmlDoc **out, wsn_error *err);
