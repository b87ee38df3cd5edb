#include "discovery/beacon.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log_pace.h"
#include "discovery/datagram.h"
#include "http/address.h"

enum {
    MAX_DELAY_MS = 500, /* APP_MAX_DELAY: keeps a link's services from all speaking at once */
    HELLO_EVERY_MS = 120000,
    SURVEY_EVERY_MS = 5000,
    MAX_ID_BYTES = 256, /* an answer repeats the request's id */

    ANSWERS_PER_SECOND = 100,
    ANSWERS_PER_SENDER = 20,
    SENDER_SLOTS = 251,
    REMEMBERED = 128, /* requests, which come twice because UDP may lose one */
};

struct wsn_beacon {
    wsn_loop *loop;
    wsn_log log;
    wsn_log_pace pace;
    wsn_service *self; /* without addresses, which depend on the link */
    GUri *url;
    wsn_ip bound;
    bool is_public, is_local;
    wsn_error failure; /* to start */

    wsn_udp *udp;
    GArray *links;
    char *survey; /* the links as text, to tell when they change */
    wsn_timer *timer;
    int64_t hello_at_ms;
    uint32_t instance, sent;
    GQueue delayed; /* reply */

    int64_t second;
    unsigned answers, answers_by_sender[SENDER_SLOTS]; /* in that second */
    guint remembered[REMEMBERED];
    size_t remembered_count;
};

typedef struct {
    wsn_beacon *beacon;
    wsn_neighbour to;
    wsn_heading heading;
    wsn_timer *timer;
} reply;

wsn_status wsn_beacon_id(const char *folder, wsn_id *out, wsn_error *err)
{
    g_autofree char *path = folder ? g_build_filename(folder, "discovery-id", NULL) : NULL;
    g_autofree char *kept = NULL;
    g_autoptr(GError) error = NULL;
    if (path && g_file_get_contents(path, &kept, NULL, NULL) && wsn_id_parse(g_strstrip(kept), out))
        return WSN_OK;
    *out = wsn_id_random();
    if (path && !g_file_set_contents(path, wsn_id_format(out).text, -1, &error))
        return wsn_fail(err, WSN_BAD_CONFIG, "discovery cannot keep its id: %s", error->message);
    return WSN_OK;
}

/* An IPv6 link-local address is of no use in a URL, which cannot name the reader's interface. */
static bool listens_at(const wsn_beacon *beacon, const wsn_ip *ip)
{
    if (wsn_ip_is_v4(ip))
        return true;
    return !wsn_ip_is_v4(&beacon->bound) && wsn_ip_kind_of(ip) != WSN_IP_LINK_LOCAL;
}

static char *address_on(const wsn_beacon *beacon, const wsn_link *link)
{
    bool is_loopback = wsn_ip_kind_of(&link->ip) == WSN_IP_LOOPBACK;
    GUri *url = beacon->url;
    if (beacon->is_local && !is_loopback)
        return NULL;
    if (beacon->is_public)
        return g_uri_to_string(url);
    if (wsn_ip_kind_of(&beacon->bound) != WSN_IP_UNSPECIFIED)
        return is_loopback || wsn_ip_same_host(&beacon->bound, &link->ip) ? g_uri_to_string(url)
                                                                          : NULL;
    if (!listens_at(beacon, &link->ip))
        return NULL;
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(url), NULL,
                      wsn_ip_format(&link->ip).text, g_uri_get_port(url), g_uri_get_path(url), NULL,
                      NULL);
}

/* Those that the neighbours on an interface can use. With none, we keep silent there. */
static char **addresses_on(const wsn_beacon *beacon, unsigned interface)
{
    GPtrArray *addresses = g_ptr_array_new();
    for (guint i = 0; i < beacon->links->len; i++) {
        const wsn_link *link = &g_array_index(beacon->links, wsn_link, i);
        g_autofree char *address = link->interface == interface ? address_on(beacon, link) : NULL;
        if (address && !g_ptr_array_find_with_equal_func(addresses, address, g_str_equal, NULL))
            g_ptr_array_add(addresses, g_steal_pointer(&address));
    }
    g_ptr_array_add(addresses, NULL);
    return (char **)g_ptr_array_free(addresses, false);
}

/* NULL if there is nothing to say on that interface. */
static char *compose(wsn_beacon *beacon, wsn_heading heading, unsigned interface)
{
    g_auto(GStrv) addresses = addresses_on(beacon, interface);
    g_autofree char *id = wsn_id_urn(wsn_id_random());
    if (!*addresses)
        return NULL;
    wsn_service service = *beacon->self;
    service.addresses = addresses;
    heading.id = id;
    heading.instance = beacon->instance;
    heading.number = ++beacon->sent;
    return wsn_datagram_write(&heading, heading.kind == WSN_BYE ? &(wsn_service){ .id = service.id }
                                                                : &service);
}

