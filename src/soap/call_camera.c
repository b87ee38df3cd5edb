#include "soap/call_camera.h"

#include <inttypes.h>

#include "http/address.h"
#include "soap/call_exchange.h"
#include "soap/call_fault.h"
#include "soap/envelope_trail.h"
#include "soap/value.h"

#define TDS "http://www.onvif.org/ver10/device/wsdl"
#define TEV "http://www.onvif.org/ver10/events/wsdl"

char *wsn_camera_device_service(const char *address)
{
    return wsn_address_with_usual_path(address, "/onvif/device_service");
}

static const xmlNode *child(const xmlNode *parent, const char *name)
{
    return wsn_xml_child(parent, NULL, name);
}

/* -1 if there is none, or it is no count. */
static int number(const xmlNode *parent, const char *name)
{
    const xmlNode *element = child(parent, name);
    int64_t value;
    if (!element || wsn_value_count(element, &value, NULL) != WSN_OK)
        return -1;
    return (int)MIN(value, G_MAXINT);
}

static wsn_status read_clock(wsn_reading *reading, wsn_error *err)
{
    const xmlNode *utc = child(child(reading->answer.body, "SystemDateAndTime"), "UTCDateTime");
    const xmlNode *date = child(utc, "Date"), *time = child(utc, "Time");
    g_autoptr(GDateTime) now =
        g_date_time_new_utc(number(date, "Year"), number(date, "Month"), number(date, "Day"),
                            number(time, "Hour"), number(time, "Minute"), number(time, "Second"));
    if (!now)
        return wsn_fail(err, WSN_BAD_REQUEST, "it holds no time in UTC");
    reading->peer_now_ms = g_date_time_to_unix(now) * 1000;
    return WSN_OK;
}

const wsn_question wsn_clock_question = {
    .action = TDS "/GetSystemDateAndTime",
    .outgoing = { WSN_LITERAL_BODY("<tds:GetSystemDateAndTime xmlns:tds=\"" TDS "\"/>") },
    .needs_body = true,
    .read = read_clock,
};

static wsn_status read_event_service(wsn_reading *reading, const xmlNode *service, wsn_error *err)
{
    const xmlNode *address = child(service, "XAddr");
    if (!address)
        return wsn_fail(err, WSN_BAD_REQUEST, "the device names no event service");
    g_autofree char *given = wsn_xml_text(address);
    reading->answer.reference.address = wsn_reading_address(reading, given);
    return WSN_OK;
}

static wsn_status read_capabilities(wsn_reading *reading, wsn_error *err)
{
    const xmlNode *capabilities = child(reading->answer.body, "Capabilities");
    return read_event_service(reading, child(capabilities, "Events"), err);
}

static bool is_event_service(const xmlNode *service)
{
    const xmlNode *element = child(service, "Namespace");
    g_autofree char *uri = element ? wsn_xml_text(element) : NULL;
    return g_strcmp0(uri, TEV) == 0;
}

static wsn_status read_services(wsn_reading *reading, wsn_error *err)
{
    const xmlNode *service = wsn_value_first(reading->answer.body);
    while (service && !is_event_service(service))
        service = wsn_value_next(service);
    return read_event_service(reading, service, err);
}

