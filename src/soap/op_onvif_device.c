/* The operations of ONVIF's device service that lead a client to the event service. */
#include <time.h>

#include "soap/onvif.h"

#define XMLNS " xmlns:tds=\"" WSN_NS_ONVIF_DEVICE "\"" WSN_XMLNS_TT
#define VERSION "<tt:Major>2</tt:Major><tt:Minor>60</tt:Minor>"

#define DEVICE_OPERATION(name, start_it, answer_it)                                                \
    static const wsn_operation name = {                                                            \
        .action = WSN_NS_ONVIF_DEVICE "/" #name "Response",                                        \
        .start = (start_it),                                                                       \
        .answer = (answer_it),                                                                     \
    };                                                                                             \
    WSN_HANDLER(name, tds__##name, name)

static void answer_time(wsn_request *request, void *result G_GNUC_UNUSED)
{
    time_t seconds = request->now_ms / 1000;
    struct tm now;
    gmtime_r(&seconds, &now);
    g_autofree char *text = g_strdup_printf(
        "<tds:SystemDateAndTime" XMLNS "><tt:DateTimeType>Manual</tt:DateTimeType>"
        "<tt:DaylightSavings>false</tt:DaylightSavings>"
        "<tt:TimeZone><tt:TZ>UTC0</tt:TZ></tt:TimeZone><tt:UTCDateTime>"
        "<tt:Time><tt:Hour>%d</tt:Hour><tt:Minute>%d</tt:Minute><tt:Second>%d</tt:Second></tt:Time>"
        "<tt:Date><tt:Year>%d</tt:Year><tt:Month>%d</tt:Month><tt:Day>%d</tt:Day></tt:Date>"
        "</tt:UTCDateTime></tds:SystemDateAndTime>",
        now.tm_hour, now.tm_min, now.tm_sec, now.tm_year + 1900, now.tm_mon + 1, now.tm_mday);
    WSN_REPLY(request, tds__GetSystemDateAndTimeResponse, .__any = text);
}

DEVICE_OPERATION(GetSystemDateAndTime, wsn_onvif_start_nothing, answer_time)

/* At a realm's own path, the broker's address is both services. */
static void append_address(GString *out, const wsn_request *request, const char *prefix,
                           const char *service)
{
    g_autofree char *url =
        g_strconcat(request->exchange->base_url, wsn_request_root(request), "/",
                    request->is_at_device ? service : "NotificationBroker", NULL);
    g_string_append_printf(out, "<%s:XAddr>", prefix);
    wsn_xml_append_text(out, url);
    g_string_append_printf(out, "</%s:XAddr>", prefix);
}

static void append_service(GString *out, const wsn_request *request, const char *uri,
                           const char *service, bool with_capabilities)
{
    g_string_append_printf(out, "<tds:Service" XMLNS "><tds:Namespace>%s</tds:Namespace>", uri);
    append_address(out, request, "tds", service);
    if (with_capabilities) {
        g_string_append(out, "<tds:Capabilities>");
        wsn_onvif_append_capabilities(out, request);
        g_string_append(out, "</tds:Capabilities>");
    }
    g_string_append(out, "<tds:Version>" VERSION "</tds:Version></tds:Service>");
}

static wsn_status start_services(wsn_request *request, const void *input, wsn_error *err)
{
    const xmlNode *include = ((const struct _tds__GetServices *)input)->IncludeCapability.node;
    bool with_capabilities = false;
    if (include)
        WSN_TRY(wsn_value_boolean(include, &with_capabilities, err));
    GString *out = g_string_new(NULL);
    append_service(out, request, WSN_NS_ONVIF_DEVICE, WSN_DEVICE_SERVICE, false);
    append_service(out, request, WSN_NS_ONVIF_EVENTS, WSN_EVENT_SERVICE, with_capabilities);
    wsn_done_succeed(wsn_request_done(request), out);
    return WSN_OK;
}

static void answer_services(wsn_request *request, void *result)
{
    g_autoptr(GString) services = result;
    WSN_REPLY(request, tds__GetServicesResponse, .__any = services->str);
}

DEVICE_OPERATION(GetServices, start_services, answer_services)

static void answer_capabilities(wsn_request *request, void *result G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new("<tds:Capabilities" XMLNS "><tt:Device>");
    append_address(out, request, "tt", WSN_DEVICE_SERVICE);
    g_string_append(out, "</tt:Device><tt:Events>");
    append_address(out, request, "tt", WSN_EVENT_SERVICE);
    g_string_append(out, "<tt:WSSubscriptionPolicySupport>true</tt:WSSubscriptionPolicySupport>"
                         "<tt:WSPullPointSupport>true</tt:WSPullPointSupport>"
                         "<tt:WSPausableSubscriptionManagerInterfaceSupport>true"
                         "</tt:WSPausableSubscriptionManagerInterfaceSupport>"
                         "</tt:Events></tds:Capabilities>");
    WSN_REPLY(request, tds__GetCapabilitiesResponse, .__any = out->str);
}

DEVICE_OPERATION(GetCapabilities, wsn_onvif_start_nothing, answer_capabilities)

static void answer_information(wsn_request *request, void *result G_GNUC_UNUSED)
{
    wsn_id_text id = wsn_id_format(wsn_store_id(wsn_realm_store(request->mount->realm)));
    WSN_REPLY(request, tds__GetDeviceInformationResponse, .Manufacturer = "wsnd", .Model = "wsnd",
              .FirmwareVersion = WSN_VERSION, .SerialNumber = id.text, .HardwareId = "none");
}

DEVICE_OPERATION(GetDeviceInformation, wsn_onvif_start_nothing, answer_information)