static void announce(wsn_beacon *beacon, wsn_datagram_kind kind)
{
    for (guint i = 0; i < beacon->links->len; i++) {
        const wsn_link *link = &g_array_index(beacon->links, wsn_link, i);
        g_autofree char *text =
            link->is_first ? compose(beacon, (wsn_heading){ .kind = kind }, link->interface) : NULL;
        if (text && !wsn_udp_multicast(beacon->udp, link, text))
            wsn_log_write(&beacon->log, WSN_LOG_DEBUG, "discovery cannot send from %s: %s",
                          wsn_ip_format(&link->ip).text, g_strerror(errno));
    }
}

static void join_links(wsn_beacon *beacon)
{
    for (guint i = 0; i < beacon->links->len; i++) {
        const wsn_link *link = &g_array_index(beacon->links, wsn_link, i);
        g_auto(GStrv) addresses = addresses_on(beacon, link->interface);
        if (link->is_first && *addresses && !wsn_udp_join(beacon->udp, link))
            wsn_log_write(&beacon->log, WSN_LOG_WARNING, "discovery cannot hear searches at %s: %s",
                          wsn_ip_format(&link->ip).text, g_strerror(errno));
    }
}

/* Interfaces come up and change their addresses while we run. Returns whether they have. */
static bool survey_links(wsn_beacon *beacon)
{
    g_clear_pointer(&beacon->links, g_array_unref);
    beacon->links = wsn_links_list();
    GString *survey = g_string_new(NULL);
    for (guint i = 0; i < beacon->links->len; i++) {
        const wsn_link *link = &g_array_index(beacon->links, wsn_link, i);
        g_string_append_printf(survey, "%u %s ", link->interface, wsn_ip_format(&link->ip).text);
    }
    g_autofree char *earlier = beacon->survey;
    beacon->survey = g_string_free(survey, false);
    if (g_strcmp0(earlier, beacon->survey) == 0)
        return false;

    uint32_t *version = &beacon->self->metadata_version;
    *version = MAX(*version + 1, (uint32_t)(wsn_wall_ms() / 1000));
    join_links(beacon);
    return true;
}

static void tick(void *context)
{
    wsn_beacon *beacon = context;
    int64_t now_ms = wsn_steady_ms();
    if (survey_links(beacon) || now_ms >= beacon->hello_at_ms) {
        announce(beacon, WSN_HELLO);
        beacon->hello_at_ms = now_ms + HELLO_EVERY_MS;
    }
    wsn_timer_start(beacon->timer, MIN(SURVEY_EVERY_MS, beacon->hello_at_ms - now_ms));
}

static void free_reply(void *data)
{
    reply *self = data;
    wsn_timer_free(self->timer);
    g_free(self->heading.relates_to);
    g_free(self);
}

static void send_reply(void *context)
{
    reply *self = context;
    g_autofree char *text = compose(self->beacon, self->heading, self->to.interface);
    if (text)
        wsn_udp_send(self->beacon->udp, &self->to, text);
    g_queue_remove(&self->beacon->delayed, self);
    free_reply(self);
}

/* The same request by another link is not a repeat, because its answer has other addresses. */
static bool is_repeat(wsn_beacon *beacon, const wsn_neighbour *from, const char *id)
{
    guint mark = g_str_hash(id) * 31 + from->interface;
    for (size_t i = 0; i < MIN(beacon->remembered_count, REMEMBERED); i++)
        if (beacon->remembered[i] == mark)
            return true;
    beacon->remembered[beacon->remembered_count++ % REMEMBERED] = mark;
    return false;
}

/* Senders can be forged, and an answer is larger than its request. */
static bool may_answer(wsn_beacon *beacon, const wsn_ip *sender)
{
    int64_t second = wsn_steady_ms() / 1000;
    if (second != beacon->second) {
        beacon->second = second;
        beacon->answers = 0;
        memset(beacon->answers_by_sender, 0, sizeof beacon->answers_by_sender);
    }
    unsigned *own =
        &beacon->answers_by_sender[g_str_hash(wsn_ip_format(sender).text) % SENDER_SLOTS];
    if (*own >= ANSWERS_PER_SENDER || beacon->answers >= ANSWERS_PER_SECOND) {
        wsn_log_write(&beacon->log, wsn_log_pace_level(&beacon->pace),
                      "discovery is asked too often, and leaves %s unanswered",
                      wsn_ip_format(sender).text);
        return false;
    }
    ++*own;
    beacon->answers++;
    return true;
}