void wsn_call_get_capabilities(wsn_call call)
{
    const wsn_question question = {
        .action = TDS "/GetCapabilities",
        .outgoing = { WSN_LITERAL_BODY("<tds:GetCapabilities xmlns:tds=\"" TDS "\">"
                                       "<tds:Category>All</tds:Category></tds:GetCapabilities>") },
        .needs_body = true,
        .read = read_capabilities,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_get_services(wsn_call call)
{
    const wsn_question question = {
        .action = TDS "/GetServices",
        .outgoing = { WSN_LITERAL_BODY("<tds:GetServices xmlns:tds=\"" TDS "\">"
                                       "<tds:IncludeCapability>false</tds:IncludeCapability>"
                                       "</tds:GetServices>") },
        .needs_body = true,
        .read = read_services,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_create_pull_subscription(wsn_call call, const GArray *filters, int64_t lease_ms)
{
    g_autoptr(GString) body =
        g_string_new("<tev:CreatePullPointSubscription xmlns:tev=\"" TEV "\">");
    g_autofree char *lease = wsn_call_duration(lease_ms);

    if (filters && filters->len > 0) {
        g_string_append(body, "<tev:Filter>");
        wsn_call_append_filters(body, filters);
        g_string_append(body, "</tev:Filter>");
    }
    if (lease)
        g_string_append_printf(body, "<tev:InitialTerminationTime>%s</tev:InitialTerminationTime>",
                               lease);
    g_string_append(body, "</tev:CreatePullPointSubscription>");

    const wsn_question question = {
        .action = TEV "/EventPortType/CreatePullPointSubscriptionRequest",
        .outgoing = { WSN_LITERAL_BODY(body->str) },
        .needs_body = true,
        .read = wsn_read_subscription,
    };
    wsn_call_ask(call, &question);
}

void wsn_call_pull_messages(wsn_call call, wsn_camera_pull pull)
{
    g_autofree char *timeout = wsn_call_duration(pull.wait_ms);
    g_autofree char *body =
        g_strdup_printf("<tev:PullMessages xmlns:tev=\"" TEV "\"><tev:Timeout>%s</tev:Timeout>"
                        "<tev:MessageLimit>%" PRId64 "</tev:MessageLimit></tev:PullMessages>",
                        timeout, pull.max_count);
    const wsn_question question = {
        .action = TEV "/PullPointSubscription/PullMessagesRequest",
        .outgoing = { WSN_LITERAL_BODY(body) },
        .needs_body = true,
        .read = wsn_read_lease,
        .may_be_large = true,
        .wait_ms = pull.wait_ms,
        .salvages = true,
    };
    wsn_call_ask(call, &question);
}

static bool lower(int64_t *value, int64_t limit)
{
    if (limit <= 0 || limit >= *value)
        return false;
    *value = limit;
    return true;
}

bool wsn_camera_pull_lower(wsn_camera_pull *pull, const xmlNode *fault)
{
    const xmlNode *limits = wsn_response_fault_detail(fault);
    const xmlNode *timeout = child(limits, "MaxTimeout");
    g_autofree char *duration = timeout ? wsn_xml_text(timeout) : NULL;
    int64_t wait_ms = 0;

    if (duration)
        wsn_time_add_duration(0, duration, &wait_ms, NULL);
    bool waits_less = lower(&pull->wait_ms, wait_ms - wait_ms % 1000);
    return lower(&pull->max_count, number(limits, "MaxMessageLimit")) || waits_less;
}

static void clear_notification(void *data)
{
    wsn_notification *notification = data;
    wsn_expression_free((wsn_expression *)notification->topic);
    g_free((char *)notification->payload);
    g_free((char *)notification->hops);
}

static bool add_message(GArray *messages, const xmlNode *holder, const wsn_trail *trail)
{
    const xmlNode *topic = child(holder, "Topic");
    const xmlNode *payload = wsn_value_first(child(holder, "Message"));
    if (!payload)
        return false;

    GString *text = g_string_new(NULL);
    wsn_xml_append_element(text, payload);
    wsn_notification message = {
        .topic = topic ? wsn_expression_from_element(topic) : NULL,
        .payload_bytes = text->len,
        .origin = trail->origin,
        .hops = g_strdup(trail->hops),
    };
    message.payload = g_string_free(text, FALSE);
    g_array_append_val(messages, message);
    return true;
}

GArray *wsn_camera_messages_new(const xmlNode *body, size_t *spoiled_count)
{
    g_autoptr(GPtrArray) holders = wsn_message_holders_new(body);
    g_autoptr(GArray) trails = NULL;
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(wsn_notification));
    g_array_set_clear_func(messages, clear_notification);

    /* Another wsnd may be playing the camera. */
    wsn_trail_read(child(xmlDocGetRootElement(body->doc), "Header"), holders->len, &trails, NULL);
    for (guint i = 0; i < holders->len; i++) {
        if (!add_message(messages, holders->pdata[i],
                         trails ? &g_array_index(trails, wsn_trail, i) : &(wsn_trail){ 0 }))
            ++*spoiled_count;
    }
    return messages;
}
