#include "soap/fault.h"

#include "soap/codec.h"
#include "soap/names.h"

typedef struct {
    wsn_reason reason;
    int status; /* 0: as SOAP's HTTP binding says */
    const char *element;
} common_fault;

/* A reason that is not here gets the element of its operation, and 503 if it is worth retrying. */
static const common_fault common_faults[] = {
    { WSN_TOO_LARGE, 413, NULL },
    { WSN_UNAUTHENTICATED, 401, "wsbf:BaseFault" },
    { WSN_FORBIDDEN, 403, NULL },
    { WSN_RESOURCE_UNKNOWN, 0, "wsr:ResourceUnknownFault" },
    { WSN_INVALID_FILTER, 0, "wsnt:InvalidFilterFault" },
    { WSN_DIALECT_UNKNOWN, 0, "wsnt:TopicExpressionDialectUnknownFault" },
    { WSN_INVALID_TOPIC_EXPRESSION, 0, "wsnt:InvalidTopicExpressionFault" },
    { WSN_TOPIC_NOT_SUPPORTED, 0, "wsnt:TopicNotSupportedFault" },
    { WSN_MULTIPLE_TOPICS, 0, "wsnt:MultipleTopicsSpecifiedFault" },
    { WSN_NO_CURRENT_MESSAGE, 0, "wsnt:NoCurrentMessageOnTopicFault" },
    { WSN_INVALID_CONTENT_EXPRESSION, 0, "wsnt:InvalidMessageContentExpressionFault" },
    { WSN_INVALID_PROPERTIES_EXPRESSION, 0, "wsnt:InvalidProducerPropertiesExpressionFault" },
    { WSN_UNACCEPTABLE_LEASE, 0, "wsnt:UnacceptableInitialTerminationTimeFault" },
    { WSN_UNKNOWN_PROPERTY, 0, "wsrp:InvalidResourcePropertyQNameFault" },
    { WSN_UNRECOGNIZED_POLICY, 0, "wsnt:UnrecognizedPolicyRequestFault" },
    { WSN_UNSUPPORTED_POLICY, 0, "wsnt:UnsupportedPolicyRequestFault" },
};

static const common_fault *find_common(wsn_reason reason)
{
    static const common_fault none = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(common_faults); i++) {
        if (common_faults[i].reason == reason)
            return &common_faults[i];
    }
    return &none;
}

static bool is_outage(const wsn_error *err)
{
    return wsn_error_status(err) == WSN_UNAVAILABLE;
}

static const char *element_of(const wsn_fault *fault)
{
    const wsn_fault_style *style = fault->style;
    for (const wsn_fault_rule *rule = style->rules; rule && rule->element; rule++) {
        if (rule->reason == fault->err->reason)
            return rule->element;
    }
    const char *common = find_common(fault->err->reason)->element;
    if (common)
        return common;
    if (style->outage && is_outage(fault->err))
        return style->outage;
    return style->refusal ? style->refusal : "wsbf:BaseFault";
}

int wsn_fault_plain_status(const wsn_error *err)
{
    int status = find_common(err->reason)->status;
    return status ? status : is_outage(err) ? 503 : 400;
}

int wsn_fault_status(const wsn_fault *fault, wsn_soap_version version)
{
    int status = wsn_fault_plain_status(fault->err);
    return status == 400 && (version == WSN_SOAP_11 || fault->code || fault->is_onvif) ? 500
                                                                                       : status;
}

const char *wsn_fault_action(const wsn_fault *fault)
{
    if (fault->code || fault->is_onvif)
        return WSN_NS_WSA "/soap/fault";
    if (fault->style->action)
        return fault->style->action;
    return g_str_has_prefix(element_of(fault), "wsr") ? "http://docs.oasis-open.org/wsrf/fault"
                                                      : "http://docs.oasis-open.org/wsn/fault";
}

/* What the schema demands of `element` beyond BaseFault. The caller frees. */
static char *required_children(const char *element, int64_t now_ms)
{
    if (g_str_has_prefix(element, "wsnt:Unacceptable")) {
        return g_strdup_printf("<wsnt:MinimumTime>%s</wsnt:MinimumTime>",
                               wsn_time_format(now_ms + 1000).text);
    }
    if (g_str_equal(element, "wsnt:InvalidFilterFault"))
        return g_strdup("<wsnt:UnknownFilter>wsnt:Filter</wsnt:UnknownFilter>");
    if (g_str_has_prefix(element, "wsrp:") &&
        (strstr(element, "Modif") || g_str_has_suffix(element, "RequestFailedFault")))
        return g_strdup("<wsrp:ResourcePropertyChangeFailure Restored=\"true\"/>");
    return NULL;
}

