#include "soap/value.h"

#include "soap/names.h"

/* A reference is kept in memory and repeated in every delivery. */
enum {
    MAX_REFERENCE_BYTES = 64 * 1024
};

#define PLACEHOLDER "the placeholder \"?\": fill it in, or leave the element out"

const char *wsn_value_namespace(const xmlNode *element)
{
    return element->ns && element->ns->href ? (const char *)element->ns->href : "";
}

const xmlNode *wsn_value_first(const xmlNode *parent)
{
    return xmlFirstElementChild((xmlNode *)parent);
}

const xmlNode *wsn_value_next(const xmlNode *element)
{
    return xmlNextElementSibling((xmlNode *)element);
}

bool wsn_value_has_text(const xmlNode *element)
{
    for (const xmlNode *at = element->children; at; at = at->next) {
        if ((at->type == XML_TEXT_NODE || at->type == XML_CDATA_SECTION_NODE) &&
            !xmlIsBlankNode(at))
            return true;
    }
    return false;
}

char *wsn_value_charset(const char *content_type)
{
    const char *at = content_type ? strcasestr(content_type, "charset=") : NULL;
    if (!at)
        return NULL;
    at += strlen("charset=");
    at += strspn(at, " \"'");
    size_t length = strcspn(at, " \t\"';,");
    return length ? g_strndup(at, length) : NULL;
}

bool wsn_value_is_true(const char *text)
{
    return text && (g_ascii_strcasecmp(text, "true") == 0 || g_str_equal(text, "1"));
}

bool wsn_value_is_nil(const xmlNode *element)
{
    g_autofree char *nil = wsn_xml_attribute(element, WSN_NS_XSI, "nil");
    return wsn_value_is_true(nil);
}

static wsn_status check_filled(const xmlNode *element, const char *text, wsn_reason reason,
                               wsn_error *err)
{
    if (!*text)
        return wsn_fail(err, reason, "%s is empty: fill it in, or leave it out", element->name);
    if (g_str_equal(text, "?"))
        return wsn_fail(err, reason, "%s still holds " PLACEHOLDER, element->name);
    return WSN_OK;
}

wsn_status wsn_value_text(const xmlNode *element, wsn_reason reason, char **out, wsn_error *err)
{
    g_autofree char *text = wsn_xml_text(element);
    WSN_TRY(check_filled(element, text, reason, err));
    *out = g_steal_pointer(&text);
    return WSN_OK;
}

wsn_status wsn_value_boolean(const xmlNode *element, bool *out, wsn_error *err)
{
    g_autofree char *text = NULL;
    WSN_TRY(wsn_value_text(element, WSN_BAD_REQUEST, &text, err));
    *out = wsn_value_is_true(text);
    if (*out || g_ascii_strcasecmp(text, "false") == 0 || g_str_equal(text, "0"))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST, "%s must be true or false, not \"%.80s\"", element->name,
                    text);
}

wsn_status wsn_value_count(const xmlNode *element, int64_t *out, wsn_error *err)
{
    g_autofree char *text = NULL;
    WSN_TRY(wsn_value_text(element, WSN_BAD_REQUEST, &text, err));
    char *end = NULL;
    *out = g_ascii_strtoll(text, &end, 10);
    if (!*end && *out >= 0)
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST, "%s must be a whole number from 0 up, not \"%.80s\"",
                    element->name, text);
}

wsn_status wsn_value_wait(const xmlNode *element, int64_t now_ms, int64_t *wait_ms, wsn_error *err)
{
    g_autofree char *text = NULL;
    int64_t until_ms = 0;
    WSN_TRY(wsn_value_text(element, WSN_BAD_REQUEST, &text, err));
    if (wsn_time_add_duration(now_ms, text, &until_ms, err) != WSN_OK)
        return wsn_error_prefix(err, "%s: ", element->name);
    *wait_ms = MAX(until_ms - now_ms, 0);
    return WSN_OK;
}

wsn_status wsn_value_expression(const xmlNode *element, wsn_reason reason, wsn_expression **out,
                                wsn_error *err)
{
    g_autoptr(wsn_expression) expression = wsn_expression_from_element(element);
    if (g_strcmp0(expression->dialect, "?") == 0) {
        return wsn_fail(err, reason, "%s %s Dialect that is still " PLACEHOLDER, element->name,
                        *expression->text ? "has a" : "is empty, with a");
    }
    WSN_TRY(check_filled(element, expression->text, reason, err));
    *out = g_steal_pointer(&expression);
    return WSN_OK;
}

