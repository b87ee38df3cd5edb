/* FindRegistrations and RenewRegistration, which are our own. */
#include <inttypes.h>

#include "engine/lookup.h"
#include "soap/terms.h"

#define ACTIONS WSN_NS_WSND "/Lookup/"

static wsn_status read_id(const xmlNode *element, wsn_id *id, wsn_error *err)
{
    g_autofree char *text = wsn_xml_text(element);
    if (wsn_id_parse(text, id) && wsn_id_is_set(id))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "Id is \"%.60s\": give the UUID that FindRegistrations returned", text);
}

static wsn_status read_page(const struct _wsnd__FindRegistrations *find, wsn_lookup_query *query,
                            wsn_error *err)
{
    int64_t limit = WSN_LOOKUP_PAGE;
    if (find->After.node)
        WSN_TRY(wsn_value_count(find->After.node, &query->after, err));
    if (find->Limit.node)
        WSN_TRY(wsn_value_count(find->Limit.node, &limit, err));
    if (limit == 0)
        return wsn_fail(err, WSN_BAD_REQUEST, "Limit must be a whole number from 1 up");
    query->limit = (size_t)MIN(limit, WSN_LOOKUP_PAGE);
    return WSN_OK;
}

static wsn_status start_find(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnd__FindRegistrations *find = input;
    wsn_lookup_query query = { 0 };
    g_autoptr(wsn_pattern) topic = NULL;
    g_auto(GStrv) attributes = NULL;
    if (find->Id.node)
        WSN_TRY(read_id(find->Id.node, &query.id, err));
    if (find->Topic.node)
        WSN_TRY(wsn_terms_read_topic(request, find->Topic.node, &topic, err));
    WSN_TRY(wsn_terms_check_count((size_t)find->__sizeAttribute, "attributes", err));
    WSN_TRY(wsn_terms_read_attributes(request->parts.operation, &attributes, err));
    WSN_TRY(read_page(find, &query, err));
    query.topic = topic;
    query.attributes = (const char *const *)attributes;

    wsn_key next = 0;
    g_autoptr(GPtrArray) entries =
        wsn_lookup_find(request->mount->realm, &request->caller, &query, &next);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++)
        wsn_lookup_append(out, entries->pdata[i]);
    if (next)
        g_string_append_printf(out, "<Next xmlns=\"" WSN_NS_WSND "\">%" PRId64 "</Next>", next);
    wsn_done_succeed(wsn_request_done(request), g_string_free(out, FALSE));
    return WSN_OK;
}

static void answer_find(wsn_request *request, void *result)
{
    g_autofree char *children = result;
    WSN_REPLY(request, wsnd__FindRegistrationsResponse, .__any = children);
}

static const wsn_operation find_registrations = {
    .action = ACTIONS "FindRegistrationsResponse",
    .is_heavy = true,
    .start = start_find,
    .answer = answer_find,
};

WSN_HANDLER(FindRegistrations, wsnd__FindRegistrations, find_registrations)

static wsn_status start_renew(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnd__RenewRegistration *renew = input;
    wsn_id id;
    wsn_lease lease;
    WSN_TRY(wsn_request_require(request, renew->Id, "Id", err));
    WSN_TRY(wsn_request_require(request, renew->TerminationTime, "TerminationTime", err));
    WSN_TRY(read_id(renew->Id.node, &id, err));
    WSN_TRY(wsn_terms_read_lease(request, renew->TerminationTime.node, &lease, err));
    wsn_lookup_renew(request->mount->realm, &request->caller, &id, lease,
                     wsn_request_done(request));
    return WSN_OK;
}

static void answer_renew(wsn_request *request, void *result)
{
    g_autofree wsn_lease *lease = result;
    wsn_time_text now = wsn_time_format(request->now_ms), end;
    WSN_REPLY(request, wsnd__RenewRegistrationResponse, .CurrentTime.content = now.text,
              .TerminationTime = wsn_terms_end(*lease, &end));
}

static const wsn_fault_rule renew_faults[] = {
    { WSN_UNACCEPTABLE_LEASE, "wsnt:UnacceptableTerminationTimeFault" },
    { 0 },
};

static const wsn_operation renew_registration = {
    .action = ACTIONS "RenewRegistrationResponse",
    .faults.rules = renew_faults,
    .is_heavy = true,
    .start = start_renew,
    .answer = answer_renew,
};

WSN_HANDLER(RenewRegistration, wsnd__RenewRegistration, renew_registration)
