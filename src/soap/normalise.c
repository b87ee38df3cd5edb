#include "soap/normalise.h"

#include "soap/names.h"
#include "soap/value.h"

void wsn_manner_clear(wsn_manner *manner)
{
    g_free(manner->action);
    g_free(manner->message_id);
    wsn_reference_clear(&manner->reply_to);
    if (manner->fault_header)
        g_string_free(manner->fault_header, TRUE);
    *manner = (wsn_manner){ .version = manner->version };
}

static bool has_name(const xmlNode *element, const char *name)
{
    return strcmp((const char *)element->name, name) == 0;
}

/* WS-Notification's namespaces are easy to mix up, and none at all can mean nothing else. */
static bool is_standard(const xmlNode *element)
{
    const char *uri = wsn_value_namespace(element);
    return !*uri || g_str_has_prefix(uri, "http://docs.oasis-open.org/wsn/");
}

static bool is_reference(const xmlNode *element)
{
    return is_standard(element) &&
           (has_name(element, "SubscriptionReference") || has_name(element, "PullPoint") ||
            has_name(element, "PublisherRegistrationReference"));
}

static wsn_status note_target(const xmlNode *element, wsn_target (*read)(const char *),
                              wsn_target *target, wsn_error *err)
{
    if (!element)
        return WSN_OK;
    g_autofree char *text = wsn_xml_text(element);
    return wsn_target_merge(target, read(text), err);
}

static wsn_status note_id(const xmlNode *parent, wsn_target *target, wsn_error *err)
{
    return note_target(wsn_xml_child(parent, WSN_NS_PETALS, "SubscriptionId"), wsn_target_from_id,
                       target, err);
}

static wsn_status note_body_target(const xmlNode *operation, wsn_target *target, wsn_error *err)
{
    WSN_TRY(note_id(operation, target, err));
    for (const xmlNode *at = wsn_value_first(operation); at; at = wsn_value_next(at)) {
        if (!is_reference(at))
            continue;
        WSN_TRY(note_target(wsn_xml_child(at, NULL, "Address"), wsn_target_from_url, target, err));
        WSN_TRY(note_id(wsn_xml_child(at, NULL, "ReferenceParameters"), target, err));
    }
    return WSN_OK;
}

static void keep_text(char **field, const xmlNode *element)
{
    g_free(*field);
    *field = wsn_xml_text(element);
}

static wsn_status read_addressing(const xmlNode *block, wsn_manner *manner, wsn_target *target,
                                  wsn_error *err)
{
    if (has_name(block, "To"))
        return note_target(block, wsn_target_from_url, target, err);
    if (has_name(block, "Action"))
        keep_text(&manner->action, block);
    else if (has_name(block, "MessageID"))
        keep_text(&manner->message_id, block);
    else if (has_name(block, "ReplyTo") && !manner->reply_to.parameters &&
             wsn_value_first(wsn_xml_child(block, NULL, "ReferenceParameters"))) {
        wsn_reference_clear(&manner->reply_to);
        manner->reply_to = (wsn_reference){ 0 };
        return wsn_value_reference(block, &manner->reply_to, err);
    }
    return WSN_OK;
}

static bool is_for_us(const xmlNode *block)
{
    const char *soap = wsn_value_namespace(block->parent);
    g_autofree char *role =
        wsn_xml_attribute(block, soap, g_str_equal(soap, WSN_NS_SOAP12) ? "role" : "actor");
    return !role || !*role || g_str_has_suffix(role, "/next") ||
           g_str_equal(role, WSN_NS_SOAP12 "/role/ultimateReceiver");
}

static wsn_status pass_over(const xmlNode *block, wsn_manner *manner, wsn_error *err)
{
    g_autofree char *must =
        wsn_xml_attribute(block, wsn_value_namespace(block->parent), "mustUnderstand");
    if (!wsn_value_is_true(must) || !is_for_us(block))
        return WSN_OK;

    manner->fault_code = "SOAP-ENV:MustUnderstand";
    if (manner->version == WSN_SOAP_12) {
        GString *out = manner->fault_header = g_string_new("<SOAP-ENV:NotUnderstood qname=\"");
        g_string_append_printf(out, block->ns ? "q:%s\" xmlns:q=\"" : "%s", block->name);
        wsn_xml_append_text(out, wsn_value_namespace(block));
        g_string_append(out, "\"/>");
    }
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "the header {%.200s}%.100s is marked mustUnderstand, and this broker does not "
                    "know it: leave out the header or the mark",
                    wsn_value_namespace(block), block->name);
}

