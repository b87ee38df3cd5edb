/* RegisterPublisher and DestroyRegistration. */
#include "engine/manage.h"
#include "soap/terms.h"

static wsn_status read_topics(wsn_request *request, const struct _wsnbr__RegisterPublisher *input,
                              wsn_resource *draft, wsn_error *err)
{
    WSN_TRY(wsn_terms_check_count((size_t)input->__sizeTopic, "topics", err));
    for (int i = 0; i < input->__sizeTopic; i++) {
        wsn_pattern *pattern = NULL;
        WSN_TRY(wsn_terms_read_topic(request, input->Topic[i].node, &pattern, err));
        wsn_resource_adopt_topic(draft, pattern);
    }
    return WSN_OK;
}

static wsn_status read_publisher(const struct _wsnbr__RegisterPublisher *input, wsn_resource *draft,
                                 wsn_error *err)
{
    if (input->Demand.node && wsn_value_has_text(input->Demand.node))
        WSN_TRY(wsn_value_boolean(input->Demand.node, &draft->demand, err));
    if (input->PublisherReference.node && !wsn_value_is_nil(input->PublisherReference.node))
        return wsn_value_peer(input->PublisherReference.node, &draft->peer, err);
    return WSN_OK;
}

static wsn_status start_register(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnbr__RegisterPublisher *registration = input;
    g_autoptr(wsn_resource) draft = wsn_resource_new(WSN_REGISTRATION);
    draft->soap_version = request->manner.version;

    WSN_TRY(read_publisher(registration, draft, err));
    WSN_TRY(read_topics(request, registration, draft, err));
    WSN_TRY(wsn_terms_read_attributes(request->parts.operation, &draft->attributes, err));
    WSN_TRY(wsn_terms_read_lease(request, registration->InitialTerminationTime.node, &draft->lease,
                                 err));
    wsn_realm_create(request->mount->realm, &request->caller, draft, wsn_request_done(request));
    return WSN_OK;
}

static void answer_register(wsn_request *request, void *result)
{
    g_autoptr(wsn_resource) registration = result;
    g_autofree char *manager =
        wsn_request_reference(request, wsn_resource_folder(WSN_REGISTRATION), &registration->id);
    g_autofree char *consumer =
        wsn_request_reference(request, WSN_PUBLISH_FOLDER, &registration->secret);
    WSN_REPLY(request, wsnbr__RegisterPublisherResponse,
              .PublisherRegistrationReference.content = manager,
              .ConsumerReference.content = consumer);
}

/* RegisterPublisher declares no fault for an unknown dialect (BR-8). */
static const wsn_fault_rule register_faults[] = {
    { WSN_DIALECT_UNKNOWN, "wsnt:InvalidTopicExpressionFault" },
    { WSN_REGISTRATION_REJECTED, "wsnbr:PublisherRegistrationRejectedFault" },
    { WSN_FORBIDDEN, "wsnbr:PublisherRegistrationRejectedFault" },
    { WSN_ADDRESS_REFUSED, "wsnbr:PublisherRegistrationRejectedFault" },
    { WSN_LIMIT_REACHED, "wsnbr:PublisherRegistrationRejectedFault" },
    { 0 },
};

static const wsn_operation register_publisher = {
    .action = WSN_NS_BROKERED_WSDL "/RegisterPublisher/RegisterPublisherResponse",
    .faults = { .rules = register_faults, .refusal = "wsnbr:PublisherRegistrationFailedFault" },
    .start = start_register,
    .answer = answer_register,
};

WSN_HANDLER(RegisterPublisher, wsnbr__RegisterPublisher, register_publisher)

static wsn_status start_destroy(wsn_request *request, const void *input, wsn_error *err)
{
    (void)input;
    return wsn_request_end(request, WSN_REGISTRATION, "DestroyRegistration", err);
}

static const wsn_operation destroy_registration = {
    .action = WSN_NS_BROKERED_WSDL "/PublisherRegistrationManager/DestroyRegistrationResponse",
    .faults.refusal = "wsnbr:ResourceNotDestroyedFault",
    .start = start_destroy,
    .empty_reply = SOAP_TYPE__wsnbr__DestroyRegistrationResponse,
};

WSN_HANDLER(DestroyRegistration, wsnbr__DestroyRegistration, destroy_registration)
