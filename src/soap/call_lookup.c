#include "soap/call_lookup.h"

#include "soap/call_exchange.h"
#include "soap/names.h"

static GString *open_body(const char *name)
{
    GString *body = g_string_new(NULL);
    g_string_printf(body,
                    "<%s xmlns:br=\"" WSN_NS_BROKERED "\" xmlns:wsnd=\"" WSN_NS_WSND "\" "
                    "xmlns:wsa=\"" WSN_NS_WSA "\" xmlns:xsi=\"" WSN_NS_XSI "\">",
                    name);
    return body;
}

static void send_body(wsn_call call, const char *action, const char *name, GString *body)
{
    g_string_append_printf(body, "</%s>", name);
    wsn_call_ask(call, &(wsn_question){ .action = action,
                                        .outgoing = { WSN_LITERAL_BODY(body->str) },
                                        .needs_body = true,
                                        .may_be_large = true });
}

static void append_element(GString *body, const char *name, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(body, "<%s>", name);
    wsn_xml_append_text(body, text);
    g_string_append_printf(body, "</%s>", name);
}

static void append_topics(GString *body, const GPtrArray *topics, const char *uri)
{
    for (guint i = 0; topics && i < topics->len; i++)
        wsn_expression_append_element(body, topics->pdata[i], uri, "Topic");
}

static void append_attributes(GString *body, char **attributes)
{
    for (char **pair = attributes; pair && *pair; pair += 2) {
        g_string_append(body, "<wsnd:Attribute name=\"");
        wsn_xml_append_text(body, pair[0]);
        g_string_append(body, "\">");
        wsn_xml_append_text(body, pair[1]);
        g_string_append(body, "</wsnd:Attribute>");
    }
}

/* The schema has a dateTime here, but a duration does not depend on two clocks agreeing. */
void wsn_call_register(wsn_call call, const wsn_particulars *publisher)
{
    const char *name = "br:RegisterPublisher";
    g_autoptr(GString) body = open_body(name);
    g_autofree char *lease = wsn_call_duration(publisher->lease_ms);
    if (publisher->address) {
        g_string_append(body, "<br:PublisherReference>");
        append_element(body, "wsa:Address", publisher->address);
        g_string_append(body, "</br:PublisherReference>");
    }
    append_topics(body, publisher->topics, WSN_NS_BROKERED);
    append_element(body, "br:InitialTerminationTime", lease);
    append_attributes(body, publisher->attributes);
    send_body(call, WSN_NS_BROKERED_WSDL "/RegisterPublisher/RegisterPublisherRequest", name, body);
}

void wsn_call_renew_registration(wsn_call call, const wsn_particulars *renewal)
{
    const char *name = "wsnd:RenewRegistration";
    g_autoptr(GString) body = open_body(name);
    g_autofree char *lease = wsn_call_duration(renewal->lease_ms);
    append_element(body, "wsnd:Id", renewal->id);
    append_element(body, "wsnd:TerminationTime", lease);
    if (!lease)
        g_string_append(body, "<wsnd:TerminationTime xsi:nil=\"true\"/>");
    send_body(call, WSN_NS_WSND "/Lookup/RenewRegistrationRequest", name, body);
}

void wsn_call_destroy_registration(wsn_call call)
{
    const char *name = "br:DestroyRegistration";
    g_autoptr(GString) body = open_body(name);
    send_body(call, WSN_NS_BROKERED_WSDL "/PublisherRegistrationManager/DestroyRegistrationRequest",
              name, body);
}

void wsn_call_find_registrations(wsn_call call, const wsn_particulars *wanted, const char *after)
{
    const char *name = "wsnd:FindRegistrations";
    g_autoptr(GString) body = open_body(name);
    append_element(body, "wsnd:Id", wanted->id);
    append_topics(body, wanted->topics, WSN_NS_WSND);
    append_attributes(body, wanted->attributes);
    append_element(body, "wsnd:After", after);
    send_body(call, WSN_NS_WSND "/Lookup/FindRegistrationsRequest", name, body);
}
