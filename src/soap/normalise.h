/* normalise.h: the step between libxml2 and the skeleton, and the home of leniency toward the
 * ways in which clients build an envelope. Leniency within a value is in value.h. */
#pragma once

#include "access/authenticator.h"
#include "soap/codec.h"
#include "soap/target.h"

/* What a request says about its reply. It outlives the tree. */
typedef struct {
    wsn_soap_version version;
    const char *addressing; /* the namespace of its addressing headers, or NULL */
    char *action, *message_id;
    wsn_reference reply_to;
    bool is_wrapped; /* in a second element, as Petals' kernel WSDL has it */
    bool is_onvif;   /* the operation is one of ONVIF's */

    const char *fault_code; /* if the envelope itself is at fault: see wsn_fault */
    GString *fault_header;  /* the header blocks that go with that code, or NULL */
} wsn_manner;

void wsn_manner_clear(wsn_manner *manner);

/* The parts of an envelope, in its tree. Only `operation` is always there. */
typedef struct {
    const xmlNode *header;
    const xmlNode *token; /* a UsernameToken */
    const xmlNode *operation;
} wsn_parts;

/* Fills in `manner` as far as it gets, and adds to `target`. */
wsn_status wsn_normalise_envelope(const xmlDoc *document, wsn_parts *parts, wsn_manner *manner,
                                  wsn_target *target, wsn_error *err);

/* Sets the fields of a UsernameToken, until wsn_normalise_clear_token(). `token` may be NULL. */
void wsn_normalise_token(const xmlNode *token, wsn_credentials *credentials);
void wsn_normalise_clear_token(wsn_credentials *credentials);

/* Writes what the skeleton is to read for `operation`. */
void wsn_normalise_outline(const xmlNode *operation, wsn_outline *outline);

/* Once the skeleton has read it: fails as WSN_BAD_REQUEST if a child of the operation found no
 * place. To pass over a misspelt or second Filter would be to match too much. */
wsn_status wsn_normalise_check_read(const wsn_outline *outline, wsn_error *err);
