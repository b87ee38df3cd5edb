#include "soap/call_fault.h"

#include <string.h>

#include "base/text.h"
#include "soap/value.h"

enum {
    MAX_QUOTED_BYTES = 400
};

/* Parts of the fault codes that WS-Security, ONVIF and the common stacks use, in lower case. */
static const char *const security_words[] = {
    "security",    "authenticat",    "authoriz",
    "authoris",    "accessdenied",   "forbidden",
    "failedcheck", "messageexpired", "unsupportedalgorithm",
};

wsn_status wsn_response_parse(const wsn_http_response *response, xmlDoc **out, wsn_error *err)
{
    g_autofree char *charset = wsn_value_charset(response->content_type);
    const wsn_xml_options options = { .encoding = charset };
    return wsn_xml_parse(response->body, response->body_bytes, &options, out, err);
}

const xmlNode *wsn_response_fault(const xmlDoc *doc)
{
    const xmlNode *root = doc ? xmlDocGetRootElement(doc) : NULL;
    return wsn_xml_child(wsn_xml_child(root, NULL, "Body"), NULL, "Fault");
}

static xmlNode *either_child(const xmlNode *fault, const char *in_soap11, const char *in_soap12)
{
    xmlNode *child = wsn_xml_child(fault, NULL, in_soap11);
    return child ? child : wsn_xml_child(fault, NULL, in_soap12);
}

const xmlNode *wsn_response_fault_detail(const xmlNode *fault)
{
    return xmlFirstElementChild(either_child(fault, "detail", "Detail"));
}

/* `codes` is a fault code, followed by its subcodes. */
static wsn_blame blame_of_codes(const char *codes)
{
    g_autofree char *lower = g_ascii_strdown(codes, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(security_words); i++) {
        if (strstr(lower, security_words[i]))
            return WSN_BLAME_SECURITY;
    }
    const char *name = strchr(lower, ':') ? strchr(lower, ':') + 1 : lower;
    bool is_sender = g_str_has_prefix(lower, "sender") || g_str_has_prefix(name, "sender") ||
                     g_str_has_prefix(name, "client");
    return is_sender ? WSN_BLAME_MESSAGE : WSN_BLAME_PEER;
}

/* A fault that quotes a large message is cut short and does not parse, but its code comes first. */
static char *codes_in_fragment(const char *body)
{
    const char *fault = strstr(body, "Fault");
    const char *tag = fault ? strstr(fault, "faultcode") : NULL;
    if (fault && !tag)
        tag = strstr(fault, "Value>");
    const char *text = tag ? strchr(tag, '>') : NULL;
    return text ? g_strstrip(g_strndup(text + 1, strcspn(text + 1, "<"))) : NULL;
}

static char *codes_of(const wsn_http_response *response, const xmlNode *fault)
{
    if (!fault)
        return response->is_truncated && response->status >= 400 ? codes_in_fragment(response->body)
                                                                 : NULL;
    const xmlNode *code = either_child(fault, "faultcode", "Code");
    return code ? wsn_xml_text(code) : g_strdup("");
}

wsn_blame wsn_response_blame(const wsn_http_response *response, const xmlNode *fault)
{
    int status = response->status;
    if (status == 401 || status == 403 || status == 407)
        return WSN_BLAME_SECURITY;
    if (status == 408 || status == 429 || status == 503)
        return WSN_BLAME_PEER;

    g_autofree char *codes = codes_of(response, fault);
    if (codes)
        return blame_of_codes(codes);
    if (status / 100 == 2)
        return WSN_BLAME_NOBODY;
    return status == 400 || status == 413 || status == 422 ? WSN_BLAME_MESSAGE : WSN_BLAME_PEER;
}

static char *words_of(const wsn_http_response *response, const xmlNode *fault)
{
    const xmlNode *reason = either_child(fault, "faultstring", "Reason");
    const xmlNode *detail = wsn_response_fault_detail(fault);
    char *words = reason ? wsn_xml_text(reason) : NULL;

    if (words && *words)
        return words;
    g_free(words);
    if (detail)
        return g_strdup((const char *)detail->name);
    if (fault)
        return codes_of(response, fault);
    if (response->status / 100 == 3)
        return g_strdup("redirects are not followed; use the address that it leads to");
    return g_strstrip(g_strndup(response->body, MAX_QUOTED_BYTES));
}

char *wsn_response_describe(const wsn_http_response *response, const xmlNode *fault)
{
    g_autofree char *words = words_of(response, fault);
    g_autofree char *line = g_strdup_printf("HTTP %d%s%.*s", response->status, *words ? ": " : "",
                                            MAX_QUOTED_BYTES, g_strdelimit(words, "\r\n\t", ' '));
    return wsn_text_printable(line);
}