static void append_detail(GString *out, const wsn_fault *fault)
{
    const char *element = element_of(fault);
    int64_t now_ms = wsn_wall_ms();
    wsn_time_text now = wsn_time_format(now_ms);
    g_autofree char *code = g_strdup_printf("%d", (int)fault->err->reason);
    g_autofree char *required = required_children(element, now_ms);

    const struct wsbf__BaseFaultType detail = {
        .Timestamp.content = now.text,
        .ErrorCode = &(struct wsbf__ErrorCodeType){ .__item = code, .dialect = WSN_NS_WSND },
        .Description = (char *)fault->err->text,
        .__any = fault->children ? (char *)fault->children : required,
    };
    wsn_codec_write_fault_detail(out, element, &detail);
}

static char *code_of(const wsn_fault *fault, wsn_soap_version version)
{
    if (fault->code)
        return (char *)fault->code;
    bool is_ours =
        is_outage(fault->err) || (fault->is_onvif && wsn_fault_plain_status(fault->err) == 400);
    if (version == WSN_SOAP_12)
        return is_ours ? "SOAP-ENV:Receiver" : "SOAP-ENV:Sender";
    return is_ours ? "SOAP-ENV:Server" : "SOAP-ENV:Client";
}

void wsn_fault_write(GString *out, const wsn_fault *fault, wsn_soap_version version,
                     const char *header)
{
    /* SOAP keeps the detail for faults about the Body. */
    g_autoptr(GString) element = g_string_new(fault->detail);
    if (!fault->code && !fault->detail)
        append_detail(element, fault);
    struct SOAP_ENV__Detail detail = { .__any = element->str };

    char *text = (char *)fault->err->text;
    const struct SOAP_ENV__Fault soap11 = {
        .faultcode = code_of(fault, version),
        .faultstring = text,
        .detail = fault->code ? NULL : &detail,
    };
    const struct SOAP_ENV__Fault soap12 = {
        .SOAP_ENV__Code = &(struct SOAP_ENV__Code){ .SOAP_ENV__Value = soap11.faultcode },
        .SOAP_ENV__Reason = &(struct SOAP_ENV__Reason){ .SOAP_ENV__Text = text },
        .SOAP_ENV__Detail = soap11.detail,
    };
    wsn_codec_write(out, &(wsn_outgoing){ .version = version,
                                          .header = header,
                                          .type = SOAP_TYPE_SOAP_ENV__Fault,
                                          .value = version == WSN_SOAP_12 ? &soap12 : &soap11 });
}

void wsn_fault_append_qname(GString *out, const char *uri, const char *name, const xmlNode *subject)
{
    g_string_append_printf(out, "<f:%s xmlns:f=\"%s\"", name, uri);
    if (subject->ns) {
        g_string_append(out, " xmlns:q=\"");
        wsn_xml_append_text(out, (const char *)subject->ns->href);
        g_string_append_c(out, '"');
    }
    g_string_append_printf(out, ">%s%s</f:%s>", subject->ns ? "q:" : "", subject->name, name);
}

static wsn_reason stated_reason(const xmlNode *element)
{
    const xmlNode *code = wsn_xml_child(element, NULL, "ErrorCode");
    if (!code)
        return 0;
    g_autofree char *dialect = wsn_xml_attribute(code, "", "dialect");
    g_autofree char *text = wsn_xml_text(code);
    guint64 number = 0;
    if (g_strcmp0(dialect, WSN_NS_WSND) != 0 ||
        !g_ascii_string_to_unsigned(text, 10, 1, 127, &number, NULL))
        return 0;
    return (wsn_reason)number;
}

wsn_reason wsn_fault_reason(const xmlNode *element)
{
    wsn_reason stated = stated_reason(element);
    if (stated || wsn_xml_is(element, NULL, "BaseFault"))
        return stated;
    if (wsn_xml_is(element, NULL, "UnacceptableTerminationTimeFault"))
        return WSN_UNACCEPTABLE_LEASE;

    for (size_t i = 0; i < G_N_ELEMENTS(common_faults); i++) {
        const char *name = common_faults[i].element;
        if (name && wsn_xml_is(element, NULL, strchr(name, ':') + 1))
            return common_faults[i].reason;
    }
    return 0;
}
