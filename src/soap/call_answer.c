/* call_answer.c: reading other people's replies, by local names and in any order. */
#include "http/address.h"
#include "soap/call_exchange.h"
#include "soap/call_fault.h"
#include "soap/envelope_trail.h"
#include "soap/value.h"

enum {
    /* For a lease that has an end, but none that can be believed. */
    DOUBTFUL_LEASE_MS = 10000
};

/* Some devices add to the minutes without carrying, and write 10:61:00. */
static bool parse_time(const char *text, int64_t *time_ms)
{
    if (wsn_time_parse(text, time_ms, NULL) == WSN_OK)
        return true;

    g_auto(GStrv) parts =
        g_regex_split_simple("T([0-9]{1,2}):([0-9]{1,4}):([0-9]{1,6})", text, 0, 0);
    if (g_strv_length(parts) != 5)
        return false;
    g_autofree char *midnight = g_strconcat(parts[0], "T00:00:00", parts[4], NULL);
    if (wsn_time_parse(midnight, time_ms, NULL) != WSN_OK)
        return false;

    int64_t seconds = 0;
    for (int i = 1; i <= 3; i++)
        seconds = seconds * 60 + g_ascii_strtoll(parts[i], NULL, 10);
    *time_ms += seconds * 1000;
    return true;
}

static char *child_text(const xmlNode *parent, const char *name)
{
    const xmlNode *child = wsn_xml_child(parent, NULL, name);
    return child ? wsn_xml_text(child) : g_strdup("");
}

wsn_status wsn_read_lease(wsn_reading *reading, wsn_error *err G_GNUC_UNUSED)
{
    g_autofree char *now = child_text(reading->answer.body, "CurrentTime");
    g_autofree char *end = child_text(reading->answer.body, "TerminationTime");
    int64_t now_ms, end_ms;

    if (parse_time(now, &now_ms))
        reading->peer_now_ms = now_ms;
    if (!*end)
        return WSN_OK;

    now_ms = reading->peer_now_ms;
    bool is_read =
        parse_time(end, &end_ms) || wsn_time_add_duration(now_ms, end, &end_ms, NULL) == WSN_OK;
    reading->answer.lease_ms = is_read && end_ms > now_ms ? end_ms - now_ms : DOUBTFUL_LEASE_MS;
    return WSN_OK;
}

char *wsn_reading_address(const wsn_reading *reading, const char *given)
{
    return reading->is_camera ? wsn_address_mend_on_device(given, reading->asked)
                              : wsn_address_mend(given, reading->asked);
}

static wsn_status read_reference(wsn_reading *reading, const char *name, wsn_error *err)
{
    wsn_reference *reference = &reading->answer.reference;
    const xmlNode *body = reading->answer.body;
    const xmlNode *element = wsn_xml_child(body, NULL, name);
    if (!element)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s has no %s", body->name, name);

    WSN_TRY(wsn_value_reference(element, reference, err));
    g_autofree char *given = reference->address;
    reference->address = wsn_reading_address(reading, given ? given : "");
    return WSN_OK;
}

wsn_status wsn_read_subscription(wsn_reading *reading, wsn_error *err)
{
    WSN_TRY(read_reference(reading, "SubscriptionReference", err));
    return wsn_read_lease(reading, err);
}

wsn_status wsn_read_pull_point(wsn_reading *reading, wsn_error *err)
{
    return read_reference(reading, "PullPoint", err);
}

wsn_status wsn_read_ids(wsn_reading *reading, wsn_error *err G_GNUC_UNUSED)
{
    g_auto(GStrv) texts = g_strsplit(reading->message_ids ? reading->message_ids : "", ",", -1);
    wsn_id id;

    reading->items = g_array_new(FALSE, FALSE, sizeof(wsn_id));
    for (char **text = texts; *text && wsn_id_parse(g_strstrip(*text), &id); text++)
        g_array_append_val(reading->items, id);
    reading->answer.ids = (const wsn_id *)reading->items->data;
    reading->answer.count = reading->items->len;
    return WSN_OK;
}

static void clear_fetched(void *item)
{
    wsn_message_unref(((wsn_fetched *)item)->message);
}

