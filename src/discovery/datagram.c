#include "discovery/datagram.h"

#include <string.h>

#include "base/names.h"
#include "base/xml.h"

#define NS_WSA_2004 "http://schemas.xmlsoap.org/ws/2004/08/addressing"

static const struct {
    const char *uri, *addressing, *everyone, *anonymous;
} versions[] = {
    [WSN_DISCOVERY_1_1] = { "http://docs.oasis-open.org/ws-dd/ns/discovery/2009/01", WSN_NS_WSA,
                            "urn:docs-oasis-open-org:ws-dd:ns:discovery:2009:01",
                            WSN_NS_WSA "/anonymous" },
    [WSN_DISCOVERY_2005] = { "http://schemas.xmlsoap.org/ws/2005/04/discovery", NS_WSA_2004,
                             "urn:schemas-xmlsoap-org:ws:2005:04:discovery",
                             NS_WSA_2004 "/role/anonymous" },
};

static const struct {
    const char *name, *match;
} kinds[] = {
    [WSN_HELLO] = { "Hello", NULL },
    [WSN_BYE] = { "Bye", NULL },
    [WSN_PROBE] = { "Probe", NULL },
    [WSN_PROBE_MATCHES] = { "ProbeMatches", "ProbeMatch" },
    [WSN_RESOLVE] = { "Resolve", NULL },
    [WSN_RESOLVE_MATCHES] = { "ResolveMatches", "ResolveMatch" },
};

static void append_element(GString *out, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    g_string_append_printf(out, "<%s>", name);
    wsn_xml_append_text(out, text);
    g_string_append_printf(out, "</%s>", name);
}

static void append_list(GString *out, const char *name, char **items)
{
    g_autofree char *text = items ? g_strjoinv(" ", items) : NULL;
    append_element(out, name, text);
}

/* Some cameras compare the text of a type, so those of ONVIF get their customary prefixes. */
static char *prefix_for(const char *type, size_t index)
{
    if (g_str_equal(type, WSN_TYPE_CAMERA))
        return g_strdup("dn");
    return g_str_equal(type, WSN_TYPE_DEVICE) ? g_strdup("tds") : g_strdup_printf("t%zu", index);
}

static void append_types(GString *out, char **types)
{
    if (!types)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    g_string_append(out, "<d:Types");
    for (size_t i = 0; types[i]; i++) {
        const char *end = strchr(types[i], '}');
        g_autofree char *prefix = prefix_for(types[i], i);
        g_string_append_printf(out, " xmlns:%s=\"%.*s\"", prefix, (int)(end - types[i] - 1),
                               types[i] + 1);
        g_string_append_printf(names, "%s%s:%s", i ? " " : "", prefix, end + 1);
    }
    g_string_append_printf(out, ">%s</d:Types>", names->str);
}

static void append_service(GString *out, const wsn_service *service)
{
    if (service->id) {
        g_string_append(out, "<a:EndpointReference>");
        append_element(out, "a:Address", service->id);
        g_string_append(out, "</a:EndpointReference>");
    }
    append_types(out, service->types);
    append_list(out, "d:Scopes", service->scopes);
    append_list(out, "d:XAddrs", service->addresses);
    if (service->metadata_version)
        g_string_append_printf(out, "<d:MetadataVersion>%u</d:MetadataVersion>",
                               service->metadata_version);
}

char *wsn_datagram_write(const wsn_heading *heading, const wsn_service *service)
{
    const char *uri = versions[heading->version].uri;
    const char *name = kinds[heading->kind].name, *match = kinds[heading->kind].match;
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    g_string_append_printf(out,
                           "<s:Envelope xmlns:s=\"" WSN_NS_SOAP12 "\" xmlns:a=\"%s\" "
                           "xmlns:d=\"%s\"><s:Header><a:Action>%s/%s</a:Action>",
                           versions[heading->version].addressing, uri, uri, name);
    append_element(out, "a:MessageID", heading->id);
    append_element(out, "a:RelatesTo", heading->relates_to);
    append_element(out, "a:To",
                   match ? versions[heading->version].anonymous
                         : versions[heading->version].everyone);
    if (heading->number)
        g_string_append_printf(out, "<d:AppSequence InstanceId=\"%u\" MessageNumber=\"%u\"/>",
                               heading->instance, heading->number);

    g_string_append_printf(out, "</s:Header><s:Body><d:%s>", name);
    if (match)
        g_string_append_printf(out, "<d:%s>", match);
    append_service(out, service);
    if (match)
        g_string_append_printf(out, "</d:%s>", match);
    g_string_append_printf(out, "</d:%s></s:Body></s:Envelope>", name);
    return g_string_free(out, false);
}

