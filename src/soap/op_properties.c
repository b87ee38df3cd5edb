/* The four operations that read resource properties. A topic set can be large, so they run on a
 * worker, and their result is the reply's content as text. */
#include "base/xpath.h"
#include "soap/properties.h"

static wsn_status succeed(wsn_request *request, const GString *content)
{
    request->state = g_strdup(content->str);
    wsn_done_succeed(wsn_request_done(request), NULL);
    return WSN_OK;
}

static wsn_status start_document(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    g_autoptr(xmlDoc) document = NULL;
    WSN_TRY(wsn_properties_read(request, true, &document, err));
    g_autoptr(GString) content = g_string_new(NULL);
    wsn_xml_append_element(content, xmlDocGetRootElement(document));
    return succeed(request, content);
}

static void answer_document(wsn_request *request, void *result)
{
    (void)result;
    WSN_REPLY(request, wsrp__GetResourcePropertyDocumentResponse, .__any = request->state);
}

static const wsn_operation get_document = {
    .action = WSN_PROPERTIES_ACTION("GetResourcePropertyDocument"),
    .faults.outage = WSN_FAULT_UNAVAILABLE,
    .is_heavy = true,
    .start = start_document,
    .answer = answer_document,
};

WSN_HANDLER(GetResourcePropertyDocument, wsrp__GetResourcePropertyDocument, get_document)

/* A request can ask for the same thing many times over. The document's own size is no fault. */
static wsn_status charge_repeat(wsn_request *request, size_t bytes, size_t index, wsn_error *err)
{
    return index == 0 ? WSN_OK : wsn_request_charge(request, bytes, err);
}

static wsn_status append_values(GString *out, const wsn_request *request, const xmlNode *root,
                                const xmlNode *name, wsn_error *err)
{
    g_autofree char *qname = NULL;
    const wsn_property *property = NULL;
    WSN_TRY(wsn_value_text(name, WSN_UNKNOWN_PROPERTY, &qname, err));
    WSN_TRY(wsn_properties_find(request, name, qname, &property, err));
    for (const xmlNode *at = wsn_value_first(root); at; at = wsn_value_next(at)) {
        if (wsn_xml_is(at, property->uri, property->name))
            wsn_xml_append_element(out, at);
    }
    return WSN_OK;
}

static wsn_status get_values(wsn_request *request, const struct wsn_open *names, size_t count,
                             wsn_error *err)
{
    enum {
        MAX_NAMES = 64
    };
    if (count == 0 || count > MAX_NAMES || !names->node) {
        return wsn_fail(err, WSN_UNKNOWN_PROPERTY, "%s must name %s",
                        request->parts.operation->name,
                        count > MAX_NAMES ? "each property just once" : "a property, as text");
    }

    g_autoptr(xmlDoc) document = NULL;
    WSN_TRY(wsn_properties_read(request, false, &document, err));
    g_autoptr(GString) content = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        size_t start = content->len;
        WSN_TRY(
            append_values(content, request, xmlDocGetRootElement(document), names[i].node, err));
        WSN_TRY(charge_repeat(request, content->len - start, i, err));
    }
    return succeed(request, content);
}

static wsn_status start_one(wsn_request *request, const void *input, wsn_error *err)
{
    return get_values(request, input, 1, err);
}

static void answer_one(wsn_request *request, void *result)
{
    (void)result;
    WSN_REPLY(request, wsrp__GetResourcePropertyResponse, .__any = request->state);
}

static const wsn_operation get_one = {
    .action = WSN_PROPERTIES_ACTION("GetResourceProperty"),
    .faults.outage = WSN_FAULT_UNAVAILABLE,
    .is_heavy = true,
    .start = start_one,
    .answer = answer_one,
};

int __wsnd__GetResourceProperty(
    struct soap *soap, struct wsn_open wsrp__GetResourceProperty,
    struct _wsrp__GetResourcePropertyResponse *wsrp__GetResourcePropertyResponse)
{
    (void)wsrp__GetResourcePropertyResponse;
    return wsn_request_start(soap, &get_one, &wsrp__GetResourceProperty);
}

static wsn_status start_several(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsrp__GetMultipleResourceProperties *get = input;
    return get_values(request, get->ResourceProperty, (size_t)get->__sizeResourceProperty, err);
}

