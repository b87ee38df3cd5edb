#include "soap/call.h"

#include <inttypes.h>
#include <string.h>

#include "soap/call_exchange.h"
#include "soap/envelope.h"
#include "soap/names.h"
#include "soap/value.h"

#define ACTION(port, operation) WSN_NS_WSNT_WSDL "/" port "/" operation "Request"
#define XMLNS_WSNT " xmlns:wsnt=\"" WSN_NS_WSNT "\""
#define XMLNS_WSND " xmlns:wsnd=\"" WSN_NS_WSND "\""
#define NS_PROPERTIES "http://docs.oasis-open.org/wsrf/rp-2"

char *wsn_call_duration(int64_t duration_ms)
{
    return duration_ms > 0 ? g_strdup_printf("PT%" PRId64 "S", (duration_ms + 999) / 1000) : NULL;
}

/* The standard requires a Dialect. */
static void append_expression(GString *out, const wsn_expression *expression, const char *name,
                              const char *usual_dialect)
{
    wsn_expression complete = *expression;
    if (!complete.dialect)
        complete.dialect = (char *)usual_dialect;
    wsn_expression_append_element(out, &complete, WSN_NS_WSNT, name);
}

static void append_filter(GString *out, const wsn_filter *filter)
{
    switch (filter->kind) {
    case WSN_FILTER_TOPIC:
        append_expression(out, filter->expression, "TopicExpression", WSN_DIALECT_FULL);
        break;
    case WSN_FILTER_CONTENT:
        append_expression(out, filter->expression, "MessageContent", WSN_DIALECT_XPATH);
        break;
    case WSN_FILTER_PROPERTIES:
        append_expression(out, filter->expression, "ProducerProperties", WSN_DIALECT_XPATH);
        break;
    case WSN_FILTER_PRODUCER:
        g_string_append(out, "<wsnd:Producer" XMLNS_WSND ">");
        wsn_xml_append_text(out, filter->expression->text);
        g_string_append(out, "</wsnd:Producer>");
        break;
    }
}

void wsn_call_append_filters(GString *out, const GArray *filters)
{
    for (guint i = 0; filters && i < filters->len; i++)
        append_filter(out, &g_array_index(filters, wsn_filter, i));
}

