#include "soap/envelope.h"

#include <string.h>

#include "base/names.h"
#include "http/address.h"
#include "soap/envelope_trail.h"

#define XMLNS_WSA " xmlns:wsa=\"" WSN_NS_WSA "\""
#define XMLNS_WSNT " xmlns:wsnt=\"" WSN_NS_WSNT "\""
#define MESSAGE_END "</wsnt:Message></wsnt:NotificationMessage>"

struct wsn_envelope {
    GString *head;      /* up to the headers that change */
    GString *reference; /* SubscriptionReference; NULL if raw */
    GString *dialect;   /* the start of Topic's start tag */
    wsn_id_text broker;

    /* The latest delivery. Payloads are not copied: they go between stretches of `text`. */
    GString *text;
    wsn_http_piece *pieces;
    size_t piece_room;
};

static void append(GString *out, const GString *piece)
{
    g_string_append_len(out, piece->str, (gssize)piece->len);
}

/* A parameter may have bound `wsa` to something else. */
static xmlNs *addressing_namespace(xmlNode *element)
{
    xmlNs *ns = xmlSearchNsByHref(element->doc, element, BAD_CAST WSN_NS_WSA);
    g_autoptr(GString) prefix = g_string_new("wsa");
    if (ns && ns->prefix)
        return ns;
    while (xmlSearchNs(element->doc, element, BAD_CAST prefix->str))
        g_string_append_c(prefix, '_');
    return xmlNewNs(element, BAD_CAST WSN_NS_WSA, BAD_CAST prefix->str);
}

static void append_parameters(GString *out, const char *parameters)
{
    g_autofree char *text = g_strconcat("<parameters>", parameters, "</parameters>", NULL);
    g_autoptr(xmlDoc) doc = NULL;

    /* They have been parsed once, as part of a request; if that was under a laxer depth limit,
     * they still go out, unmarked. */
    if (wsn_xml_parse(text, strlen(text), NULL, &doc, NULL) != WSN_OK) {
        g_string_append(out, parameters);
        return;
    }
    for (xmlNode *parameter = xmlFirstElementChild(xmlDocGetRootElement(doc)); parameter;
         parameter = xmlNextElementSibling(parameter)) {
        xmlSetNsProp(parameter, addressing_namespace(parameter), BAD_CAST "IsReferenceParameter",
                     BAD_CAST "true");
        wsn_xml_append_element(out, parameter);
    }
}

static void append_addressing(GString *out, const char *xmlns, const char *action,
                              const wsn_reference *to)
{
    /* A password in the address belongs to HTTP, and consumers log envelopes. */
    g_autofree char *address = wsn_address_without_user(to->address);

    g_string_append_printf(out, "<wsa:Action%s>%s</wsa:Action><wsa:To%s>", xmlns, action, xmlns);
    wsn_xml_append_text(out, address);
    g_string_append(out, "</wsa:To>");
    if (to->parameters)
        append_parameters(out, to->parameters);
}

void wsn_envelope_append_addressing(GString *out, const char *action, const wsn_reference *to)
{
    append_addressing(out, XMLNS_WSA, action, to);
}

static GString *write_head(const wsn_resource *subscription)
{
    GString *head = g_string_new(NULL);
    g_string_printf(head, "<s:Envelope xmlns:s=\"%s\"><s:Header" XMLNS_WSA ">",
                    subscription->soap_version == WSN_SOAP_12 ? WSN_NS_SOAP12 : WSN_NS_SOAP11);
    append_addressing(head, "", WSN_ACTION_NOTIFY, &subscription->peer);
    return head;
}

static GString *write_reference(const wsn_envelope_cause *cause)
{
    GString *out = g_string_new(NULL);
    if (!cause->url)
        return out;

    g_string_append(out, "<wsnt:SubscriptionReference" XMLNS_WSA "><wsa:Address>");
    wsn_xml_append_text(out, cause->url);
    g_string_append_printf(out,
                           "</wsa:Address><wsa:ReferenceParameters>"
                           "<r:SubscriptionId xmlns:r=\"" WSN_NS_PETALS "\">%s</r:SubscriptionId>"
                           "</wsa:ReferenceParameters></wsnt:SubscriptionReference>",
                           wsn_id_format(cause->id).text);
    return out;
}

static GString *write_dialect(const wsn_envelope_cause *cause)
{
    GString *out = g_string_new("<wsnt:Topic Dialect=\"");
    wsn_xml_append_text(out, cause->dialect ? cause->dialect : WSN_DIALECT_CONCRETE);
    return g_string_append_c(out, '"');
}

wsn_envelope *wsn_envelope_new(const wsn_channel_spec *spec)
{
    const wsn_resource *subscription = spec->subscription;
    const wsn_envelope_cause cause = {
        .url = spec->url,
        .id = &subscription->id,
        .dialect = subscription->selector ? wsn_selector_dialect(subscription->selector) : NULL,
    };
    wsn_envelope *envelope = g_new0(wsn_envelope, 1);

    envelope->head = write_head(subscription);
    envelope->reference = subscription->raw ? NULL : write_reference(&cause);
    envelope->dialect = write_dialect(&cause);
    envelope->broker = wsn_id_format(spec->broker_id);
    envelope->text = g_string_new(NULL);
    return envelope;
}

