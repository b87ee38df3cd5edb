/* codec.h: running the generated serializers and skeleton on memory, with this thread's contexts.
 */
#pragma once

#include <soapH.h>

#include "engine/resource.h"

/* An envelope to write. Literal XML in it must stand alone. */
typedef struct {
    wsn_soap_version version;
    const char *header;  /* the blocks of the Header; NULL or empty for no Header */
    const char *wrapper; /* an element of the bw-2 namespace to put around the body, or NULL */
    int type;            /* a SOAP_TYPE_ of an element: see WSN_BODY */
    const void *value;
} wsn_outgoing;

/* For an initialiser: WSN_BODY(wsnt__Renew, .TerminationTime.content = "PT1H"). */
#define WSN_BODY(element, ...)                                                                     \
    .type = SOAP_TYPE__##element, .value = &(const struct _##element)                              \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* Appends the whole envelope, in UTF-8. */
void wsn_codec_write(GString *out, const wsn_outgoing *outgoing);

/* Appends just the element `tag`, such as "wsnt:PauseFailedFault". */
void wsn_codec_write_fault_detail(GString *out, const char *tag,
                                  const struct wsbf__BaseFaultType *detail);

const char *wsn_codec_content_type(wsn_soap_version version);

/* What the skeleton reads in place of a request: its structure, and for each value an index into
 * `nodes` (xmlNode). Reading a value sets its entry to NULL. */
typedef struct {
    GString *text;
    GPtrArray *nodes;
} wsn_outline;

/* This thread's outline, emptied. */
wsn_outline *wsn_codec_outline(void);

/* Runs the skeleton on that outline, with `user` in the context that it passes to the handler.
 * Returns whether a handler ran; handlers return SOAP_STOP. */
bool wsn_codec_dispatch(void *user);
