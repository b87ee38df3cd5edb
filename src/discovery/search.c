#include "discovery/search.h"

#include <errno.h>

enum {
    REPEAT_AFTER_MS = 150,
    MAX_KEPT_BYTES = 16 << 20, /* of answers: some thousands of devices */
};

struct wsn_search {
    wsn_udp *udp;
    GArray *links;
    wsn_neighbour host; /* with port 0 if all are asked */
    GPtrArray *probes;  /* their texts */
    char **scopes;
    GHashTable *asked; /* the ids of our requests */
    wsn_timer *repeat, *end;

    GPtrArray *sightings;
    GHashTable *seen; /* sender and id, of those sighted; and ids that are being resolved */
    size_t kept_bytes;
    wsn_searched_fn done;
    void *context;
};

static char *write_request(wsn_search *search, wsn_discovery_version version,
                           wsn_datagram_kind kind, const wsn_service *wanted)
{
    char *id = wsn_id_urn(wsn_id_random());
    g_hash_table_add(search->asked, id);
    return wsn_datagram_write(&(wsn_heading){ .version = version, .kind = kind, .id = id }, wanted);
}

static void add_probe(wsn_search *search, wsn_discovery_version version, char *type, char *scope)
{
    wsn_service wanted = { .types = (char *[]){ type, NULL }, .scopes = (char *[]){ scope, NULL } };
    g_ptr_array_add(search->probes, write_request(search, version, WSN_PROBE, &wanted));
}

static bool send_request(wsn_search *search, const char *text)
{
    if (search->host.ip.port)
        return wsn_udp_send(search->udp, &search->host, text);
    bool is_sent = false;
    errno = ENETDOWN;
    for (guint i = 0; i < search->links->len; i++) {
        const wsn_link *link = &g_array_index(search->links, wsn_link, i);
        is_sent |= link->is_first && wsn_udp_multicast(search->udp, link, text);
    }
    return is_sent;
}

static bool send_probes(wsn_search *search)
{
    bool is_sent = false;
    for (guint i = 0; i < search->probes->len; i++)
        is_sent |= send_request(search, search->probes->pdata[i]);
    return is_sent;
}

static bool is_in_group(const wsn_search *search, const wsn_service *service)
{
    for (char **scope = search->scopes; *scope; scope++)
        if (g_strv_contains((const char *const *)service->scopes, *scope))
            return true;
    return !*search->scopes;
}

/* Returns whether it has kept `service`. A match may leave its addresses to a Resolve. */
static bool take(wsn_search *search, const wsn_neighbour *from, wsn_discovery_version version,
                 wsn_service *service)
{
    bool is_broker = version == WSN_DISCOVERY_1_1;
    if (is_broker && !is_in_group(search, service))
        return false;
    if (!*service->addresses) {
        if (*service->id && g_hash_table_add(search->seen, g_strdup(service->id))) {
            g_autofree char *text =
                write_request(search, version, WSN_RESOLVE, &(wsn_service){ .id = service->id });
            wsn_udp_send(search->udp, from, text);
        }
        return false;
    }
    if (!g_hash_table_add(search->seen,
                          g_strconcat(wsn_ip_format(&from->ip).text, " ", service->id, NULL)))
        return false;

    wsn_sighting *sighting = g_new(wsn_sighting, 1);
    *sighting = (wsn_sighting){ service, from->ip, is_broker };
    g_ptr_array_add(search->sightings, sighting);
    return true;
}

static void on_heard(void *context, const wsn_neighbour *from, const char *bytes, size_t size)
{
    wsn_search *search = context;
    g_autoptr(wsn_datagram) answer =
        search->kept_bytes < MAX_KEPT_BYTES ? wsn_datagram_parse(bytes, size) : NULL;
    if (!answer || !g_hash_table_contains(search->asked, answer->heading.relates_to) ||
        (answer->heading.kind != WSN_PROBE_MATCHES && answer->heading.kind != WSN_RESOLVE_MATCHES))
        return;

    search->kept_bytes += size;
    for (guint i = answer->services->len; i-- > 0;)
        if (take(search, from, answer->heading.version, answer->services->pdata[i]))
            g_ptr_array_steal_index_fast(answer->services, i);
}

static void on_repeat(void *search)
{
    send_probes(search);
}

static void on_end(void *context)
{
    wsn_search *search = context;
    wsn_timer_stop(search->repeat);
    g_clear_pointer(&search->udp, wsn_udp_close);
    search->done(search->context, search->sightings);
}

static void free_sighting(void *data)
{
    wsn_service_free(((wsn_sighting *)data)->service);
    g_free(data);
}

/* A Probe asks for all of its types and scopes together, so each has its own. */
static void add_probes(wsn_search *search, bool finds_devices)
{
    if (!*search->scopes)
        add_probe(search, WSN_DISCOVERY_1_1, WSN_TYPE_BROKER, NULL);
    for (char **scope = search->scopes; *scope; scope++)
        add_probe(search, WSN_DISCOVERY_1_1, WSN_TYPE_BROKER, *scope);
    if (finds_devices) {
        add_probe(search, WSN_DISCOVERY_2005, WSN_TYPE_CAMERA, NULL);
        add_probe(search, WSN_DISCOVERY_2005, WSN_TYPE_DEVICE, NULL);
    }
}

wsn_status wsn_search_start(wsn_loop *loop, const wsn_search_options *options, wsn_searched_fn done,
                            void *context, wsn_search **out, wsn_error *err)
{
    wsn_search *search = g_new(wsn_search, 1);
    *search = (wsn_search){
        .links = wsn_links_list(),
        .probes = g_ptr_array_new_with_free_func(g_free),
        .scopes = wsn_group_scopes(options->groups),
        .asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .repeat = wsn_timer_new(loop, on_repeat, search),
        .end = wsn_timer_new(loop, on_end, search),
        .sightings = g_ptr_array_new_with_free_func(free_sighting),
        .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .done = done,
        .context = context,
    };
    if (options->host) {
        search->host.ip = *options->host;
        search->host.ip.port = options->host->port ? options->host->port : WSN_DISCOVERY_PORT;
    }
    add_probes(search, options->finds_devices);

    wsn_status status = wsn_udp_open(loop, 0, on_heard, search, &search->udp, err);
    if (status == WSN_OK && !send_probes(search))
        status =
            wsn_fail(err, WSN_PEER_UNAVAILABLE, "no search can be sent: %s", g_strerror(errno));
    if (status != WSN_OK) {
        wsn_search_free(search);
        return status;
    }
    wsn_timer_start(search->repeat, REPEAT_AFTER_MS);
    wsn_timer_start(search->end, options->duration_ms);
    *out = search;
    return WSN_OK;
}

void wsn_search_free(wsn_search *search)
{
    if (!search)
        return;
    wsn_udp_close(search->udp);
    wsn_timer_free(search->repeat);
    wsn_timer_free(search->end);
    g_array_unref(search->links);
    g_ptr_array_unref(search->probes);
    g_ptr_array_unref(search->sightings);
    g_hash_table_unref(search->asked);
    g_hash_table_unref(search->seen);
    g_strfreev(search->scopes);
    g_free(search);
}
