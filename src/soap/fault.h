/* fault.h: the one translation between reasons and SOAP faults. */
#pragma once

#include "engine/resource.h"

/* A fault's element, with the prefix that gen/typemap.dat gives it. */
typedef struct {
    wsn_reason reason;
    const char *element;
} wsn_fault_rule;

#define WSN_FAULT_UNAVAILABLE "wsr:ResourceUnavailableFault"

/* Where an operation's faults differ from the common ones. All of it is optional. */
typedef struct {
    const wsn_fault_rule *rules; /* ends with zeros */
    const char *refusal;         /* the element for a reason that has none */
    const char *outage;          /* the same for WSN_UNAVAILABLE, if that differs */
    const char *action;
} wsn_fault_style;

typedef struct {
    const wsn_error *err;
    const wsn_fault_style *style;
    const char *children; /* those of the element's own, such as UnknownFilter; or NULL */
    const char *code;     /* one of SOAP's own, such as SOAP-ENV:MustUnderstand; or NULL */
    const char *detail;   /* the whole element, for one that is no BaseFault; or NULL */
    bool is_onvif;        /* it then always blames the receiver (ON-12) */
} wsn_fault;

/* The HTTP status for a caller that does not speak SOAP, and for one that does. */
int wsn_fault_plain_status(const wsn_error *err);
int wsn_fault_status(const wsn_fault *fault, wsn_soap_version version);

const char *wsn_fault_action(const wsn_fault *fault);

/* Appends the whole envelope. `header` is as in wsn_outgoing. */
void wsn_fault_write(GString *out, const wsn_fault *fault, wsn_soap_version version,
                     const char *header);

/* Appends the element {uri}name whose text is the QName of `subject`, to list it in `children`. */
void wsn_fault_append_qname(GString *out, const char *uri, const char *name,
                            const xmlNode *subject);

/* The reason behind the element in the detail of a peer's fault, or 0 if it tells none. */
wsn_reason wsn_fault_reason(const xmlNode *element);
