/* terms.h: the terms of a subscription: its filters, policies and lease. */
#pragma once

#include "soap/request.h"

/* The elements of a request. Each may be NULL. */
typedef struct {
    const xmlNode *filter, *policy, *lease;
} wsn_terms;

/* Sets them in `draft`. */
wsn_status wsn_terms_read(wsn_request *request, const wsn_terms *terms, wsn_resource *draft,
                          wsn_error *err);

/* Fails as WSN_LIMIT_REACHED if one resource cannot have so many filters or topics. The realm would
 * say so too, but only after all of them were read. */
wsn_status wsn_terms_check_count(size_t count, const char *what, wsn_error *err);

/* As wsn_value_lease(), but it must end in the future. */
wsn_status wsn_terms_read_lease(const wsn_request *request, const xmlNode *element, wsn_lease *out,
                                wsn_error *err);

/* A topic of a registration, and the wsnd:Attribute children of an operation, as in wsn_resource.
 */
wsn_status wsn_terms_read_topic(wsn_request *request, const xmlNode *element, wsn_pattern **out,
                                wsn_error *err);
wsn_status wsn_terms_read_attributes(const xmlNode *operation, char ***out, wsn_error *err);

/* Appends the Filter and SubscriptionPolicy that a subscription has, each standing alone. */
void wsn_terms_append(GString *out, const wsn_resource *subscription);

/* The end of a lease for a reply: a dateTime kept in `storage`, or nil. */
struct wsn_open wsn_terms_end(wsn_lease lease, wsn_time_text *storage);