/* Devices mix the versions of WS-Addressing, so children go by their local names. */
static char *child_text(const xmlNode *parent, const char *name)
{
    const xmlNode *child = wsn_xml_child(parent, NULL, name);
    return child ? wsn_xml_text(child) : g_strdup("");
}

static char **child_words(const xmlNode *parent, const char *name)
{
    g_autofree char *text = child_text(parent, name);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char *rest = text, *word; (word = strtok_r(rest, " \t\r\n", &rest));)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

/* A namespace is copied for each type that uses it, so both are bounded. */
static char **read_types(const xmlNode *parent)
{
    enum {
        MAX_TYPES = 32
    };
    xmlNode *element = wsn_xml_child(parent, NULL, "Types");
    g_auto(GStrv) names = child_words(parent, "Types");
    char **types = g_new0(char *, MIN(g_strv_length(names), MAX_TYPES) + 1);
    for (size_t i = 0; i < MAX_TYPES && names[i]; i++) {
        const char *colon = strchr(names[i], ':');
        g_autofree char *prefix = colon ? g_strndup(names[i], (size_t)(colon - names[i])) : NULL;
        const xmlNs *bound = xmlSearchNs(element->doc, element, (const xmlChar *)prefix);
        types[i] = g_strdup_printf("{%.256s}%s", bound ? (const char *)bound->href : "",
                                   colon ? colon + 1 : names[i]);
    }
    return types;
}

static wsn_service *read_service(const xmlNode *element)
{
    const xmlNode *scopes = wsn_xml_child(element, NULL, "Scopes");
    char *match_by = scopes ? wsn_xml_attribute(scopes, NULL, "MatchBy") : NULL;
    wsn_service *service = g_new(wsn_service, 1);
    *service = (wsn_service){
        .id = child_text(wsn_xml_child(element, NULL, "EndpointReference"), "Address"),
        .types = read_types(element),
        .scopes = child_words(element, "Scopes"),
        .addresses = child_words(element, "XAddrs"),
        .match_by = match_by ? match_by : g_strdup(""),
    };
    return service;
}

static const xmlNode *find_content(const xmlNode *body, wsn_heading *heading)
{
    for (unsigned version = 0; version < G_N_ELEMENTS(versions); version++) {
        for (unsigned kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
            const xmlNode *content = wsn_xml_child(body, versions[version].uri, kinds[kind].name);
            *heading = (wsn_heading){ .version = version, .kind = kind };
            if (content)
                return content;
        }
    }
    return NULL;
}

wsn_datagram *wsn_datagram_parse(const char *bytes, size_t size)
{
    g_autoptr(xmlDoc) doc = NULL;
    wsn_heading heading;
    wsn_error err;
    if (wsn_xml_parse(bytes, size, &(wsn_xml_options){ .max_depth = 32 }, &doc, &err) != WSN_OK)
        return NULL;
    const xmlNode *root = xmlDocGetRootElement(doc), *header = wsn_xml_child(root, NULL, "Header");
    const xmlNode *content = find_content(wsn_xml_child(root, NULL, "Body"), &heading);
    if (!content)
        return NULL;

    heading.id = child_text(header, "MessageID");
    heading.relates_to = child_text(header, "RelatesTo");
    g_autofree char *reply_to = child_text(wsn_xml_child(header, NULL, "ReplyTo"), "Address");
    wsn_datagram *datagram = g_new(wsn_datagram, 1);
    *datagram = (wsn_datagram){
        .heading = heading,
        .redirects = *reply_to && !g_str_equal(reply_to, versions[heading.version].anonymous),
        .services = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_service_free),
    };

    const char *match = kinds[heading.kind].match;
    if (!match)
        g_ptr_array_add(datagram->services, read_service(content));
    for (const xmlNode *child = content->children; match && child; child = child->next)
        if (wsn_xml_is(child, NULL, match))
            g_ptr_array_add(datagram->services, read_service(child));
    return datagram;
}

void wsn_datagram_free(wsn_datagram *datagram)
{
    g_free(datagram->heading.id);
    g_free(datagram->heading.relates_to);
    g_ptr_array_unref(datagram->services);
    g_free(datagram);
}