void wsn_envelope_free(wsn_envelope *envelope)
{
    if (!envelope)
        return;
    g_string_free(envelope->head, TRUE);
    if (envelope->reference)
        g_string_free(envelope->reference, TRUE);
    g_string_free(envelope->dialect, TRUE);
    g_string_free(envelope->text, TRUE);
    g_free(envelope->pieces);
    g_free(envelope);
}

/* What stands between a NotificationMessage's start tag and its payload. */
static void append_lead(GString *out, const wsn_message *message, const GString *reference,
                        const GString *dialect)
{
    append(out, reference);
    if (message->topic) {
        append(out, dialect);
        g_string_append(out, message->topic_xmlns ? message->topic_xmlns : "");
        g_string_append_c(out, '>');
        g_string_append(out, message->topic_text);
        g_string_append(out, "</wsnt:Topic>");
    }
    if (message->producer) {
        g_string_append(out, "<wsnt:ProducerReference>");
        g_string_append(out, message->producer);
        g_string_append(out, "</wsnt:ProducerReference>");
    }
    g_string_append(out, "<wsnt:Message>");
}

void wsn_envelope_append_message(GString *out, const wsn_message *message,
                                 const wsn_envelope_cause *cause)
{
    g_autoptr(GString) reference = write_reference(cause);
    g_autoptr(GString) dialect = write_dialect(cause);

    g_string_append(out, "<wsnt:NotificationMessage" XMLNS_WSNT ">");
    append_lead(out, message, reference, dialect);
    g_string_append_len(out, message->payload, (gssize)message->payload_bytes);
    g_string_append(out, MESSAGE_END);
}

static void append_trail(GString *out, const wsn_envelope *envelope, const wsn_batch *batch)
{
    g_string_append(out, WSN_TRAIL_START);
    for (size_t i = 0; i < batch->count; i++)
        wsn_trail_append(out, batch->messages[i], envelope->broker.text, 0);
    g_string_append(out, WSN_TRAIL_END);
}

/* Writes the Body, and sets the pieces from the second on: text, payload, text, and so on. */
static void write_body(wsn_envelope *envelope, const wsn_batch *batch)
{
    GString *text = envelope->text;
    wsn_http_piece *piece = envelope->pieces + 1;
    bool wraps = envelope->reference != NULL;
    size_t taken = 0;

    g_string_append(text, wraps ? "<s:Body><wsnt:Notify" XMLNS_WSNT ">" : "<s:Body>");
    for (size_t i = 0; i < batch->count; i++) {
        const wsn_message *message = batch->messages[i];
        if (wraps) {
            g_string_append(text, "<wsnt:NotificationMessage>");
            append_lead(text, message, envelope->reference, envelope->dialect);
        }
        (piece++)->size = text->len - taken;
        taken = text->len;
        *piece++ = (wsn_http_piece){ message->payload, message->payload_bytes };
        if (wraps)
            g_string_append(text, MESSAGE_END);
    }
    g_string_append(text,
                    wraps ? "</wsnt:Notify></s:Body></s:Envelope>" : "</s:Body></s:Envelope>");
    piece->size = text->len - taken;

    /* Only now has the text stopped moving. */
    const char *next = text->str;
    for (size_t i = 0; i <= batch->count; i++) {
        wsn_http_piece *stretch = &envelope->pieces[1 + 2 * i];
        stretch->bytes = next;
        next += stretch->size;
    }
}

void wsn_envelope_fill(wsn_envelope *envelope, const wsn_batch *batch, const char *header,
                       wsn_http_send *send)
{
    size_t piece_count = 2 + 2 * batch->count;
    g_assert(envelope->reference || batch->count == 1);

    if (piece_count > envelope->piece_room) {
        envelope->pieces = g_renew(wsn_http_piece, envelope->pieces, piece_count);
        envelope->piece_room = piece_count;
    }
    envelope->pieces[0] = (wsn_http_piece){ envelope->head->str, envelope->head->len };
    g_string_assign(envelope->text, header ? header : "");
    append_trail(envelope->text, envelope, batch);
    g_string_append(envelope->text, "</s:Header>");
    write_body(envelope, batch);

    send->pieces = envelope->pieces;
    send->piece_count = piece_count;
}

char **wsn_envelope_http_headers(wsn_soap_version version, const char *action)
{
    char **headers = g_new0(char *, 5);
    headers[0] = g_strdup("Content-Type");
    if (version == WSN_SOAP_12) {
        headers[1] = g_strdup_printf("application/soap+xml; charset=utf-8; action=\"%s\"", action);
        return headers;
    }
    headers[1] = g_strdup("text/xml; charset=utf-8");
    headers[2] = g_strdup("SOAPAction");
    /* wsa:Action names the action. CXF's broker refuses any other value here, and for a Notify
     * only after it has answered 202. */
    headers[3] = g_strdup("\"\"");
    return headers;
}
