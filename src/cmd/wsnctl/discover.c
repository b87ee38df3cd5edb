#include <string.h>

#include "base/done.h"
#include "cmd/wsnctl/command.h"
#include "cmd/wsnctl/items.h"
#include "discovery/search.h"

#define ONVIF_SCOPE "onvif://www.onvif.org/"

typedef struct {
    wsn_loop *loop;
    wsn_search_options options;
    wsn_search *search;
    wsn_done done;
} survey;

static void add_text(json_t *item, const char *member, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *list = json_object_get(item, member);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_array_get(list, i)), valid) == 0)
            return;
    if (list)
        json_array_append_new(list, json_string(valid));
    else
        json_object_set_new(item, member, json_string(valid));
}

static void add_scope(json_t *item, const char *scope)
{
    static const char *const known[][2] = { { WSN_GROUP_SCOPE, "groups" },
                                            { ONVIF_SCOPE "name/", "name" },
                                            { ONVIF_SCOPE "hardware/", "hardware" } };
    add_text(item, "scopes", scope);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (!g_str_has_prefix(scope, known[i][0]))
            continue;
        const char *value = scope + strlen(known[i][0]);
        g_autofree char *plain = g_uri_unescape_string(value, NULL);
        add_text(item, known[i][1], plain ? plain : value);
    }
}

/* Cheap cameras share one id, so a device is told apart by its address too. */
static json_t *item_for(json_t *items, const wsn_sighting *sighting)
{
    enum {
        MAX_LISTED = 64
    };
    const wsn_service *service = sighting->service;
    g_autofree char *key =
        g_strconcat(service->id, " ", sighting->is_broker ? "" : service->addresses[0], NULL);
    json_t *item = json_object_get(items, key);
    if (!item) {
        item =
            json_pack("{ss ss s[] s[] s[] s[]}", "kind", sighting->is_broker ? "broker" : "device",
                      "id", service->id, "addresses", "groups", "scopes", "senders");
        json_object_set_new(items, key, item);
    }
    for (size_t i = 0; i < MAX_LISTED && service->addresses[i]; i++)
        add_text(item, "addresses", service->addresses[i]);
    for (size_t i = 0; i < MAX_LISTED && service->scopes[i]; i++)
        add_scope(item, service->scopes[i]);
    add_text(item, "senders", wsn_ip_format(&sighting->sender).text);
    return item;
}

static int compare_sightings(const void *a, const void *b)
{
    const wsn_sighting *first = *(wsn_sighting *const *)a, *second = *(wsn_sighting *const *)b;
    if (first->is_broker != second->is_broker)
        return first->is_broker ? -1 : 1;

    /* The address that other machines can use comes first. */
    int order = (wsn_ip_kind_of(&first->sender) == WSN_IP_LOOPBACK) -
                (wsn_ip_kind_of(&second->sender) == WSN_IP_LOOPBACK);
    return order ? order
                 : memcmp(first->sender.bytes, second->sender.bytes, sizeof first->sender.bytes);
}

static void on_searched(void *context, const GPtrArray *sightings)
{
    const survey *self = context;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)sightings, NULL, NULL);
    g_ptr_array_sort(sorted, compare_sightings);

    json_auto_t *by_key = json_object();
    json_t *items = json_array();
    for (guint i = 0; i < sorted->len; i++) {
        json_t *item = item_for(by_key, sorted->pdata[i]);
        if (json_object_size(by_key) > json_array_size(items))
            json_array_append(items, item);
    }
    wsn_search_free(self->search);
    wsn_done_succeed(self->done, items);
}

static void start(void *context)
{
    survey *self = context;
    wsn_error err;
    if (wsn_search_start(self->loop, &self->options, on_searched, self, &self->search, &err))
        wsn_done_fail(self->done, &err);
}

static wsn_status search(const wsn_search_options *options, json_t **items, wsn_error *err)
{
    survey self = { .options = *options };
    WSN_TRY(wsn_loop_open(0, &self.loop, err));
    wsn_waiter waiter;
    self.done = wsn_waiter_done(&waiter);
    wsn_loop_post(self.loop, start, &self);
    wsn_status status = wsn_wait(&waiter, items, err);
    wsn_loop_close(self.loop);
    return status;
}

static void print(const json_t *items, bool as_json)
{
    static const ctl_column columns[] = {
        { "KIND", "kind", NULL },
        { "ID", "id", NULL },
        { "GROUPS", "groups", ctl_as_words },
        { "NAME", "name", NULL },
        { "HARDWARE", "hardware", NULL },
        { "ADDRESSES", "addresses", ctl_as_words },
        { 0 },
    };
    ctl_print_items(
        items, columns, as_json,
        "nothing answered; a broker needs discovery = true, and multicast does not cross routers");
}

static int run(const ctl_command *command, char **arguments)
{
    g_autofree char *host = NULL;
    double seconds = 2;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        { "host", 0, 0, G_OPTION_ARG_FILENAME, &host, "Ask only this address, by unicast", "IP" },
        { "wait", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, "How long to collect answers (2)",
          "SECONDS" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL },
        { 0 },
    };
    g_auto(GStrv) groups =
        ctl_parse(command, arguments, (const GOptionEntry *[]){ entries, NULL }, 0, 16);
    if (!groups)
        return CTL_MISUSED;

    wsn_error err;
    wsn_ip ip;
    for (char **group = groups; *group; group++)
        if (wsn_group_check(*group, &err) != WSN_OK)
            return ctl_misused(command, "a search %s", err.text);
    if (host && !wsn_ip_parse(host, &ip))
        return ctl_misused(command, "--host takes an IP address, such as 192.0.2.7");
    if (!(seconds >= 0.5 && seconds <= 600))
        return ctl_misused(command, "--wait takes 0.5 to 600 seconds");

    json_auto_t *items = NULL;
    const wsn_search_options options = { .groups = (const char *const *)groups,
                                         .finds_devices = !*groups,
                                         .host = host ? &ip : NULL,
                                         .duration_ms = (int64_t)(seconds * 1000) };
    if (search(&options, &items, &err) != WSN_OK)
        return ctl_fail(&err);
    print(items, as_json);
    return CTL_OK;
}

const ctl_command ctl_discover = {
    "discover",
    "[GROUP...]",
    "List the brokers and ONVIF devices on this machine's links, or the brokers of some groups",
    "  wsnctl discover\n"
    "  wsnctl discover plant --json",
    run,
};
