#include "discovery/finder.h"

#include <string.h>

#include "discovery/search.h"
#include "http/address.h"

enum {
    SEARCH_MS = 800, /* doubled for each search in a row that nobody answers */
    SEARCHES = 3,
    VISIT_MS = 5000,
    MAX_VISITS = 64,
};

struct wsn_finder {
    wsn_finder_options options;
    char *location, *own_id;
    char *current; /* the last one found, or NULL */
    wsn_timer *timer;

    /* While it looks. */
    wsn_destination *destination;
    wsn_search *search;
    unsigned searches;
    GPtrArray *visits;
    wsn_error objection; /* to the last candidate; without a reason if there was none */
};

/* A request without credentials, which shows that a candidate is there and who vouches for it. */
typedef struct {
    wsn_finder *finder;
    char *url;
    wsn_http_request *request;
} visit;

static const char *group_of(const char *location)
{
    return location + strlen(WSN_DISCOVER);
}

wsn_status wsn_finder_check(const char *location, const wsn_destination *destination,
                            wsn_error *err)
{
    if (*group_of(location))
        WSN_TRY(wsn_group_check(group_of(location), err));
    if (destination && (destination->user || destination->certificate) && !destination->ca)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "anyone on the link can answer for %s, so credentials need a `ca`: your "
                        "own authority, which signs only your brokers' certificates",
                        location);
    return WSN_OK;
}

static void free_visit(void *data)
{
    visit *self = data;
    wsn_http_request_free(self->request);
    g_free(self->url);
    g_free(self);
}

static void finish(wsn_finder *finder, const wsn_error *err)
{
    g_ptr_array_set_size(finder->visits, 0);
    g_clear_pointer(&finder->destination, wsn_destination_free);
    finder->options.found(finder->options.context, err, err ? NULL : finder->current);
}

static void go_on(wsn_finder *finder);

static void on_visited(void *context, const wsn_http_response *response)
{
    visit *self = context;
    wsn_finder *finder = self->finder;
    if (!response->err && response->status < 500) {
        g_free(finder->current);
        finder->current = g_steal_pointer(&self->url);
        finish(finder, NULL);
        return;
    }
    wsn_fail(&finder->objection, WSN_PEER_UNAVAILABLE, "%s: %s", self->url,
             response->err ? response->err->text : "it is out of service");
    g_ptr_array_remove_fast(finder->visits, self);
    go_on(finder);
}

static void pay_visit(wsn_finder *finder, const char *url)
{
    wsn_http_destination to = { .url = url,
                                .credentials = wsn_destination_credentials(finder->destination) };
    to.credentials.user = to.credentials.password = NULL;
    visit *self = g_new(visit, 1);
    *self = (visit){ finder, g_strdup(url),
                     wsn_http_request_new(finder->options.client, finder->options.loop, &to) };
    g_ptr_array_add(finder->visits, self);
    wsn_http_request_send(self->request,
                          &(wsn_http_send){ .method = "GET", .timeout_ms = VISIT_MS }, on_visited,
                          self);
}

/* A neighbour must not point us at what only this machine can reach. */
static bool may_name(const wsn_ip *sender, const char *url, const char *host)
{
    wsn_ip ip;
    if (wsn_address_is_loopback(url))
        return wsn_ip_kind_of(sender) == WSN_IP_LOOPBACK;
    if (wsn_ip_parse(host, &ip))
        return wsn_ip_kind_of(&ip) == WSN_IP_ORDINARY || wsn_ip_same_host(&ip, sender);

    /* Numbers such as 127.1 and 0x7f000001 are addresses to libcurl. */
    return g_regex_match_simple("^([\\w-]+\\.)*[A-Za-z][\\w-]*\\.?$", host, G_REGEX_RAW, 0);
}

static const char *find_objection(const wsn_finder *finder, const wsn_ip *sender, const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    bool is_https = g_str_has_prefix(url, "https://");
    if (!uri || !g_uri_get_host(uri) || g_uri_get_userinfo(uri) ||
        !(is_https || g_str_has_prefix(url, "http://")))
        return "that is not a broker's URL";
    if (!may_name(sender, url, g_uri_get_host(uri)))
        return "that address is not its sender's to give";
    return finder->destination->ca && !is_https ? "with a `ca`, only https will do" : NULL;
}

static void on_searched(void *context, const GPtrArray *sightings)
{
    wsn_finder *finder = context;
    for (guint i = 0; i < sightings->len; i++) {
        const wsn_sighting *sighting = sightings->pdata[i];
        if (!sighting->is_broker || g_str_equal(sighting->service->id, finder->own_id))
            continue;
        for (char **url = sighting->service->addresses; *url; url++) {
            const char *objection = find_objection(finder, &sighting->sender, *url);
            if (objection)
                wsn_fail(&finder->objection, WSN_PEER_UNAVAILABLE, "%s: %s", *url, objection);
            else if (finder->visits->len < MAX_VISITS)
                pay_visit(finder, *url);
        }
    }
    g_clear_pointer(&finder->search, wsn_search_free);
    if (finder->visits->len > 0)
        finder->searches = SEARCHES;
    go_on(finder);
}

static void go_on(wsn_finder *finder)
{
    if (finder->visits->len > 0)
        return;
    const char *groups[] = { group_of(finder->location), NULL };
    const wsn_search_options options = { .groups = *groups[0] ? groups : NULL,
                                         .duration_ms = SEARCH_MS << finder->searches };
    wsn_error err;
    if (finder->searches++ == SEARCHES)
        wsn_fail(&err, WSN_PEER_UNAVAILABLE, "%s finds no broker to use; %s", finder->location,
                 finder->objection.reason
                     ? finder->objection.text
                     : "one must be on this link, with discovery = true and that group");
    else if (wsn_search_start(finder->options.loop, &options, on_searched, finder, &finder->search,
                              &err) == WSN_OK)
        return;
    finish(finder, &err);
}

static void begin(void *context)
{
    wsn_finder *finder = context;
    finder->searches = 0;
    finder->objection = (wsn_error){ 0 };
    if (finder->current &&
        (!finder->destination->ca || g_str_has_prefix(finder->current, "https:")))
        pay_visit(finder, finder->current);
    go_on(finder);
}

void wsn_finder_look(wsn_finder *finder, const wsn_destination *destination)
{
    if (finder->destination)
        return;
    finder->destination = wsn_destination_copy(destination);
    wsn_timer_start(finder->timer, 0);
}

wsn_finder *wsn_finder_new(const wsn_finder_options *options)
{
    wsn_finder *finder = g_new(wsn_finder, 1);
    *finder = (wsn_finder){ .options = *options,
                            .location = g_strdup(options->location),
                            .own_id = wsn_id_urn(options->own_id),
                            .timer = wsn_timer_new(options->loop, begin, finder),
                            .visits = g_ptr_array_new_with_free_func(free_visit) };
    return finder;
}

void wsn_finder_free(wsn_finder *finder)
{
    if (!finder)
        return;
    wsn_timer_free(finder->timer);
    wsn_search_free(finder->search);
    g_ptr_array_unref(finder->visits);
    wsn_destination_free(finder->destination);
    g_free(finder->current);
    g_free(finder->own_id);
    g_free(finder->location);
    g_free(finder);
}
