/* registry.h: a broker's publisher registrations, as each form of libwsn reaches them. */
#pragma once

#include "api/form.h"
#include "soap/call_lookup.h"

/* Any thread but a loop's may call, and all block. An `id` is a well-formed one. */
struct wsn_registry_ops {
    wsn_status (*add)(wsn_form *form, const wsn_particulars *publisher, wsn_registration *out,
                      wsn_error *err);
    wsn_status (*renew)(wsn_form *form, const wsn_particulars *renewal, wsn_error *err);
    wsn_status (*end)(wsn_form *form, const wsn_particulars *which, wsn_error *err);

    /* Appends a page of matches to `entries`, each as the text of a wsnd:Registration. Replaces
     * `*cursor`, which is NULL before the first page and after the last. */
    wsn_status (*find)(wsn_form *form, const wsn_particulars *wanted, char **cursor,
                       GPtrArray *entries, wsn_error *err);

    wsn_status (*parse_topic)(wsn_form *form, const wsn_expression *topic, wsn_pattern **out,
                              wsn_error *err);
};

extern const wsn_registry_ops wsn_embedded_registry, wsn_remote_registry;