static void add_fetched(wsn_reading *reading, wsn_message fields, const xmlNode *payload,
                        wsn_position position)
{
    g_autoptr(GString) text = g_string_new(NULL);
    wsn_xml_append_element(text, payload);
    fields.payload = text->str;
    fields.payload_bytes = text->len;
    fields.time_ms = wsn_wall_ms();

    if (!reading->items) {
        reading->items = g_array_new(FALSE, FALSE, sizeof(wsn_fetched));
        g_array_set_clear_func(reading->items, clear_fetched);
    }
    wsn_fetched fetched = { wsn_message_new(&fields), position };
    g_array_append_val(reading->items, fetched);
    reading->answer.fetched = (const wsn_fetched *)reading->items->data;
    reading->answer.count = reading->items->len;
}

wsn_status wsn_read_current(wsn_reading *reading, wsn_error *err)
{
    const xmlNode *payload = wsn_value_first(reading->answer.body);
    if (!payload)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s is empty", reading->answer.body->name);
    add_fetched(reading, (wsn_message){ 0 }, payload, 0);
    return WSN_OK;
}

/* The peer may have given the message up already, so a topic that makes no sense is left out
 * rather than the message. */
static wsn_topic *read_topic(const xmlNode *holder, const wsn_topic_set *set)
{
    const xmlNode *element = wsn_xml_child(holder, NULL, "Topic");
    g_autoptr(wsn_expression) expression = element ? wsn_expression_from_element(element) : NULL;
    wsn_topic *topic = NULL;
    if (expression)
        wsn_topic_parse(expression, set, &topic, NULL);
    return topic;
}

static void read_message(wsn_reading *reading, const xmlNode *holder, const wsn_topic_set *set,
                         const wsn_trail *trail)
{
    const xmlNode *payload = wsn_value_first(wsn_xml_child(holder, NULL, "Message"));
    const xmlNode *reference = wsn_xml_child(holder, NULL, "ProducerReference");
    g_autoptr(wsn_topic) topic = read_topic(holder, set);
    g_autoptr(GString) producer = g_string_new(NULL);
    wsn_message fields = { .id = trail->id, .hops = trail->hops };

    if (!wsn_id_equal(&trail->origin, &trail->id))
        fields.origin = trail->origin;
    for (const xmlNode *part = wsn_value_first(reference); part; part = wsn_value_next(part))
        wsn_xml_append_element(producer, part);
    fields.producer = producer->len ? producer->str : NULL;
    if (topic) {
        fields.topic = wsn_topic_key(topic);
        fields.topic_text = wsn_topic_text(topic);
        fields.topic_xmlns = wsn_topic_xmlns(topic);
    }
    if (payload)
        add_fetched(reading, fields, payload, trail->position);
}

GPtrArray *wsn_message_holders_new(const xmlNode *body)
{
    GPtrArray *holders = g_ptr_array_new();
    for (const xmlNode *at = wsn_value_first(body); at; at = wsn_value_next(at)) {
        if (wsn_xml_is(at, NULL, "NotificationMessage"))
            g_ptr_array_add(holders, (void *)at);
    }
    return holders;
}

wsn_status wsn_read_messages(wsn_reading *reading, wsn_error *err)
{
    g_autoptr(GPtrArray) holders = wsn_message_holders_new(reading->answer.body);
    g_autoptr(GArray) trails = NULL;
    g_autoptr(wsn_topic_set) set = wsn_topic_set_new(false);

    WSN_TRY(wsn_trail_read(reading->header, holders->len, &trails, err));
    WSN_TRY(wsn_topic_set_finish(set, err));
    for (guint i = 0; i < holders->len; i++)
        read_message(reading, holders->pdata[i], set,
                     trails ? &g_array_index(trails, wsn_trail, i) : &(wsn_trail){ 0 });
    return WSN_OK;
}

wsn_status wsn_notify_read(const char *body, size_t bytes, const char *content_type,
                           GPtrArray **messages, wsn_error *err)
{
    const wsn_http_response sent = { .content_type = content_type,
                                     .body = body,
                                     .body_bytes = bytes };
    g_autoptr(xmlDoc) doc = NULL;
    WSN_TRY(wsn_response_parse(&sent, &doc, err));

    const xmlNode *root = xmlDocGetRootElement(doc);
    wsn_reading reading = {
        .header = wsn_xml_child(root, NULL, "Header"),
        .answer.body = wsn_xml_child(wsn_xml_child(root, NULL, "Body"), NULL, "Notify"),
    };
    if (!reading.answer.body)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "this address takes only a Notify in a SOAP envelope");
    WSN_TRY(wsn_read_messages(&reading, err));

    g_autoptr(GArray) items = reading.items;
    *messages = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_message_unref);
    for (size_t i = 0; i < reading.answer.count; i++)
        g_ptr_array_add(*messages, wsn_message_ref(reading.answer.fetched[i].message));
    return WSN_OK;
}
