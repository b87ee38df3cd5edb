#include "soap/terms.h"

#include <limits.h>

#include "engine/manage.h"

/* ONVIF's policy ChangedOnly is kept as this filter. */
#define CHANGED_ONLY                                                                               \
    "not(/*/@PropertyOperation = 'Initialized' or /*/@PropertyOperation = 'Deleted')"

enum {
    MAX_LISTED_NAMES = 16,
};

static const struct {
    const char *uri, *name;
    wsn_reason invalid;
} filter_kinds[] = {
    [WSN_FILTER_TOPIC] = { WSN_NS_WSNT, "TopicExpression", WSN_INVALID_TOPIC_EXPRESSION },
    [WSN_FILTER_CONTENT] = { WSN_NS_WSNT, "MessageContent", WSN_INVALID_CONTENT_EXPRESSION },
    [WSN_FILTER_PROPERTIES] = { WSN_NS_WSNT, "ProducerProperties",
                                WSN_INVALID_PROPERTIES_EXPRESSION },
    [WSN_FILTER_PRODUCER] = { WSN_NS_WSND, "Producer", WSN_INVALID_FILTER },
};

/* An element in no namespace can only mean the one that we know by its name. */
static bool is_called(const xmlNode *element, const char *uri, const char *name)
{
    return wsn_xml_is(element, uri, name) || wsn_xml_is(element, "", name);
}

static bool find_kind(const xmlNode *element, wsn_filter_kind *kind)
{
    for (*kind = 0; *kind < G_N_ELEMENTS(filter_kinds); (*kind)++) {
        if (is_called(element, filter_kinds[*kind].uri, filter_kinds[*kind].name))
            return true;
    }
    return false;
}

static bool is_filter(const xmlNode *element)
{
    wsn_filter_kind kind;
    return find_kind(element, &kind);
}

static bool is_policy(const xmlNode *element)
{
    return is_called(element, WSN_NS_WSNT, "UseRaw") || is_called(element, WSN_NS_WSND, "Batch") ||
           is_called(element, WSN_NS_ONVIF_EVENTS, "ChangedOnly");
}

static void list_in_fault(wsn_request *request, const char *name, const xmlNode *subject)
{
    if (!request->fault_children)
        request->fault_children = g_string_new(NULL);
    wsn_fault_append_qname(request->fault_children, WSN_NS_WSNT, name, subject);
}

/* Lists the children that are not `known` in the fault as `name`, and returns the first or NULL. */
static const xmlNode *list_unknown(wsn_request *request, const xmlNode *parent,
                                   bool (*known)(const xmlNode *), const char *name)
{
    const xmlNode *first = NULL;
    size_t count = 0;
    for (const xmlNode *at = wsn_value_first(parent); at; at = wsn_value_next(at)) {
        if (known(at) || count++ >= MAX_LISTED_NAMES)
            continue;
        first = first ? first : at;
        list_in_fault(request, name, at);
    }
    return first;
}

wsn_status wsn_terms_check_count(size_t count, const char *what, wsn_error *err)
{
    if (count <= WSN_MAX_FILTERS)
        return WSN_OK;
    return wsn_fail(err, WSN_LIMIT_REACHED,
                    "the request has %zu %s, and the limit is %d: combine them", count, what,
                    WSN_MAX_FILTERS);
}

static wsn_status check_filter(wsn_request *request, const xmlNode *filter, wsn_error *err)
{
    const xmlNode *unknown = list_unknown(request, filter, is_filter, "UnknownFilter");
    if (unknown) {
        return wsn_fail(err, WSN_INVALID_FILTER,
                        "unknown filter {%.200s}%.100s: use TopicExpression, MessageContent or "
                        "ProducerProperties of " WSN_NS_WSNT,
                        wsn_value_namespace(unknown), unknown->name);
    }
    if (wsn_value_has_text(filter)) {
        return wsn_fail(err, WSN_INVALID_FILTER,
                        "Filter holds bare text: put it in a TopicExpression or a MessageContent");
    }
    return wsn_terms_check_count(xmlChildElementCount((xmlNode *)filter), "filters", err);
}

static wsn_status read_filter(wsn_request *request, const wsn_terms *terms, wsn_resource *draft,
                              wsn_error *err)
{
    const xmlNode *filter = terms->filter;
    if (filter)
        WSN_TRY(check_filter(request, filter, err));

    g_autoptr(GArray) filters = wsn_filters_new();
    for (const xmlNode *at = wsn_value_first(filter); at; at = wsn_value_next(at)) {
        wsn_filter_kind kind;
        wsn_expression *expression = NULL;
        if (!find_kind(at, &kind))
            g_assert_not_reached();
        WSN_TRY(wsn_request_expression(request, at, filter_kinds[kind].invalid, &expression, err));
        wsn_filters_adopt(filters, kind, expression);
    }
    if (wsn_xml_child(terms->policy, NULL, "ChangedOnly"))
        wsn_filters_adopt(filters, WSN_FILTER_CONTENT,
                          wsn_expression_new(WSN_DIALECT_XPATH, CHANGED_ONLY));
    g_clear_pointer(&draft->selector, wsn_selector_unref);
    return wsn_realm_parse_selector(request->mount->realm, filters, &draft->selector, err);
}

