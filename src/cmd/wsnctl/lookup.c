#include "cmd/wsnctl/lookup.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "cmd/wsnctl/vigil.h"

char **ctl_parse_attributes(const ctl_command *command, char **arguments,
                            const GOptionEntry *entries, const ctl_connection *connection)
{
    const GOptionEntry *tables[] = { entries, connection->entries, NULL };
    g_auto(GStrv) operands = ctl_parse(command, arguments, tables, 0, G_MAXUINT);
    if (!operands)
        return NULL;
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    for (char **operand = operands; *operand; operand++) {
        char *sign = strchr(*operand, '=');
        if (!sign) {
            ctl_misused(command, "write an attribute as room=302, and a topic after --topic");
            return NULL;
        }
        *sign = '\0';
        g_strv_builder_add_many(pairs, *operand, sign + 1, NULL);
    }
    return g_strv_builder_end(pairs);
}

/* Attributes are a list, because a name may come more than once. */
static json_t *describe(const wsn_publisher *publisher)
{
    json_t *topics = json_array(), *attributes = json_array();
    for (const char *const *topic = publisher->topics; *topic; topic++)
        json_array_append_new(topics, json_string(*topic));
    for (const char *const *pair = publisher->attributes; *pair; pair += 2)
        json_array_append_new(attributes, json_pack("{ss ss}", "name", pair[0], "value", pair[1]));
    wsn_time_text end = wsn_time_format(publisher->ends_ms);
    return json_pack("{ss ss? ss? so so ss?}", "id", publisher->id, "name", publisher->name,
                     "address", publisher->address, "topics", topics, "attributes", attributes,
                     "ends", publisher->ends_ms ? end.text : NULL);
}

static char *as_attributes(const json_t *list)
{
    json_auto_t *words = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *pair = json_array_get(list, i);
        json_array_append_new(
            words, json_sprintf("%s=%s", ctl_text(pair, "name"), ctl_text(pair, "value")));
    }
    return ctl_as_words(words);
}

static void collect(void *items, const wsn_publisher *publisher)
{
    json_array_append_new(items, describe(publisher));
}

static wsn_status list(const ctl_connection *connection, const wsn_query *query, bool as_json,
                       wsn_error *err)
{
    static const ctl_column columns[] = {
        { "ID", "id", NULL },
        { "NAME", "name", NULL },
        { "ENDS", "ends", NULL },
        { "ADDRESS", "address", NULL },
        { "TOPICS", "topics", ctl_as_words },
        { "ATTRIBUTES", "attributes", as_attributes },
        { 0 },
    };
    json_auto_t *items = json_array();
    g_autoptr(wsn_broker) broker = NULL;
    WSN_TRY(ctl_connect(connection, (wsn_options){ 0 }, &broker, err));
    WSN_TRY(wsn_look_up(broker, query, collect, items, err));
    ctl_print_items(items, columns, as_json, "no registration matches");
    return WSN_OK;
}

typedef struct {
    bool as_json;
    ctl_vigil vigil;
} watching;

static void tell(watching *self, const char *event, const wsn_publisher *publisher)
{
    json_auto_t *item = describe(publisher);
    json_object_set_new(item, "event", json_string(event));
    g_autofree char *topics = ctl_as_words(json_object_get(item, "topics"));
    g_autofree char *attributes = as_attributes(json_object_get(item, "attributes"));
    g_autofree char *json = json_dumps(item, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (self->as_json)
        puts(json);
    else
        ctl_say("%s %s %s %s", event, publisher->id, topics, attributes);
    ctl_vigil_flush(&self->vigil);
}

static void on_present(void *self, const wsn_publisher *publisher)
{
    tell(self, "present", publisher);
}

static void on_change(void *self, const wsn_publisher *publisher)
{
    tell(self, publisher->has_lapsed ? "lapsed" : "appeared", publisher);
}

/* Changes wait until those present are listed, so that the last word on each is the true one. */
static wsn_status watch(const ctl_connection *connection, const wsn_query *query, bool as_json,
                        wsn_error *err)
{
    watching self = { .as_json = as_json };
    g_autoptr(wsn_broker) broker = NULL;
    wsn_subscription *subscription;
    WSN_TRY(ctl_vigil_connect(connection, (wsn_options){ 0 }, &broker, err));
    WSN_TRY(wsn_watch(broker, query, on_change, &self, &subscription, err));
    wsn_pause(subscription);
    WSN_TRY(wsn_look_up(broker, query, on_present, &self, err));
    wsn_resume(subscription);
    fputs("watching; stop with Ctrl-C\n", stderr);
    return ctl_vigil_keep(&self.vigil, subscription, err);
}

static int run(const ctl_command *command, char **arguments)
{
    g_auto(ctl_connection) connection;
    ctl_connection_init(&connection);
    g_autofree char *id = NULL, *topic = NULL;
    gboolean watches = false, as_json = false;
    const GOptionEntry entries[] = {
        { "id", 0, 0, G_OPTION_ARG_FILENAME, &id, "Only the one with this id", "ID" },
        { "topic", 0, 0, G_OPTION_ARG_FILENAME, &topic, "Only those who may publish on it",
          "TOPIC" },
        { "watch", 0, 0, G_OPTION_ARG_NONE, &watches, "Go on to tell who appears or lapses", NULL },
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL },
        { 0 },
    };
    g_auto(GStrv) attributes = ctl_parse_attributes(command, arguments, entries, &connection);
    if (!attributes)
        return CTL_MISUSED;

    wsn_error err;
    const wsn_query query = { id, topic, (const char *const *)attributes };
    return (watches ? watch : list)(&connection, &query, as_json, &err) ? ctl_fail(&err) : CTL_OK;
}

const ctl_command ctl_lookup = {
    "lookup",
    "[NAME=VALUE...]",
    "Search the registered publishers by attribute, topic or id",
    "  wsnctl lookup room=302\n"
    "  wsnctl lookup --topic 'heat//.' --watch --json",
    run,
};