wsn_status wsn_value_lease(const xmlNode *element, int64_t now_ms, wsn_lease *out, wsn_error *err)
{
    *out = WSN_FOREVER;
    if (!element || wsn_value_is_nil(element))
        return WSN_OK;
    g_autofree char *text = NULL;
    WSN_TRY(wsn_value_text(element, WSN_UNACCEPTABLE_LEASE, &text, err));
    if (wsn_lease_parse(text, now_ms, out, err) != WSN_OK)
        return wsn_error_prefix(err, "%s: ", element->name);
    return WSN_OK;
}

typedef struct {
    const xmlNode *reference;
    GString *parameters, *extras;
} reference_pieces;

static wsn_status keep_piece(reference_pieces *pieces, GString *into, const xmlNode *piece,
                             wsn_error *err)
{
    wsn_xml_append_element(into, piece);
    if (pieces->parameters->len + pieces->extras->len <= MAX_REFERENCE_BYTES)
        return WSN_OK;
    return wsn_fail(err, WSN_TOO_LARGE,
                    "the parameters of %s take more than %d bytes with their namespace bindings",
                    pieces->reference->name, MAX_REFERENCE_BYTES);
}

static wsn_status sort_piece(reference_pieces *pieces, const xmlNode *piece, wsn_error *err)
{
    if (wsn_xml_is(piece, NULL, "ReferenceParameters") ||
        wsn_xml_is(piece, NULL, "ReferenceProperties")) {
        for (const xmlNode *at = wsn_value_first(piece); at; at = wsn_value_next(at))
            WSN_TRY(keep_piece(pieces, pieces->parameters, at, err));
        return WSN_OK;
    }
    if (wsn_xml_is(piece, NULL, "Address")) {
        return wsn_fail(err, WSN_BAD_REQUEST, "%s has more than one Address: keep one",
                        pieces->reference->name);
    }
    if (wsn_xml_is(piece, NULL, "Metadata") && !wsn_value_first(piece))
        return WSN_OK;
    return keep_piece(pieces, pieces->extras, piece, err);
}

wsn_status wsn_value_reference(const xmlNode *element, wsn_reference *out, wsn_error *err)
{
    const xmlNode *address = wsn_xml_child(element, NULL, "Address");
    g_autofree char *text = address ? wsn_xml_text(address) : NULL;
    if (g_strcmp0(text, "?") == 0)
        return wsn_fail(err, WSN_BAD_REQUEST, "the Address of %s is " PLACEHOLDER, element->name);

    g_autoptr(GString) parameters = g_string_new(NULL);
    g_autoptr(GString) extras = g_string_new(NULL);
    reference_pieces pieces = { element, parameters, extras };
    for (const xmlNode *at = wsn_value_first(element); at; at = wsn_value_next(at)) {
        if (at != address)
            WSN_TRY(sort_piece(&pieces, at, err));
    }

    *out = (wsn_reference){
        .address = g_steal_pointer(&text),
        .parameters = parameters->len ? g_strdup(parameters->str) : NULL,
        .extras = extras->len ? g_strdup(extras->str) : NULL,
    };
    return WSN_OK;
}

wsn_status wsn_value_peer(const xmlNode *element, wsn_reference *out, wsn_error *err)
{
    WSN_TRY(wsn_value_reference(element, out, err));
    if (out->address && *out->address)
        return WSN_OK;
    wsn_reference_clear(out);
    *out = (wsn_reference){ 0 };
    return wsn_fail(err, WSN_BAD_REQUEST, "%s needs a wsa:Address with a URL in it", element->name);
}

void wsn_value_append_reference(GString *out, const wsn_reference *reference)
{
    g_string_append(out, "<wsa:Address xmlns:wsa=\"" WSN_NS_WSA "\">");
    wsn_xml_append_text(out, reference->address ? reference->address : "");
    g_string_append(out, "</wsa:Address>");
    if (reference->parameters) {
        g_string_append(out, "<wsa:ReferenceParameters xmlns:wsa=\"" WSN_NS_WSA "\">");
        g_string_append(out, reference->parameters);
        g_string_append(out, "</wsa:ReferenceParameters>");
    }
    if (reference->extras)
        g_string_append(out, reference->extras);
}