void wsn_call_subscribe(wsn_call call, const wsn_subscribe_request *request)
{
    g_autoptr(GString) consumer = g_string_new(NULL);
    g_autoptr(GString) filter = g_string_new(NULL);
    g_autofree char *lease = wsn_call_duration(request->lease_ms);
    const char *policy = request->raw ? "<wsnt:UseRaw" XMLNS_WSNT "/>" : NULL;

    wsn_value_append_reference(consumer, &request->consumer);
    wsn_call_append_filters(filter, request->filters);

    const wsn_question question = {
        .action = ACTION("NotificationProducer", "Subscribe"),
        .outgoing = { WSN_BODY(wsnt__Subscribe, .ConsumerReference.content = consumer->str,
                               .Filter.content = filter->len ? filter->str : NULL,
                               .InitialTerminationTime.content = lease,
                               .SubscriptionPolicy.content = policy) },
        .needs_body = true,
        .read = wsn_read_subscription,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_renew(wsn_call call, int64_t lease_ms)
{
    g_autofree char *lease = wsn_call_duration(lease_ms);
    const wsn_question question = {
        .action = ACTION("SubscriptionManager", "Renew"),
        .outgoing = { WSN_BODY(wsnt__Renew,
                               .TerminationTime = { .content = lease, .is_nil = !lease }) },
        .read = wsn_read_lease,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_unsubscribe(wsn_call call)
{
    const char *parameters = call.to->parameters;
    wsn_question question = {
        .action = ACTION("SubscriptionManager", "Unsubscribe"),
        .outgoing = { WSN_BODY(wsnt__Unsubscribe, ) },
    };

    /* Petals looks for its SubscriptionId in the body. */
    g_autofree char *for_petals = parameters && strstr(parameters, WSN_NS_PETALS)
                                      ? g_strconcat("<wsnt:Unsubscribe" XMLNS_WSNT ">", parameters,
                                                    "</wsnt:Unsubscribe>", NULL)
                                      : NULL;
    const wsn_outgoing literal = { WSN_LITERAL_BODY(for_petals) };
    if (for_petals)
        question.outgoing = literal;
    wsn_call_ask(call, &question);
}

void wsn_call_set_paused(wsn_call call, bool paused)
{
    const wsn_question pause = {
        .action = ACTION("SubscriptionManager", "PauseSubscription"),
        .outgoing = { WSN_BODY(wsnt__PauseSubscription, ) },
    };
    const wsn_question resume = {
        .action = ACTION("SubscriptionManager", "ResumeSubscription"),
        .outgoing = { WSN_BODY(wsnt__ResumeSubscription, ) },
    };
    wsn_call_ask(call, paused ? &pause : &resume);
}

static void append_notification(GString *out, const wsn_notification *notification)
{
    g_string_append(out, "<wsnt:NotificationMessage" XMLNS_WSNT ">");
    if (notification->topic)
        append_expression(out, notification->topic, "Topic", WSN_DIALECT_CONCRETE);
    if (notification->producer)
        g_string_append_printf(out, "<wsnt:ProducerReference>%s</wsnt:ProducerReference>",
                               notification->producer);
    g_string_append(out, "<wsnt:Message>");
    g_string_append_len(out, notification->payload, (gssize)notification->payload_bytes);
    g_string_append(out, "</wsnt:Message></wsnt:NotificationMessage>");
}

void wsn_call_notify(wsn_call call, const wsn_notification *notifications, size_t count)
{
    g_autoptr(GString) messages = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        append_notification(messages, &notifications[i]);

    const wsn_question question = {
        .action = WSN_ACTION_NOTIFY,
        .outgoing = { WSN_BODY(wsnt__Notify, .__any = messages->str) },
        .read = wsn_read_ids,
        .is_final = true,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_get_current(wsn_call call, const wsn_expression *topic)
{
    g_autoptr(GString) element = g_string_new(NULL);
    append_expression(element, topic, "Topic", WSN_DIALECT_CONCRETE);

    const wsn_question question = {
        .action = ACTION("NotificationProducer", "GetCurrentMessage"),
        .outgoing = { WSN_BODY(wsnt__GetCurrentMessage, .Topic.element = element->str) },
        .needs_body = true,
        .read = wsn_read_current,
        .may_be_large = true,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_create_pull_point(wsn_call call)
{
    const wsn_question question = {
        .action = ACTION("PullPoint", "CreatePullPoint"),
        .outgoing = { WSN_BODY(wsnt__CreatePullPoint, ) },
        .needs_body = true,
        .read = wsn_read_pull_point,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_get_messages(wsn_call call, const wsn_pull *pull)
{
    g_autofree char *maximum = g_strdup_printf("%zu", MIN(pull->max_count, (size_t)G_MAXINT32));
    g_autofree char *wait = wsn_call_duration(pull->wait_ms);
    g_autoptr(GString) extensions = g_string_new(NULL);

    if (wait)
        g_string_append_printf(extensions, "<wsnd:Wait" XMLNS_WSND ">%s</wsnd:Wait>", wait);
    if (pull->acknowledges)
        g_string_append_printf(extensions,
                               "<wsnd:Acknowledge" XMLNS_WSND ">%" PRId64 "</wsnd:Acknowledge>",
                               pull->acknowledged);

    const wsn_question question = {
        .action = ACTION("PullPoint", "GetMessages"),
        .outgoing = { WSN_BODY(wsnt__GetMessages, .MaximumNumber.content = maximum,
                               .__any = extensions->len ? extensions->str : NULL) },
        .needs_body = true,
        .read = wsn_read_messages,
        .may_be_large = true,
        .wait_ms = pull->wait_ms,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_destroy_pull_point(wsn_call call)
{
    const wsn_question question = {
        .action = ACTION("PullPoint", "DestroyPullPoint"),
        .outgoing = { WSN_BODY(wsnt__DestroyPullPoint, ) },
    };
    wsn_call_ask(call, &question);
}

void wsn_call_get_property(wsn_call call, const char *uri, const char *name)
{
    g_autofree char *element =
        g_markup_printf_escaped("<rp:GetResourceProperty xmlns:rp=\"" NS_PROPERTIES
                                "\" xmlns:p=\"%s\">p:%s</rp:GetResourceProperty>",
                                uri, name);
    const wsn_question question = {
        .action = WSN_NS_PROPERTIES_WSDL "/GetResourceProperty/GetResourcePropertyRequest",
        .outgoing = { WSN_LITERAL_BODY(element) },
        .needs_body = true,
        .may_be_large = true,
    };
    wsn_call_ask(call, &question);
}
