/* The three operations that change resource properties, of which only TopicSet can change. */
#include "engine/topics.h"
#include "soap/properties.h"

static wsn_status check_modifiable(wsn_request *request, const wsn_property *property,
                                   wsn_error *err)
{
    g_autoptr(wsn_resource) resource = NULL;
    if (request->target.place == WSN_AT_RESOURCE)
        WSN_TRY(wsn_request_find_any(request, &resource, err));
    if (g_str_equal(property->name, "TopicSet"))
        return WSN_OK;
    return wsn_fail(err, WSN_NOT_MODIFIABLE,
                    "%s is read-only: only the broker's TopicSet can be changed", property->name);
}

static wsn_status edit_with(wsn_request *request, struct wsn_open values, const char *name,
                            wsn_topics_edit edit, wsn_error *err)
{
    WSN_TRY(wsn_request_require(request, values, name, err));
    const xmlNode *value = wsn_value_first(values.node);
    const wsn_property *property = NULL;
    if (value) {
        WSN_TRY(wsn_properties_find_element(request, value, &property, err));
        WSN_TRY(check_modifiable(request, property, err));
    }
    if (!value || wsn_value_next(value))
        return wsn_fail(err, WSN_BAD_REQUEST, "%s must hold exactly one wstop:TopicSet", name);

    g_autoptr(GString) document = g_string_new(NULL);
    wsn_xml_append_element(document, value);
    wsn_realm_edit_topics(request->mount->realm, &request->caller, edit, document->str,
                          wsn_request_done(request));
    return WSN_OK;
}

static wsn_status start_insert(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsrp__InsertResourceProperties *insert = input;
    return edit_with(request, insert->Insert, "Insert", WSN_TOPICS_INSERT, err);
}

static wsn_status start_update(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsrp__UpdateResourceProperties *update = input;
    return edit_with(request, update->Update, "Update", WSN_TOPICS_REPLACE, err);
}

static wsn_status start_delete(wsn_request *request, const void *input, wsn_error *err)
{
    const struct wsn_open delete = ((const struct _wsrp__DeleteResourceProperties *)input)->Delete;
    WSN_TRY(wsn_request_require(request, delete, "Delete", err));
    g_autofree char *qname = wsn_xml_attribute(delete.node, NULL, "ResourceProperty");
    const wsn_property *property = NULL;
    WSN_TRY(wsn_properties_find(request, delete.node, qname ? qname : "", &property, err));
    WSN_TRY(check_modifiable(request, property, err));
    wsn_realm_edit_topics(request->mount->realm, &request->caller, WSN_TOPICS_CLEAR, NULL,
                          wsn_request_done(request));
    return WSN_OK;
}

static const wsn_fault_rule change_faults[] = {
    { WSN_NOT_MODIFIABLE, "wsrp:UnableToModifyResourcePropertyFault" },
    { WSN_BAD_REQUEST, "wsrp:InvalidModificationFault" },
    { WSN_INVALID_TOPIC_EXPRESSION, "wsrp:InvalidModificationFault" },
    { WSN_TOPIC_NOT_SUPPORTED, "wsrp:InvalidModificationFault" },
    { 0 },
};

#define CHANGE(name, start_change)                                                                 \
    static const wsn_operation name = {                                                            \
        .action = WSN_PROPERTIES_ACTION(#name),                                                    \
        .faults = { .rules = change_faults,                                                        \
                    .refusal = "wsrp:" #name "RequestFailedFault",                                 \
                    .outage = WSN_FAULT_UNAVAILABLE },                                             \
        .is_heavy = true,                                                                          \
        .start = start_change,                                                                     \
        .empty_reply = SOAP_TYPE__wsrp__##name##Response,                                          \
    };                                                                                             \
    WSN_HANDLER(name, wsrp__##name, name)

CHANGE(InsertResourceProperties, start_insert)
CHANGE(UpdateResourceProperties, start_update)
CHANGE(DeleteResourceProperties, start_delete)
