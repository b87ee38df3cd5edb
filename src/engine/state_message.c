#include "engine/state_message.h"

#include <jansson.h>
#include <string.h>

#include "base/xml.h"

#define OPERATION "PropertyOperation"

static bool start_tag_has_operation(const wsn_message *message)
{
    const char *end = memchr(message->payload, '>', message->payload_bytes);
    return end &&
           memmem(message->payload, (size_t)(end - message->payload), OPERATION, strlen(OPERATION));
}

/* With its NUL, so that no two lists of texts run together alike. */
static void mix(GChecksum *sum, const char *text)
{
    text = text ? text : "";
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void mix_producer(GChecksum *sum, const char *producer)
{
    g_autofree char *text = g_strconcat("<r>", producer ? producer : "", "</r>", NULL);
    g_autoptr(xmlDoc) document = NULL;
    const xmlNode *address = NULL;
    if (producer && wsn_xml_parse(text, strlen(text), NULL, &document, NULL) == WSN_OK)
        address = wsn_xml_child(xmlDocGetRootElement(document), NULL, "Address");
    g_autofree char *url = address ? wsn_xml_text(address) : NULL;
    mix(sum, url);
}

static gint compare_texts(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The order of the items makes no difference. */
static void mix_items(GChecksum *sum, xmlNode *list)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    for (xmlNode *at = xmlFirstElementChild(list); at; at = xmlNextElementSibling(at)) {
        g_autofree char *name = wsn_xml_attribute(at, "", "Name");
        g_autofree char *value = wsn_xml_attribute(at, "", "Value");
        if (!value)
            value = wsn_xml_text(at);
        g_ptr_array_add(items, g_strconcat(name ? name : "", "\x01", value, NULL));
    }
    g_ptr_array_sort(items, compare_texts);
    for (guint i = 0; i < items->len; i++)
        mix(sum, items->pdata[i]);
    mix(sum, NULL);
}

static wsn_message *with_operation(const wsn_message *message, xmlNode *root, const char *operation)
{
    xmlSetProp(root, BAD_CAST OPERATION, BAD_CAST operation);
    g_autoptr(GString) payload = g_string_new(NULL);
    wsn_xml_append_element(payload, root);
    return wsn_message_new(&(wsn_message){ .time_ms = message->time_ms,
                                           .topic = message->topic,
                                           .topic_text = message->topic_text,
                                           .topic_xmlns = message->topic_xmlns,
                                           .producer = message->producer,
                                           .payload = payload->str,
                                           .payload_bytes = payload->len });
}

static xmlDoc *parse(const wsn_message *message)
{
    xmlDoc *document = NULL;
    wsn_xml_parse(message->payload, message->payload_bytes, NULL, &document, NULL);
    return document;
}

char *wsn_state_read(const wsn_message *message, wsn_message **state)
{
    if (!message->topic || !start_tag_has_operation(message))
        return NULL;
    g_autoptr(xmlDoc) document = parse(message);
    xmlNode *root = xmlDocGetRootElement(document);
    if (!root || !wsn_xml_is(root, WSN_NS_ONVIF_SCHEMA, "Message"))
        return NULL;
    g_autofree char *operation = wsn_xml_attribute(root, "", OPERATION);
    if (!operation || !*operation)
        return NULL;

    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    mix(sum, message->topic);
    mix_producer(sum, message->producer);
    mix_items(sum, wsn_xml_child(root, NULL, "Source"));
    mix_items(sum, wsn_xml_child(root, NULL, "Key"));
    *state =
        g_str_equal(operation, "Deleted") ? NULL : with_operation(message, root, "Initialized");
    return g_strdup(g_checksum_get_string(sum));
}

wsn_message *wsn_state_deleted(const wsn_message *state)
{
    g_autoptr(xmlDoc) document = parse(state);
    return document ? with_operation(state, xmlDocGetRootElement(document), "Deleted") : NULL;
}

char *wsn_state_to_body(const wsn_message *state)
{
    json_t *object =
        json_pack("{sI ss ss ss ss* ss}", "time_ms", (json_int_t)state->time_ms, "topic",
                  state->topic, "topic_text", state->topic_text, "topic_xmlns", state->topic_xmlns,
                  "producer", state->producer, "payload", state->payload);
    char *body = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return body;
}

wsn_message *wsn_state_from_body(const char *body)
{
    json_t *object = json_loads(body, 0, NULL);
    json_int_t time_ms = 0;
    wsn_message fields = { 0 };
    bool is_whole = json_unpack(object, "{sI ss ss ss s?s ss%}", "time_ms", &time_ms, "topic",
                                &fields.topic, "topic_text", &fields.topic_text, "topic_xmlns",
                                &fields.topic_xmlns, "producer", &fields.producer, "payload",
                                &fields.payload, &fields.payload_bytes) == 0;
    fields.time_ms = time_ms;
    wsn_message *state = is_whole ? wsn_message_new(&fields) : NULL;
    json_decref(object);
    return state;
}
