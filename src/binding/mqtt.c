#include "binding/mqtt.h"

#include <mosquitto.h>
#include <sys/resource.h>

#include "base/lock.h"
#include "binding/mqtt_route.h"
#include "binding/mqtt_session.h"

enum {
    USUAL_TIMEOUT_MS = 30000,
    SEARCH_THREADS = 4,
    /* A connection takes three descriptors, and MQTT gets an eighth of them. */
    DESCRIPTOR_SHARE = 3 * 8,
    MAX_CONNECTIONS = 16384,
};

/* Failing destinations have their own, so that they cannot starve the others. */
typedef struct {
    wsn_workers *searchers;
    size_t limit;
    atomic_size_t used;
} pool;

typedef struct {
    wsn_binding binding;
    wsn_destinations *destinations;
    const wsn_address_policy *policy;
    wsn_destination *usual; /* the files for a destination that names none */
    int64_t timeout_ms;
    pool healthy, failing;
} mqtt_binding;

typedef struct {
    mqtt_binding *binding;
    wsn_loop *loop;
    wsn_principal owner;
    wsn_mqtt_address address;
    wsn_destination *destination;
    wsn_timer *deadline;
    bool is_old_server;
    char *refusal; /* why the send cannot even be tried */

    /* The connection, as far as it has got. */
    pool *pool;
    wsn_mqtt_search *search;
    wsn_mqtt_route route;
    guint next_address;
    wsn_mqtt_session *session;
    bool is_connected, is_reused;

    const wsn_message *message; /* in flight, or NULL */
    wsn_sent_fn done;
    void *context;
} mqtt_channel;

static bool take_place(mqtt_channel *channel, pool *in)
{
    if (atomic_fetch_add(&in->used, 1) >= in->limit) {
        atomic_fetch_sub(&in->used, 1);
        return false;
    }
    if (channel->pool)
        atomic_fetch_sub(&channel->pool->used, 1);
    channel->pool = in;
    return true;
}

/* A connection that has worked may stay, if there is room among the healthy ones. */
static bool settle_in(mqtt_channel *channel)
{
    pool *healthy = &channel->binding->healthy;
    return channel->pool == healthy || take_place(channel, healthy);
}

static void disconnect(mqtt_channel *channel)
{
    g_clear_pointer(&channel->search, wsn_mqtt_search_abandon);
    g_clear_pointer(&channel->session, wsn_mqtt_session_close);
    wsn_mqtt_route_clear(&channel->route);
    if (channel->pool)
        atomic_fetch_sub(&channel->pool->used, 1);
    channel->pool = NULL;

    /* The next connection tries MQTT 5 again, since only that tells of a dropped message. */
    channel->is_connected = channel->is_reused = channel->is_old_server = false;
}

static void finish(mqtt_channel *channel, wsn_verdict verdict, const char *why)
{
    const wsn_mqtt_address *address = &channel->address;
    g_autofree char *detail = NULL;

    if (verdict != WSN_DELIVERED)
        detail = address->host
                     ? g_strdup_printf("MQTT at %s:%u: %s", address->host, address->port, why)
                     : g_strdup(why);
    if (verdict != WSN_DELIVERED || !settle_in(channel))
        disconnect(channel);
    channel->message = NULL;
    wsn_timer_stop(channel->deadline);
    channel->done(channel->context, &(wsn_outcome){ .verdict = verdict, .detail = detail });
}

static void on_deadline(void *context)
{
    mqtt_channel *channel = context;
    g_autofree char *refusal = g_steal_pointer(&channel->refusal);
    finish(channel, WSN_RETRY, refusal ? refusal : "no answer within delivery.timeout");
}

static void refuse(mqtt_channel *channel, const char *why)
{
    channel->refusal = g_strdup(why);
    wsn_timer_start(channel->deadline, 0);
}

static void publish(mqtt_channel *channel)
{
    g_autofree char *topic = wsn_mqtt_topic(channel->address.prefix, channel->message->topic);
    wsn_mqtt_session_publish(channel->session, topic, channel->message);
}

static void on_news(void *context, wsn_mqtt_news news, const char *why);

static void try_address(mqtt_channel *channel, guint index)
{
    const wsn_destination *destination = channel->destination;
    const wsn_mqtt_login login = {
        .server = &g_array_index(channel->route.addresses, wsn_ip, index),
        .tls = channel->route.tls,
        .user = destination->user ? destination->user : channel->address.user,
        .password = destination->user ? destination->password : channel->address.password,
        .is_old = channel->is_old_server,
    };
    g_clear_pointer(&channel->session, wsn_mqtt_session_close);
    channel->next_address = index + 1;
    channel->session = wsn_mqtt_session_open(channel->loop, &login, on_news, channel);
}

static void on_route(void *context, const wsn_error *err, wsn_mqtt_route route)
{
    mqtt_channel *channel = context;
    channel->search = NULL;
    channel->route = route;
    if (err)
        finish(channel, WSN_RETRY, err->text);
    else
        try_address(channel, 0);
}

/* As over HTTP, the broker's own certificate does not speak for a stranger. */
static wsn_http_credentials files_for(const mqtt_channel *channel)
{
    const wsn_destination *usual = channel->binding->usual;
    wsn_http_credentials files = wsn_destination_credentials(channel->destination);

    if (!files.ca)
        files.ca = usual->ca;
    if (!files.certificate && !wsn_principal_is_stranger(&channel->owner)) {
        files.certificate = usual->certificate;
        files.key = usual->key;
    }
    return files;
}