static wsn_status read_block(const xmlNode *block, wsn_parts *parts, wsn_manner *manner,
                             wsn_target *target, wsn_error *err)
{
    const char *uri = wsn_value_namespace(block);
    bool is_current = g_str_equal(uri, WSN_NS_WSA);
    if (is_current || g_str_equal(uri, WSN_NS_WSA_2004)) {
        manner->addressing = is_current ? WSN_NS_WSA : WSN_NS_WSA_2004;
        return read_addressing(block, manner, target, err);
    }
    if (wsn_xml_is(block, WSN_NS_SECURITY, "Security")) {
        if (!parts->token && is_for_us(block))
            parts->token = wsn_xml_child(block, NULL, "UsernameToken");
        return WSN_OK;
    }
    if (wsn_xml_is(block, WSN_NS_PETALS, "SubscriptionId"))
        return note_target(block, wsn_target_from_id, target, err);
    return g_str_equal(uri, WSN_NS_WSND) ? WSN_OK : pass_over(block, manner, err);
}

static wsn_status read_version(const xmlNode *root, wsn_manner *manner, wsn_error *err)
{
    if (!has_name(root, "Envelope")) {
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "the request has no SOAP Envelope: put %.100s inside an Envelope and a "
                        "Body of the namespace " WSN_NS_SOAP11,
                        root->name);
    }
    const char *uri = wsn_value_namespace(root);
    manner->version = g_str_equal(uri, WSN_NS_SOAP12) ? WSN_SOAP_12 : WSN_SOAP_11;
    if (manner->version == WSN_SOAP_12 || g_str_equal(uri, WSN_NS_SOAP11))
        return WSN_OK;

    manner->fault_code = "SOAP-ENV:VersionMismatch";
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "the namespace of the Envelope is \"%.200s\": use " WSN_NS_SOAP11
                    " or " WSN_NS_SOAP12,
                    uri);
}

static wsn_status only_child(const xmlNode *parent, const xmlNode **out, wsn_error *err)
{
    *out = wsn_value_first(parent);
    if (*out && !wsn_value_next(*out))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST, "%.100s holds %s: send one operation, such as Notify",
                    parent->name, *out ? "several elements" : "no element");
}

static wsn_status find_operation(const xmlNode *root, wsn_parts *parts, wsn_manner *manner,
                                 wsn_error *err)
{
    const xmlNode *body = wsn_xml_child(root, NULL, "Body");
    if (!body)
        return wsn_fail(err, WSN_BAD_REQUEST, "the Envelope has no Body: add one");
    for (const xmlNode *at = wsn_value_next(body); at; at = wsn_value_next(at)) {
        if (has_name(at, "Body"))
            return wsn_fail(err, WSN_BAD_REQUEST, "the Envelope has more than one Body: keep one");
    }

    WSN_TRY(only_child(body, &parts->operation, err));
    const char *uri = wsn_value_namespace(parts->operation);
    manner->is_onvif = g_str_has_prefix(uri, "http://www.onvif.org/");
    manner->is_wrapped = g_str_equal(uri, WSN_NS_WSNT_WSDL);
    return manner->is_wrapped ? only_child(parts->operation, &parts->operation, err) : WSN_OK;
}

wsn_status wsn_normalise_envelope(const xmlDoc *document, wsn_parts *parts, wsn_manner *manner,
                                  wsn_target *target, wsn_error *err)
{
    const xmlNode *root = xmlDocGetRootElement(document);
    WSN_TRY(read_version(root, manner, err));

    *parts = (wsn_parts){ .header = wsn_xml_child(root, NULL, "Header") };
    for (const xmlNode *at = wsn_value_first(parts->header); at; at = wsn_value_next(at))
        WSN_TRY(read_block(at, parts, manner, target, err));

    WSN_TRY(find_operation(root, parts, manner, err));
    return note_body_target(parts->operation, target, err);
}