static wsn_status read_batch(wsn_request *request, const xmlNode *batch, wsn_resource *draft,
                             wsn_error *err)
{
    int64_t count = 0;
    bool is_count = wsn_value_count(batch, &count, NULL) == WSN_OK && count >= 1;
    if (is_count && (count == 1 || !draft->raw)) {
        draft->batch = (unsigned)MIN(count, INT_MAX);
        return WSN_OK;
    }
    list_in_fault(request, "UnsupportedPolicy", batch);
    return wsn_fail(err, WSN_UNSUPPORTED_POLICY, "%s",
                    is_count ? "a raw delivery holds one message: leave out UseRaw or Batch"
                             : "Batch must be a whole number from 1 up");
}

static wsn_status read_policy(wsn_request *request, const xmlNode *policy, wsn_resource *draft,
                              wsn_error *err)
{
    const xmlNode *unknown = list_unknown(request, policy, is_policy, "UnrecognizedPolicy");
    if (unknown) {
        return wsn_fail(err, WSN_UNRECOGNIZED_POLICY,
                        "unknown policy {%.200s}%.100s: this broker has {" WSN_NS_WSNT
                        "}UseRaw, {" WSN_NS_WSND "}Batch and ONVIF's ChangedOnly",
                        wsn_value_namespace(unknown), unknown->name);
    }
    draft->raw = wsn_xml_child(policy, NULL, "UseRaw") != NULL;
    const xmlNode *batch = wsn_xml_child(policy, NULL, "Batch");
    return batch ? read_batch(request, batch, draft, err) : WSN_OK;
}

wsn_status wsn_terms_read_lease(const wsn_request *request, const xmlNode *element, wsn_lease *out,
                                wsn_error *err)
{
    WSN_TRY(wsn_value_lease(element, request->now_ms, out, err));
    return wsn_lease_check(*out, request->now_ms, err);
}

wsn_status wsn_terms_read(wsn_request *request, const wsn_terms *terms, wsn_resource *draft,
                          wsn_error *err)
{
    WSN_TRY(read_filter(request, terms, draft, err));
    WSN_TRY(read_policy(request, terms->policy, draft, err));
    return wsn_terms_read_lease(request, terms->lease, &draft->lease, err);
}

wsn_status wsn_terms_read_topic(wsn_request *request, const xmlNode *element, wsn_pattern **out,
                                wsn_error *err)
{
    g_autoptr(wsn_expression) expression = NULL;
    WSN_TRY(
        wsn_request_expression(request, element, WSN_INVALID_TOPIC_EXPRESSION, &expression, err));
    return wsn_realm_parse_pattern(request->mount->realm, expression, out, err);
}

wsn_status wsn_terms_read_attributes(const xmlNode *operation, char ***out, wsn_error *err)
{
    g_autoptr(GStrvBuilder) attributes = g_strv_builder_new();
    size_t count = 0;
    for (const xmlNode *at = wsn_value_first(operation); at; at = wsn_value_next(at)) {
        if (!wsn_xml_is(at, WSN_NS_WSND, "Attribute"))
            continue;
        g_autofree char *name = wsn_xml_attribute(at, "", "name");
        g_autofree char *value = wsn_xml_text(at);
        if (!name || !*name)
            return wsn_fail(err, WSN_BAD_REQUEST, "an Attribute has no name: add name=\"...\"");
        count++;
        g_strv_builder_add_many(attributes, name, value, NULL);
    }
    *out = count ? g_strv_builder_end(attributes) : NULL;
    return WSN_OK;
}

static void append_filter(GString *out, const wsn_selector *selector)
{
    g_autoptr(GArray) filters = wsn_selector_to_filters(selector);
    if (filters->len == 0)
        return;
    g_string_append(out, "<wsnt:Filter xmlns:wsnt=\"" WSN_NS_WSNT "\">");
    for (guint i = 0; i < filters->len; i++) {
        wsn_filter *filter = &g_array_index(filters, wsn_filter, i);
        if (!filter->expression->dialect && filter->kind != WSN_FILTER_PRODUCER)
            filter->expression->dialect = g_strdup(WSN_DIALECT_XPATH);
        wsn_expression_append_element(out, filter->expression, filter_kinds[filter->kind].uri,
                                      filter_kinds[filter->kind].name);
    }
    g_string_append(out, "</wsnt:Filter>");
}

void wsn_terms_append(GString *out, const wsn_resource *subscription)
{
    if (subscription->selector)
        append_filter(out, subscription->selector);
    if (!subscription->raw && !subscription->batch)
        return;

    g_string_append(out, "<wsnt:SubscriptionPolicy xmlns:wsnt=\"" WSN_NS_WSNT "\">");
    if (subscription->raw)
        g_string_append(out, "<wsnt:UseRaw/>");
    if (subscription->batch) {
        g_string_append_printf(out, "<wsnd:Batch xmlns:wsnd=\"" WSN_NS_WSND "\">%u</wsnd:Batch>",
                               subscription->batch);
    }
    g_string_append(out, "</wsnt:SubscriptionPolicy>");
}

struct wsn_open wsn_terms_end(wsn_lease lease, wsn_time_text *storage)
{
    if (!lease.ends_ms)
        return (struct wsn_open){ .is_nil = true };
    *storage = wsn_time_format(lease.ends_ms);
    return (struct wsn_open){ .content = storage->text };
}