static void start_connecting(mqtt_channel *channel, pool *in)
{
    if (!take_place(channel, in)) {
        refuse(channel, "too many MQTT connections; raise the limit on open files");
        return;
    }
    const wsn_mqtt_route_query query = { &channel->address, channel->binding->policy,
                                         &channel->owner, files_for(channel) };
    channel->search =
        wsn_mqtt_search_start(in->searchers, channel->loop, &query, on_route, channel);
}

static void on_failure(mqtt_channel *channel, const char *why)
{
    if (!channel->message) {
        disconnect(channel);
    } else if (channel->is_reused) {
        disconnect(channel);
        start_connecting(channel, &channel->binding->healthy);
    } else if (!channel->is_connected && channel->next_address < channel->route.addresses->len) {
        try_address(channel, channel->next_address);
    } else {
        finish(channel, WSN_RETRY, why);
    }
}

static void on_news(void *context, wsn_mqtt_news news, const char *why)
{
    mqtt_channel *channel = context;
    if (!channel->message || news == WSN_MQTT_FAILED) {
        on_failure(channel, why);
    } else if (news == WSN_MQTT_CONNECTED) {
        channel->is_connected = true;
        publish(channel);
    } else if (news == WSN_MQTT_OLD_SERVER) {
        channel->is_old_server = true;
        try_address(channel, channel->next_address - 1);
    } else {
        finish(channel, news == WSN_MQTT_ACCEPTED ? WSN_DELIVERED : WSN_REJECTED, why);
    }
}

static wsn_status accept_subscription(wsn_binding *binding, const wsn_resource *subscription,
                                      wsn_error *err)
{
    const wsn_address_policy *policy = ((mqtt_binding *)binding)->policy;
    g_auto(wsn_mqtt_address) address = { 0 };

    WSN_TRY(wsn_mqtt_address_parse(subscription->peer.address, &address, err));
    g_autofree char *url =
        g_uri_join(G_URI_FLAGS_NONE, "mqtt", NULL, address.host, address.port, "", NULL, NULL);
    return policy ? wsn_address_policy_judge_url(policy, &subscription->owner, url, err) : WSN_OK;
}

static void *open_channel(wsn_binding *binding, wsn_loop *loop, const wsn_channel_spec *spec)
{
    mqtt_channel *channel = g_new0(mqtt_channel, 1);
    channel->binding = (mqtt_binding *)binding;
    channel->loop = loop;
    channel->owner = wsn_principal_copy(&spec->subscription->owner);
    channel->deadline = wsn_timer_new(loop, on_deadline, channel);
    channel->destination =
        wsn_destinations_find(channel->binding->destinations, spec->subscription);
    if (!channel->destination)
        channel->destination = wsn_destination_copy(NULL);
    wsn_mqtt_address_parse(spec->subscription->peer.address, &channel->address, NULL);
    return channel;
}

static void send_batch(void *opened, const wsn_batch *batch, wsn_sent_fn done, void *context)
{
    mqtt_channel *channel = opened;
    mqtt_binding *binding = channel->binding;

    channel->message = batch->messages[0];
    channel->done = done;
    channel->context = context;
    channel->is_reused = channel->is_connected;
    wsn_timer_start(channel->deadline, binding->timeout_ms);

    if (channel->is_connected)
        publish(channel);
    else if (channel->address.host)
        start_connecting(channel, batch->is_retry ? &binding->failing : &binding->healthy);
    else
        refuse(channel, "the address is not that of an MQTT server");
}

static void close_channel(void *opened)
{
    mqtt_channel *channel = opened;
    disconnect(channel);
    wsn_timer_free(channel->deadline);
    wsn_mqtt_address_clear(&channel->address);
    wsn_destination_free(channel->destination);
    wsn_principal_clear(&channel->owner);
    g_free(channel->refusal);
    g_free(channel);
}

static void start_library(void)
{
    mosquitto_lib_init();
}

wsn_binding *wsn_mqtt_binding_new(const wsn_builtin_parts *parts)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const wsn_binding_ops ops = {
        .accept = accept_subscription,
        .open = open_channel,
        .send = send_batch,
        .close = close_channel,
    };
    const wsn_http_client_options *options = &parts->client_options;
    const wsn_destination usual = { .ca = (char *)options->ca,
                                    .certificate = (char *)options->certificate,
                                    .key = (char *)options->key };
    struct rlimit descriptors;

    pthread_once(&once, start_library);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    size_t limit = CLAMP(descriptors.rlim_cur / DESCRIPTOR_SHARE, 4, MAX_CONNECTIONS);

    mqtt_binding *binding = g_new(mqtt_binding, 1);
    *binding = (mqtt_binding){
        .binding.ops = &ops,
        .destinations = parts->destinations,
        .policy = options->policy,
        .usual = wsn_destination_copy(&usual),
        .timeout_ms = options->timeout_ms ? options->timeout_ms : USUAL_TIMEOUT_MS,
        .healthy = { wsn_workers_new("mqtt", SEARCH_THREADS), limit, 0 },
        .failing = { wsn_workers_new("mqtt-retry", SEARCH_THREADS), limit / 4, 0 },
    };
    return &binding->binding;
}

void wsn_mqtt_binding_free(wsn_binding *binding)
{
    mqtt_binding *self = (mqtt_binding *)binding;
    wsn_workers_free(self->healthy.searchers);
    wsn_workers_free(self->failing.searchers);
    wsn_destination_free(self->usual);
    g_free(self);
}