static char *child_text(const xmlNode *parent, const char *name)
{
    const xmlNode *child = wsn_xml_child(parent, NULL, name);
    return child ? wsn_xml_text(child) : NULL;
}

void wsn_normalise_token(const xmlNode *token, wsn_credentials *credentials)
{
    if (!token)
        return;
    const xmlNode *password = wsn_xml_child(token, NULL, "Password");
    credentials->username = child_text(token, "Username");
    credentials->nonce = child_text(token, "Nonce");
    credentials->created = child_text(token, "Created");
    if (password) {
        credentials->password = wsn_xml_text(password);
        credentials->password_type = wsn_xml_attribute(password, NULL, "Type");
    }
}

void wsn_normalise_clear_token(wsn_credentials *credentials)
{
    g_free((char *)credentials->username);
    g_free((char *)credentials->nonce);
    g_free((char *)credentials->created);
    g_free((char *)credentials->password);
    g_free((char *)credentials->password_type);
}

static void append_tag(GString *text, const char *start, const xmlNode *element)
{
    g_string_append(text, start);
    g_string_append(text, (const char *)element->name);
    g_string_append_c(text, '>');
}

static void append_handle(wsn_outline *outline, const xmlNode *element)
{
    char digits[12];
    char *first = digits + sizeof digits;
    guint index = outline->nodes->len;
    do {
        *--first = (char)('0' + index % 10);
        index /= 10;
    } while (index > 0);
    g_string_append_len(outline->text, first, digits + sizeof digits - first);
    g_ptr_array_add(outline->nodes, (xmlNode *)element);
}

/* Not so the elements of other namespaces, which are extensions (SA-20). */
static bool is_member(const xmlNode *child, const xmlNode *parent)
{
    return child->ns == parent->ns || is_standard(child) ||
           g_str_equal(wsn_value_namespace(child), wsn_value_namespace(parent));
}

static void append_value(wsn_outline *outline, const xmlNode *element)
{
    append_tag(outline->text, "<", element);
    append_handle(outline, element);
    append_tag(outline->text, "</", element);
}

static void append_message(wsn_outline *outline, const xmlNode *holder)
{
    append_tag(outline->text, "<", holder);
    for (const xmlNode *at = wsn_value_first(holder); at; at = wsn_value_next(at)) {
        if (is_member(at, holder))
            append_value(outline, at);
    }
    append_tag(outline->text, "</", holder);
}

/* All of an outline is in the operation's namespace, and has no attributes. */
void wsn_normalise_outline(const xmlNode *operation, wsn_outline *outline)
{
    GString *text = outline->text;
    g_string_append_c(text, '<');
    g_string_append(text, (const char *)operation->name);
    g_string_append(text, " xmlns=\"");
    wsn_xml_append_text(text, wsn_value_namespace(operation));
    g_string_append(text, "\">");

    /* The first handle is for an operation that is a value itself, as GetResourceProperty is. */
    if (wsn_value_first(operation))
        g_ptr_array_add(outline->nodes, NULL);
    else
        append_handle(outline, operation);

    for (const xmlNode *at = wsn_value_first(operation); at; at = wsn_value_next(at)) {
        if (!is_member(at, operation))
            continue;
        if (has_name(at, "NotificationMessage"))
            append_message(outline, at);
        else if (!is_reference(at))
            append_value(outline, at);
    }
    append_tag(text, "</", operation);
}

wsn_status wsn_normalise_check_read(const wsn_outline *outline, wsn_error *err)
{
    for (guint i = 1; i < outline->nodes->len; i++) {
        const xmlNode *unread = outline->nodes->pdata[i];
        if (!unread)
            continue;
        const char *name = (const char *)unread->name;
        if (wsn_xml_child(unread->parent, NULL, name) != unread) {
            return wsn_fail(err, WSN_BAD_REQUEST, "%s holds more than one %.100s: keep one",
                            unread->parent->name, name);
        }
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "%s has no child called %.100s: check its spelling and its place",
                        unread->parent->name, name);
    }
    return WSN_OK;
}
