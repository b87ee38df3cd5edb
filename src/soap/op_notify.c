/* Notify, and the POST of a bare document. */
#include "soap/request.h"

#include "engine/publish.h"
#include "soap/envelope_trail.h"

enum {
    MAX_REPORTED_IDS = 64, /* more would not fit the header buffers of common proxies */
    VISITED_BINDING_BYTES = 16 * 1024 * 1024, /* what bindings may add where no listener says */
};

typedef struct {
    size_t count;
    wsn_id ids[];
} receipt;

/* The messages of one request. Their payloads and producers stand in one text, in that order and
 * each ended by a NUL, so the pointers to them are set last. */
typedef struct {
    wsn_notification *notifications;
    size_t count;
    GString *text;
    GArray *trails; /* wsn_trail, or NULL */
} publication;

static publication new_publication(const wsn_request *request, size_t count)
{
    return (publication){ .notifications = g_new0(wsn_notification, count),
                          .count = count,
                          .text = g_string_sized_new(request->exchange->body_bytes + 512) };
}

static void clear_publication(publication *self)
{
    for (size_t i = 0; i < self->count; i++)
        wsn_expression_free((wsn_expression *)self->notifications[i].topic);
    g_free(self->notifications);
    g_string_free(self->text, TRUE);
    g_clear_pointer(&self->trails, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(publication, clear_publication)

static wsn_status add_texts(wsn_request *request, GString *text, wsn_notification *notification,
                            const xmlNode *payload, const wsn_reference *producer, wsn_error *err)
{
    size_t start = text->len;
    wsn_xml_append_element(text, payload);
    notification->payload_bytes = text->len - start;
    g_string_append_c(text, '\0');
    if (producer && producer->address)
        wsn_value_append_reference(text, producer);
    g_string_append_c(text, '\0');
    return wsn_request_charge(request, text->len - start - 2, err);
}

static void point_into_text(publication *self)
{
    const char *at = self->text->str;
    for (size_t i = 0; i < self->count; i++) {
        wsn_notification *notification = &self->notifications[i];
        notification->payload = at;
        at += notification->payload_bytes + 1;
        notification->producer = *at ? at : NULL;
        at += strlen(at) + 1;
    }
}

static void publish(wsn_request *request, const publication *self, const wsn_publish_target *target)
{
    receipt *issued = request->state = g_malloc(sizeof *issued + self->count * sizeof(wsn_id));
    issued->count = self->count;
    wsn_realm_publish(request->mount->realm, &request->caller, target, self->notifications,
                      self->count, issued->ids, wsn_request_done(request));
}

static void acknowledge(wsn_request *request, void *result)
{
    (void)result;
    const receipt *issued = request->state;
    char ids[MAX_REPORTED_IDS * (sizeof(wsn_id_text) + 1)] = "";
    char *end = ids;
    for (size_t i = 0; i < MIN(issued->count, MAX_REPORTED_IDS); i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), wsn_id_format(&issued->ids[i]).text);

    const char *const headers[] = { WSN_HEADER_ID, ids, NULL };
    request->exchange->reply(request->exchange, &(wsn_reply){ .status = 202, .headers = headers });
}

static wsn_status find_payload(const xmlNode *message, const xmlNode **out, wsn_error *err)
{
    if (!message)
        return wsn_fail(err, WSN_BAD_REQUEST, "NotificationMessage has no Message: add one");
    *out = wsn_value_first(message);
    const char *flaw = wsn_value_has_text(message) ? "text"
                       : !*out                     ? "nothing"
                       : wsn_value_next(*out)      ? "several elements"
                                                   : NULL;
    if (!flaw)
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST, "Message holds %s: give it exactly one element", flaw);
}

static wsn_status read_message(wsn_request *request,
                               const struct wsnt__NotificationMessageHolderType *holder,
                               GString *text, wsn_notification *notification, wsn_error *err)
{
    if (holder->Topic.node) {
        wsn_expression *topic = NULL;
        WSN_TRY(wsn_request_expression(request, holder->Topic.node, WSN_INVALID_TOPIC_EXPRESSION,
                                       &topic, err));
        notification->topic = topic;
    }
    g_auto(wsn_reference) producer = { 0 };
    if (holder->ProducerReference.node)
        WSN_TRY(wsn_value_reference(holder->ProducerReference.node, &producer, err));

    const xmlNode *payload = NULL;
    WSN_TRY(find_payload(holder->Message.node, &payload, err));
    return add_texts(request, text, notification, payload, &producer, err);
}

static wsn_status read_target(wsn_request *request, wsn_publish_target *out, wsn_error *err)
{
    const wsn_target *target = &request->target;
    if (target->place == WSN_AT_RESOURCE && target->kind == WSN_PULL_POINT)
        out->pull_point = target->id;
    else if (target->place == WSN_AT_SECRET)
        out->secret = target->id;
    else
        return WSN_OK;

    /* To the realm, no id would mean all of its subscribers. */
    if (wsn_id_is_set(&target->id))
        return WSN_OK;
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "there is no %s with this address",
                    wsn_resource_noun(target->kind));
}