static bool is_for_us(const wsn_beacon *beacon, const wsn_datagram *request)
{
    const wsn_heading *heading = &request->heading;
    if (heading->version != WSN_DISCOVERY_1_1 || request->redirects || !*heading->id ||
        strlen(heading->id) > MAX_ID_BYTES)
        return false;
    if (heading->kind == WSN_PROBE)
        return wsn_service_matches(beacon->self, request->services->pdata[0]);
    return heading->kind == WSN_RESOLVE &&
           g_ascii_strcasecmp(((wsn_service *)request->services->pdata[0])->id, beacon->self->id) ==
               0;
}

static void on_heard(void *context, const wsn_neighbour *from, const char *bytes, size_t size)
{
    wsn_beacon *beacon = context;
    if (!wsn_links_hold(beacon->links, from->interface, &from->ip))
        return;
    g_autoptr(wsn_datagram) request = wsn_datagram_parse(bytes, size);
    if (!request || !is_for_us(beacon, request) || is_repeat(beacon, from, request->heading.id) ||
        !may_answer(beacon, &from->ip))
        return;

    bool is_probe = request->heading.kind == WSN_PROBE;
    reply *added = g_new(reply, 1);
    *added = (reply){ .beacon = beacon,
                      .to = *from,
                      .heading = { .kind = is_probe ? WSN_PROBE_MATCHES : WSN_RESOLVE_MATCHES,
                                   .relates_to = g_strdup(request->heading.id) },
                      .timer = wsn_timer_new(beacon->loop, send_reply, added) };
    g_queue_push_tail(&beacon->delayed, added);
    wsn_timer_start(added->timer,
                    is_probe && from->is_multicast ? g_random_int_range(0, MAX_DELAY_MS) : 0);
}

static void start(void *context)
{
    wsn_beacon *beacon = context;
    if (wsn_udp_open(beacon->loop, WSN_DISCOVERY_PORT, on_heard, beacon, &beacon->udp,
                     &beacon->failure) != WSN_OK)
        return;
    survey_links(beacon);
    beacon->timer = wsn_timer_new(beacon->loop, tick, beacon);
    wsn_timer_start(beacon->timer, g_random_int_range(0, MAX_DELAY_MS));
}

static void stop(void *context)
{
    wsn_beacon *beacon = context;
    if (beacon->udp)
        announce(beacon, WSN_BYE);
    g_queue_clear_full(&beacon->delayed, free_reply);
    wsn_timer_free(beacon->timer);
    wsn_udp_close(beacon->udp);
}

wsn_status wsn_beacon_open(const wsn_beacon_options *options, wsn_beacon **out, wsn_error *err)
{
    GUri *url = g_uri_parse(options->url, G_URI_FLAGS_ENCODED, NULL);
    if (!url)
        return wsn_fail(err, WSN_BAD_CONFIG, "discovery cannot announce %s, which is not a URL",
                        options->url);

    wsn_beacon *beacon = g_new0(wsn_beacon, 1);
    beacon->loop = options->loop;
    beacon->log = options->log;
    beacon->url = url;
    beacon->is_public = !options->bound;
    beacon->bound = options->bound ? *options->bound : (wsn_ip){ 0 };
    beacon->is_local = options->bound ? wsn_ip_kind_of(options->bound) == WSN_IP_LOOPBACK
                                      : wsn_address_is_loopback(options->url);
    beacon->instance = (uint32_t)(wsn_wall_ms() / 1000);
    beacon->self = g_new0(wsn_service, 1);
    beacon->self->id = wsn_id_urn(options->id);
    beacon->self->types =
        g_strsplit(WSN_TYPE_BROKER " " WSN_TYPE_PRODUCER " " WSN_TYPE_CONSUMER, " ", 0);
    beacon->self->scopes = wsn_group_scopes(options->groups);

    wsn_loop_call(beacon->loop, start, beacon);
    wsn_error failure = beacon->failure;
    if (failure.reason) {
        wsn_beacon_close(beacon);
        return wsn_fail(err, failure.reason, "%s", failure.text);
    }
    if (beacon->is_local)
        wsn_log_write(&beacon->log, WSN_LOG_WARNING,
                      "discovery answers this machine only, because no other can use %s; set "
                      "listen or public_url to an address that they can reach",
                      options->url);
    *out = beacon;
    return WSN_OK;
}

void wsn_beacon_close(wsn_beacon *beacon)
{
    if (!beacon)
        return;
    wsn_loop_call(beacon->loop, stop, beacon);
    g_clear_pointer(&beacon->links, g_array_unref);
    wsn_service_free(beacon->self);
    g_uri_unref(beacon->url);
    g_free(beacon->survey);
    g_free(beacon);
}