static void answer_several(wsn_request *request, void *result)
{
    (void)result;
    WSN_REPLY(request, wsrp__GetMultipleResourcePropertiesResponse, .__any = request->state);
}

static const wsn_operation get_several = {
    .action = WSN_PROPERTIES_ACTION("GetMultipleResourceProperties"),
    .faults.outage = WSN_FAULT_UNAVAILABLE,
    .is_heavy = true,
    .start = start_several,
    .answer = answer_several,
};

WSN_HANDLER(GetMultipleResourceProperties, wsrp__GetMultipleResourceProperties, get_several)

static wsn_status read_query(const xmlNode *element, size_t max_bytes, wsn_xpath **out,
                             wsn_error *err)
{
    g_autoptr(wsn_expression) query = NULL;
    WSN_TRY(wsn_value_expression(element, WSN_BAD_REQUEST, &query, err));
    if (query->dialect && *query->dialect && !strcasestr(query->dialect, "REC-xpath-1999")) {
        return wsn_fail(err, WSN_DIALECT_UNKNOWN,
                        "unknown query dialect \"%.200s\": use " WSN_DIALECT_XPATH, query->dialect);
    }
    if (strlen(query->text) > max_bytes) {
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "the query has more than %zu bytes: shorten it, or raise "
                        "limits.expression_bytes",
                        max_bytes);
    }
    return wsn_xpath_parse(query, WSN_BAD_REQUEST, out, err);
}

static void append_string(GString *out, xmlChar *text)
{
    wsn_xml_append_text(out, (const char *)text);
    xmlFree(text);
}

static wsn_status append_result(GString *out, wsn_request *request, xmlXPathObject *result,
                                wsn_error *err)
{
    if (result->type != XPATH_NODESET) {
        append_string(out, xmlXPathCastToString(result));
        return WSN_OK;
    }
    for (int i = 0; result->nodesetval && i < result->nodesetval->nodeNr; i++) {
        xmlNode *node = result->nodesetval->nodeTab[i];
        size_t start = out->len;
        if (node->type == XML_DOCUMENT_NODE)
            node = xmlDocGetRootElement(node->doc);
        if (node->type == XML_ELEMENT_NODE)
            wsn_xml_append_element(out, node);
        else
            append_string(out, xmlXPathCastNodeToString(node));
        WSN_TRY(charge_repeat(request, out->len - start, (size_t)i, err));
    }
    return WSN_OK;
}

static wsn_status start_query(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsrp__QueryResourceProperties *query = input;
    wsn_realm_settings settings = wsn_realm_get_settings(request->mount->realm);
    g_autoptr(wsn_xpath) xpath = NULL;
    WSN_TRY(wsn_request_require(request, query->QueryExpression, "QueryExpression", err));
    WSN_TRY(read_query(query->QueryExpression.node, settings.max_expression_bytes, &xpath, err));

    g_autoptr(xmlDoc) document = NULL;
    g_autoptr(xmlXPathObject) result = NULL;
    WSN_TRY(wsn_properties_read(request, false, &document, err));
    WSN_TRY(wsn_xpath_evaluate(xpath, xmlDocGetRootElement(document), settings.filter_budget,
                               &result, err));

    g_autoptr(GString) content = g_string_new(NULL);
    WSN_TRY(append_result(content, request, result, err));
    return succeed(request, content);
}

static void answer_query(wsn_request *request, void *result)
{
    (void)result;
    WSN_REPLY(request, wsrp__QueryResourcePropertiesResponse, .__any = request->state);
}

static const wsn_fault_rule query_faults[] = {
    { WSN_DIALECT_UNKNOWN, "wsrp:UnknownQueryExpressionDialectFault" },
    { WSN_BAD_REQUEST, "wsrp:InvalidQueryExpressionFault" },
    { 0 },
};

static const wsn_operation query = {
    .action = WSN_PROPERTIES_ACTION("QueryResourceProperties"),
    .faults = { .rules = query_faults,
                .refusal = "wsrp:QueryEvaluationErrorFault",
                .outage = WSN_FAULT_UNAVAILABLE },
    .is_heavy = true,
    .start = start_query,
    .answer = answer_query,
};

WSN_HANDLER(QueryResourceProperties, wsrp__QueryResourceProperties, query)
