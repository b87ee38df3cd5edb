#include "admin/describe.h"

#include <string.h>

#include "base/text.h"

enum {
    EXCERPT_BYTES = 400
};

json_t *wsn_describe_time(int64_t time_ms)
{
    return time_ms ? json_string(wsn_time_format(time_ms).text) : json_null();
}

json_t *wsn_describe_id(const wsn_id *id)
{
    return wsn_id_is_set(id) ? json_string(wsn_id_format(id).text) : json_null();
}

json_t *wsn_describe_address(const char *address)
{
    if (!address)
        return json_null();
    g_autofree char *printable = wsn_text_printable(address);
    g_autofree char *shown = wsn_text_without_passwords(printable);
    return json_string(shown);
}

const char *wsn_describe_state(const wsn_resource *resource, const wsn_queue_state *state)
{
    return resource->paused_ms ? "paused" : state->failing_since_ms ? "failing" : "active";
}

static json_t *describe_pairs(char *const *pairs)
{
    json_t *object = json_object();
    for (; pairs && *pairs; pairs += 2)
        json_object_set_new(object, pairs[0], json_string(pairs[1]));
    return object;
}

static json_t *describe_filter(wsn_filter_kind kind, const wsn_expression *expression)
{
    static const char *const kinds[] = { [WSN_FILTER_TOPIC] = "topic",
                                         [WSN_FILTER_CONTENT] = "content",
                                         [WSN_FILTER_PROPERTIES] = "properties",
                                         [WSN_FILTER_PRODUCER] = "producer" };
    return json_pack("{ssssss?so}", "kind", kinds[kind], "text", expression->text, "dialect",
                     expression->dialect, "prefixes", describe_pairs(expression->bindings));
}

static json_t *describe_filters(const wsn_resource *resource)
{
    json_t *array = json_array();
    g_autoptr(GArray) filters =
        resource->selector ? wsn_selector_to_filters(resource->selector) : wsn_filters_new();
    for (guint i = 0; !resource->selector && resource->topics && i < resource->topics->len; i++)
        wsn_filters_adopt(filters, WSN_FILTER_TOPIC,
                          wsn_pattern_to_expression(resource->topics->pdata[i]));
    for (guint i = 0; i < filters->len; i++) {
        const wsn_filter *filter = &g_array_index(filters, wsn_filter, i);
        json_array_append_new(array, describe_filter(filter->kind, filter->expression));
    }
    return array;
}

static json_t *describe_queue(const wsn_resource *resource, const wsn_queue_state *state)
{
    return json_pack("{sssIsIsososososb}", "state", wsn_describe_state(resource, state), "backlog",
                     (json_int_t)state->count, "backlog_bytes", (json_int_t)state->bytes, "oldest",
                     wsn_describe_time(state->oldest_ms), "failing_since",
                     wsn_describe_time(state->failing_since_ms), "last_error",
                     wsn_describe_address(state->last_error), "last_read",
                     wsn_describe_time(state->read_ms), "full", resource->is_full);
}

json_t *wsn_describe_resource(wsn_realm *realm, const wsn_resource *resource,
                              const wsn_queue_state *state)
{
    static const char *const origins[] = {
        [WSN_FROM_CLIENT] = "client", [WSN_FROM_FILE] = "file", [WSN_FROM_HOST] = "host"
    };
    json_t *object = json_pack(
        "{sossssssss?ss?sosososo}", "id", wsn_describe_id(&resource->id), "kind",
        wsn_resource_noun(resource->kind), "realm", wsn_realm_name(realm), "origin",
        origins[resource->origin], "name", resource->name, "owner", resource->owner.identity,
        "address", wsn_describe_address(resource->peer.address), "filters",
        describe_filters(resource), "created", wsn_describe_time(resource->created_ms), "expires",
        wsn_describe_time(resource->lease.ends_ms));
    if (resource->kind == WSN_SUBSCRIPTION)
        json_object_update_new(
            object,
            json_pack(
                "{sssbsiso}", "soap", resource->soap_version == WSN_SOAP_12 ? "1.2" : "1.1", "raw",
                resource->raw, "batch",
                (int)(resource->batch ? resource->batch : wsn_realm_get_settings(realm).batch),
                "paused_since", wsn_describe_time(resource->paused_ms)));
    if (resource->kind == WSN_REGISTRATION)
        json_object_update_new(object, json_pack("{sbso}", "demand", resource->demand, "attributes",
                                                 describe_pairs(resource->attributes)));
    if (state)
        json_object_update_new(object, describe_queue(resource, state));
    return object;
}

