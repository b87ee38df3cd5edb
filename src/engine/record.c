#include "engine/record.h"

#include <jansson.h>
#include <stddef.h>
#include <string.h>

#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    TEXT,
    TEXTS,
    ID,
    FLAG,
    SMALL_NUMBER, /* unsigned, or an enum */
    NUMBER,
} field_type;

#define FIELD(name, type, member)                                                                  \
    {                                                                                              \
        name, type, offsetof(wsn_resource, member)                                                 \
    }

/* A field that is zero is left out. */
static const struct {
    const char *name;
    field_type type;
    size_t offset;
} fields[] = {
    FIELD("id", ID, id),
    FIELD("created_ms", NUMBER, created_ms),
    FIELD("owner", TEXT, owner.identity),
    FIELD("owner_address", TEXT, owner.address),
    FIELD("owner_trust", SMALL_NUMBER, owner.trust),
    FIELD("owner_is_user", FLAG, owner.is_user),
    FIELD("origin", SMALL_NUMBER, origin),
    FIELD("name", TEXT, name),
    FIELD("ends_ms", NUMBER, lease.ends_ms),
    FIELD("lease_is_duration", FLAG, lease.is_duration),
    FIELD("address", TEXT, peer.address),
    FIELD("parameters", TEXT, peer.parameters),
    FIELD("extras", TEXT, peer.extras),
    FIELD("soap", SMALL_NUMBER, soap_version),
    FIELD("notes", TEXT, notes),
    FIELD("raw", FLAG, raw),
    FIELD("batch", SMALL_NUMBER, batch),
    FIELD("drops_oldest", FLAG, drops_oldest),
    FIELD("pull_point", ID, pull_point),
    FIELD("paused_ms", NUMBER, paused_ms),
    FIELD("full", FLAG, is_full),
    FIELD("retry_serial", NUMBER, retry_serial),
    FIELD("skip_through", NUMBER, skip_through),
    FIELD("demand", FLAG, demand),
    FIELD("secret", ID, secret),
    FIELD("attributes", TEXTS, attributes),
    FIELD("stamp", TEXT, stamp),
};

static json_t *texts_to_json(char *const *texts)
{
    json_t *array = json_array();
    for (; texts && *texts; texts++)
        json_array_append_new(array, json_string(*texts));
    return array;
}

static char **texts_from_json(const json_t *array)
{
    char **texts = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++)
        texts[i] = g_strdup(json_string_value(json_array_get(array, i)));
    return texts;
}

static json_t *field_to_json(field_type type, const void *field)
{
    switch (type) {
    case TEXT:
        return json_string(*(char *const *)field);
    case TEXTS:
        return *(char **const *)field ? texts_to_json(*(char **const *)field) : NULL;
    case ID:
        return wsn_id_is_set(field) ? json_string(wsn_id_format(field).text) : NULL;
    case FLAG:
        return *(const bool *)field ? json_true() : NULL;
    case SMALL_NUMBER:
        return *(const unsigned *)field ? json_integer(*(const unsigned *)field) : NULL;
    default:
        return *(const int64_t *)field ? json_integer(*(const int64_t *)field) : NULL;
    }
}

static void field_from_json(field_type type, void *field, const json_t *value)
{
    switch (type) {
    case TEXT:
        *(char **)field = g_strdup(json_string_value(value));
        break;
    case TEXTS:
        *(char ***)field = texts_from_json(value);
        break;
    case ID:
        wsn_id_parse(json_is_string(value) ? json_string_value(value) : "", field);
        break;
    case FLAG:
        *(bool *)field = json_is_true(value);
        break;
    case SMALL_NUMBER:
        *(unsigned *)field = (unsigned)json_integer_value(value);
        break;
    default:
        *(int64_t *)field = json_integer_value(value);
    }
}

/* [kind, dialect, text, bindings] */
static json_t *filter_to_json(wsn_filter_kind kind, const wsn_expression *expression)
{
    return json_pack("[is?so]", (int)kind, expression->dialect, expression->text,
                     texts_to_json(expression->bindings));
}

static GArray *filters_from_json(const json_t *array)
{
    GArray *filters = wsn_filters_new();
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *row = json_array_get(array, i);
        const char *text = json_string_value(json_array_get(row, 2));
        wsn_expression *expression =
            wsn_expression_new(json_string_value(json_array_get(row, 1)), text ? text : "");
        g_strfreev(expression->bindings);
        expression->bindings = texts_from_json(json_array_get(row, 3));
        wsn_filters_adopt(filters, (wsn_filter_kind)json_integer_value(json_array_get(row, 0)),
                          expression);
    }
    return filters;
}

static json_t *selector_to_json(const wsn_selector *selector)
{
    json_t *array = json_array();
    g_autoptr(GArray) filters = wsn_selector_to_filters(selector);
    for (guint i = 0; i < filters->len; i++) {
        const wsn_filter *filter = &g_array_index(filters, wsn_filter, i);
        json_array_append_new(array, filter_to_json(filter->kind, filter->expression));
    }
    return array;
}

