/* error.h: the one way to fail. The types are public, so they stand in wsn.h. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "wsn.h"

/* Describes the failure in `err`, which may be NULL, and returns the status that `reason`
 * implies. The text is cut to fit, and always fit for an XML document. */
wsn_status wsn_fail(wsn_error *err, wsn_reason reason, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts a context, such as "topics/a.xml: ", before the text, and returns the status. */
wsn_status wsn_error_prefix(wsn_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

wsn_status wsn_error_status(const wsn_error *err);

/* Returns the status of `call` from the enclosing function, unless it is WSN_OK. */
#define WSN_TRY(call)                                                                              \
    do {                                                                                           \
        wsn_status tried = (call);                                                                 \
        if (tried != WSN_OK)                                                                       \
            return tried;                                                                          \
    } while (0)