static wsn_status read_messages(wsn_request *request, const struct _wsnt__Notify *notify,
                                publication *self, wsn_error *err)
{
    if (self->count == 0)
        return wsn_request_require(request, (struct wsn_open){ 0 }, "NotificationMessage", err);
    WSN_TRY(wsn_trail_read(request->parts.header, self->count, &self->trails, err));

    for (size_t i = 0; i < self->count; i++) {
        wsn_notification *notification = &self->notifications[i];
        wsn_status status =
            read_message(request, &notify->NotificationMessage[i], self->text, notification, err);
        if (status != WSN_OK)
            return self->count > 1 ? wsn_error_prefix(err, "message %zu: ", i + 1) : status;
        if (self->trails) {
            notification->origin = g_array_index(self->trails, wsn_trail, i).origin;
            notification->hops = g_array_index(self->trails, wsn_trail, i).hops;
        }
    }
    point_into_text(self);
    return WSN_OK;
}

static wsn_status start_notify(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnt__Notify *notify = input;
    wsn_publish_target target = { 0 };
    WSN_TRY(read_target(request, &target, err));
    g_auto(publication) self = new_publication(request, (size_t)notify->__sizeNotificationMessage);
    WSN_TRY(read_messages(request, notify, &self, err));
    publish(request, &self, &target);
    return WSN_OK;
}

static const wsn_operation notify = {
    .start = start_notify,
    .answer = acknowledge,
};

int __wsnd__Notify(struct soap *soap, struct _wsnt__Notify *wsnt__Notify)
{
    return wsn_request_start(soap, &notify, wsnt__Notify);
}

typedef struct {
    wsn_notification_fn each;
    void *context;
} visitor;

static wsn_status visit_messages(wsn_request *request, const void *input, wsn_error *err)
{
    const struct _wsnt__Notify *notify = input;
    const visitor *visit = request->state;
    g_auto(publication) self = new_publication(request, (size_t)notify->__sizeNotificationMessage);
    WSN_TRY(read_messages(request, notify, &self, err));
    for (size_t i = 0; i < self.count; i++)
        WSN_TRY(visit->each(visit->context, &self.notifications[i], err));
    return WSN_OK;
}

wsn_status wsn_endpoint_read_notify(const char *bytes, size_t size, wsn_notification_fn each,
                                    void *context, wsn_error *err)
{
    g_autoptr(xmlDoc) document = NULL;
    WSN_TRY(wsn_xml_parse(bytes, size, NULL, &document, err));
    wsn_request request = {
        .exchange = &(wsn_exchange){ .body_bytes = size },
        .endpoint = &(wsn_endpoint_parts){ .max_body_bytes = size + VISITED_BINDING_BYTES },
        .parts.operation = xmlDocGetRootElement(document),
        .state = &(visitor){ each, context },
    };
    if (wsn_xml_is(request.parts.operation, NULL, "Envelope")) {
        wsn_status status =
            wsn_normalise_envelope(document, &request.parts, &request.manner, &request.target, err);
        wsn_manner_clear(&request.manner);
        WSN_TRY(status);
    }
    if (!wsn_xml_is(request.parts.operation, WSN_NS_WSNT, "Notify")) {
        return wsn_fail(err, WSN_BAD_REQUEST, "this is a %.100s: give a Notify of " WSN_NS_WSNT,
                        request.parts.operation->name);
    }
    return wsn_request_dispatch(&request, &(wsn_operation){ .start = visit_messages }, err);
}

/* Binds the prefixes that the query declares, as in ?xmlns:p=urn:plant. */
static wsn_status bind_prefixes(wsn_expression *topic, const char *query, wsn_error *err)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GHashTable) parameters = g_uri_parse_params(query, -1, "&", 0, &error);
    if (!parameters)
        return wsn_fail(err, WSN_BAD_REQUEST, "the query is malformed: %s", error->message);

    GHashTableIter iterator;
    gpointer name, uri;
    g_hash_table_iter_init(&iterator, parameters);
    while (g_hash_table_iter_next(&iterator, &name, &uri)) {
        if (g_str_has_prefix((const char *)name, "xmlns:"))
            wsn_expression_bind(topic, (const char *)name + strlen("xmlns:"), uri);
    }
    return WSN_OK;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_trail, wsn_trail_clear)

static wsn_status start_bare(wsn_request *request, const void *root, wsn_error *err)
{
    const wsn_exchange *exchange = request->exchange;
    g_auto(publication) self = new_publication(request, 1);
    wsn_expression *topic = wsn_expression_new(NULL, request->topic);
    self.notifications->topic = topic;
    if (exchange->query)
        WSN_TRY(bind_prefixes(topic, exchange->query, err));

    g_auto(wsn_trail) trail = { 0 };
    WSN_TRY(wsn_trail_parse(exchange->header(exchange, WSN_HEADER_ID),
                            exchange->header(exchange, WSN_HEADER_ORIGIN),
                            exchange->header(exchange, WSN_HEADER_HOPS), &trail, err));
    self.notifications->origin = trail.origin;
    self.notifications->hops = trail.hops;

    WSN_TRY(add_texts(request, self.text, self.notifications, root, NULL, err));
    point_into_text(&self);
    publish(request, &self, NULL);
    return WSN_OK;
}

const wsn_operation wsn_bare_publish = {
    .start = start_bare,
    .answer = acknowledge,
};