static json_t *patterns_to_json(const GPtrArray *patterns)
{
    json_t *array = json_array();
    for (guint i = 0; i < patterns->len; i++) {
        g_autoptr(wsn_expression) expression = wsn_pattern_to_expression(patterns->pdata[i]);
        json_array_append_new(array, filter_to_json(WSN_FILTER_TOPIC, expression));
    }
    return array;
}

char *wsn_record_body(const wsn_resource *resource)
{
    g_autoptr(json_t) body = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        json_t *value = field_to_json(fields[i].type, (const char *)resource + fields[i].offset);
        if (value)
            json_object_set_new_nocheck(body, fields[i].name, value);
    }
    if (resource->selector)
        json_object_set_new(body, "filters", selector_to_json(resource->selector));
    if (resource->topics)
        json_object_set_new(body, "topics", patterns_to_json(resource->topics));
    return json_dumps(body, JSON_COMPACT);
}

static wsn_status read_expressions(const json_t *body, wsn_resource *resource, wsn_error *err)
{
    if (json_object_get(body, "filters")) {
        g_autoptr(GArray) filters = filters_from_json(json_object_get(body, "filters"));
        WSN_TRY(wsn_selector_parse(filters, NULL, &resource->selector, err));
    }
    if (!json_object_get(body, "topics"))
        return WSN_OK;
    g_autoptr(GArray) topics = filters_from_json(json_object_get(body, "topics"));
    for (guint i = 0; i < topics->len; i++) {
        wsn_pattern *pattern = NULL;
        WSN_TRY(wsn_pattern_parse(g_array_index(topics, wsn_filter, i).expression, NULL, &pattern,
                                  err));
        wsn_resource_adopt_topic(resource, pattern);
    }
    return WSN_OK;
}

static bool find_kind(const char *name, wsn_resource_kind *kind)
{
    for (*kind = WSN_SUBSCRIPTION; *kind <= WSN_REGISTRATION; (*kind)++)
        if (strcmp(name, wsn_resource_folder(*kind)) == 0)
            return true;
    return false;
}

bool wsn_record_is_resource(const char *kind)
{
    wsn_resource_kind unused;
    return find_kind(kind, &unused);
}

wsn_status wsn_record_to_resource(const wsn_record *record, wsn_resource **out, wsn_error *err)
{
    wsn_resource_kind kind;
    g_autoptr(json_t) body = json_loads(record->body, 0, NULL);
    if (!find_kind(record->kind, &kind) || !json_is_object(body))
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "the record is damaged");

    g_autoptr(wsn_resource) resource = wsn_resource_new(kind);
    resource->key = record->key;
    resource->version = record->version;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const json_t *value = json_object_get(body, fields[i].name);
        if (value)
            field_from_json(fields[i].type, (char *)resource + fields[i].offset, value);
    }
    WSN_TRY(read_expressions(body, resource, err));
    *out = g_steal_pointer(&resource);
    return WSN_OK;
}

char *wsn_record_label(const wsn_resource *resource)
{
    if (!resource->peer.address)
        return g_strdup(resource->name ? resource->name : wsn_resource_noun(resource->kind));
    g_autofree char *address = wsn_text_without_passwords(resource->peer.address);
    return resource->name ? g_strdup_printf("%s (%s)", resource->name, address)
                          : g_steal_pointer(&address);
}

/* Nodes that start together then cannot both make the same standing resource. */
static char *unique_name(const wsn_resource *resource)
{
    if (resource->origin != WSN_FROM_FILE)
        return g_strdup(wsn_id_format(&resource->id).text);
    return g_strjoin(" ", resource->name, resource->peer.address, NULL);
}

static char *partition_of(const wsn_resource *resource)
{
    if (resource->origin == WSN_FROM_HOST)
        return g_strdup("node:");
    /* A pull point shares a node with the subscriptions that feed it. */
    if (wsn_id_is_set(&resource->pull_point))
        return g_strdup(wsn_id_format(&resource->pull_point).text);
    char *host = NULL;
    if (resource->kind == WSN_SUBSCRIPTION && resource->peer.address)
        g_uri_split(resource->peer.address, G_URI_FLAGS_NONE, NULL, NULL, &host, NULL, NULL, NULL,
                    NULL, NULL);
    return host ? host : g_strdup(wsn_id_format(&resource->id).text);
}

void wsn_record_write(wsn_store *store, const wsn_resource *resource, wsn_done done)
{
    g_autofree char *name = unique_name(resource);
    g_autofree char *body = wsn_record_body(resource);
    g_autofree char *partition = partition_of(resource);
    g_autofree char *description = wsn_record_label(resource);
    g_autofree char *label = g_strjoin(" ", wsn_id_format(&resource->id).text, description, NULL);
    wsn_store_write(store,
                    &(wsn_record){ .key = resource->key,
                                   .version = resource->version,
                                   .kind = wsn_resource_folder(resource->kind),
                                   .name = name,
                                   .body = body,
                                   .partition = partition,
                                   .label = label,
                                   .keeps_dead_letters = resource->origin != WSN_FROM_CLIENT },
                    done);
}