/* Leaves out the root's namespace declarations, which could fill it. */
static json_t *excerpt_of(const char *payload)
{
    const char *rest = payload + strcspn(payload, " >");
    g_autoptr(GString) text = g_string_new_len(payload, rest - payload);
    while (g_str_has_prefix(rest, " xmlns:") || g_str_has_prefix(rest, " xmlns=")) {
        const char *opening = strpbrk(rest, "\"'");
        const char *closing = opening ? strchr(opening + 1, *opening) : NULL;
        if (!closing)
            break;
        rest = closing + 1;
    }
    g_string_append_len(text, rest, (gssize)strnlen(rest, EXCERPT_BYTES));
    const char *end = NULL;
    g_utf8_validate_len(text->str, MIN(text->len, EXCERPT_BYTES), &end);
    return json_stringn(text->str, (size_t)(end - text->str));
}

json_t *wsn_describe_message(const wsn_message *message, bool is_whole)
{
    return json_pack("{sososs?ss?ss?sosIso}", "id", wsn_describe_id(&message->id), "time",
                     wsn_describe_time(message->time_ms), "topic", message->topic, "publisher",
                     message->publisher, "producer", message->producer, "origin",
                     wsn_describe_id(&message->origin), "bytes", (json_int_t)message->payload_bytes,
                     is_whole ? "payload" : "excerpt",
                     is_whole ? json_stringn(message->payload, message->payload_bytes)
                              : excerpt_of(message->payload));
}

json_t *wsn_describe_publication(wsn_realm *realm, const wsn_publication *publication,
                                 bool is_whole)
{
    json_t *object = wsn_describe_message(publication->message, is_whole);
    json_object_update_new(object, json_pack("{sssIsI}", "realm", wsn_realm_name(realm), "position",
                                             (json_int_t)publication->position, "recipients",
                                             (json_int_t)publication->recipient_count));
    return object;
}

void wsn_describe_label(json_t *object, const char *label)
{
    g_auto(GStrv) parts = g_strsplit(label ? label : "", " ", 2);
    json_object_update_new(object, json_pack("{ss?ss?}", "resource", parts[0], "consumer",
                                             parts[0] ? parts[1] : NULL));
}

json_t *wsn_describe_dead_letter(wsn_realm *realm, const wsn_dead_letter *letter, bool is_whole)
{
    json_t *object = json_pack(
        "{sIsssososo}", "id", (json_int_t)letter->id, "realm", wsn_realm_name(realm), "reason",
        wsn_describe_address(letter->reason), "buried", wsn_describe_time(letter->buried_ms),
        "message", wsn_describe_message(letter->message, is_whole));
    wsn_describe_label(object, letter->label);
    return object;
}

wsn_status wsn_describe_queues(wsn_realm *realm, const GPtrArray *resources, GArray **out,
                               wsn_error *err)
{
    if (resources->len == 0) {
        *out = g_array_new(FALSE, FALSE, sizeof(wsn_queue_state));
        return WSN_OK;
    }
    g_autofree wsn_key *keys = g_new(wsn_key, resources->len);
    for (guint i = 0; i < resources->len; i++)
        keys[i] = ((const wsn_resource *)resources->pdata[i])->key;
    wsn_waiter waiter;
    wsn_store_describe(wsn_realm_store(realm), keys, resources->len, wsn_waiter_done(&waiter));
    return wsn_wait(&waiter, out, err);
}
