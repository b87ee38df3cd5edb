/* The request path, from the bytes of a POST to the reply. Nothing here opens a socket: the realm
 * is in memory, and its only binding drops what it gets.
 *
 * The input is a line with a path, then the body. A path that ends in the folder of a kind of
 * resource gets the id of one that exists. */
#include <glib/gstdio.h>

#include "access/authenticator.h"
#include "fuzz/target.h"
#include "soap/endpoint.h"
#include "soap/names.h"

enum {
    REQUESTS_PER_REALM = 200, /* so that what they create does not pile up */
    PATIENCE_MS = 50,         /* with a long poll */
};

/* So that the time in a seed's UsernameToken never goes stale. */
#define REPLAY_WINDOW_MS (INT64_C(100) * 365 * 24 * 3600 * 1000)

#define BROKER_PATH "/wsn/NotificationBroker"
#define BASE_URL "http://broker.invalid"
#define ENVELOPE(body)                                                                             \
    "<s:Envelope xmlns:s='" WSN_NS_SOAP11 "' xmlns:n='" WSN_NS_WSNT "' xmlns:a='" WSN_NS_WSA       \
    "' xmlns:b='" WSN_NS_BROKERED "'><s:Body>" body "</s:Body></s:Envelope>"

static const struct {
    const char *folder, *factory, *creation;
} resources[] = {
    { "/wsn/subscriptions/", BROKER_PATH,
      ENVELOPE("<n:Subscribe><n:ConsumerReference><a:Address>nowhere://c"
               "</a:Address></n:ConsumerReference></n:Subscribe>") },
    { "/wsn/pullpoints/", BROKER_PATH, ENVELOPE("<n:CreatePullPoint/>") },
    { "/wsn/registrations/", BROKER_PATH, ENVELOPE("<b:RegisterPublisher/>") },
    { "/wsn/" WSN_PUBLISH_FOLDER "/", BROKER_PATH, ENVELOPE("<b:RegisterPublisher/>") },
    { "/onvif/subscriptions/", "/onvif/event_service",
      ENVELOPE("<CreatePullPointSubscription xmlns='" WSN_NS_ONVIF_EVENTS "'/>") },
};

static struct {
    wsn_loop *loop;
    wsn_workers *workers;
    wsn_bindings *bindings;
    wsn_authenticator *authenticator;
    wsn_realm *realm;
    wsn_endpoint *endpoint;
    char *paths[G_N_ELEMENTS(resources)];
    unsigned long requests;
} broker;

typedef struct {
    wsn_timer *timer;
    wsn_sent_fn done;
    void *context;
} channel;

static void report_sent(void *context)
{
    const channel *self = context;
    self->done(self->context, &(wsn_outcome){ .verdict = WSN_DELIVERED });
}

static void *open_channel(wsn_binding *binding G_GNUC_UNUSED, wsn_loop *loop,
                          const wsn_channel_spec *spec G_GNUC_UNUSED)
{
    channel *self = g_new0(channel, 1);
    self->timer = wsn_timer_new(loop, report_sent, self);
    return self;
}

static void drop(void *pointer, const wsn_batch *batch G_GNUC_UNUSED, wsn_sent_fn done,
                 void *context)
{
    channel *self = pointer;
    self->done = done;
    self->context = context;
    wsn_timer_start(self->timer, 0);
}

static void close_channel(void *self)
{
    wsn_timer_free(((channel *)self)->timer);
    g_free(self);
}

typedef struct {
    wsn_exchange exchange;
    wsn_timer *patience;
    wsn_done done; /* result: the body of the reply */
} call;

static const char *header(const wsn_exchange *exchange G_GNUC_UNUSED, const char *name)
{
    return g_ascii_strcasecmp(name, "Content-Type") == 0 ? "text/xml" : NULL;
}

static void check_reply(wsn_exchange *exchange, const wsn_reply *reply)
{
    g_assert(reply->status >= 200 && reply->status < 600);
    g_autoptr(xmlDoc) tree = NULL;
    wsn_error err;
    if (reply->body_bytes && strstr(reply->content_type, "xml") &&
        wsn_xml_parse(reply->body, reply->body_bytes, NULL, &tree, &err) != WSN_OK)
        g_error("%s in %.*s", err.text, (int)reply->body_bytes, reply->body);

    call *self = (call *)exchange;
    wsn_timer_free(self->patience);
    wsn_done_succeed(self->done, g_strndup(reply->body, reply->body_bytes));
}

static void hang_up(void *context)
{
    call *self = context;
    if (self->exchange.on_gone)
        self->exchange.on_gone(self->exchange.on_gone_context);
    else
        wsn_timer_start(self->patience, PATIENCE_MS);
}

static void begin(void *context)
{
    call *self = context;
    self->patience = wsn_timer_new(broker.loop, hang_up, self);
    wsn_timer_start(self->patience, PATIENCE_MS);
    wsn_endpoint_handle(broker.endpoint, &self->exchange);
}

static char *post(const char *path, const char *body, size_t body_bytes)
{
    wsn_waiter waiter;
    call self = { .exchange = { .loop = broker.loop,
                                .method = "POST",
                                .path = path,
                                .body = body,
                                .body_bytes = body_bytes,
                                .caller = { .trust = WSN_TRUST_LOOPBACK },
                                .base_url = BASE_URL,
                                .header = header,
                                .reply = check_reply },
                  .done = wsn_waiter_done(&waiter) };
    wsn_loop_post(broker.loop, begin, &self);
    char *reply = NULL;
    wsn_wait(&waiter, (void *)&reply, NULL);
    return reply;
}

static void start(void)
{
    static const wsn_binding_ops ops = { NULL, open_channel, drop, close_channel, true };
    static wsn_binding nowhere = { &ops };
    g_assert(wsn_loop_open(0, &broker.loop, NULL) == WSN_OK);
    broker.workers = wsn_workers_new("worker", 1);
    broker.bindings = wsn_bindings_new();
    wsn_bindings_add(broker.bindings, "nowhere", &nowhere);
}

/* One digest user, `camera` with the password `secret`: a hash would take all of the time. */
static void open_authenticator(void)
{
    g_autofree char *path = NULL;
    wsn_users *users = NULL;
    g_assert(g_close(g_file_open_tmp(NULL, &path, NULL), NULL));
    g_assert(g_file_set_contents_full(path, "camera:digest:c2VjcmV0\n", -1,
                                      G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_assert(wsn_users_load(path, NULL, &users, NULL) == WSN_OK);
    g_assert(g_unlink(path) == 0);
    broker.authenticator = wsn_authenticator_new(&(wsn_authenticator_options){
        .admits_anonymous = true, .replay_window_ms = REPLAY_WINDOW_MS });
    wsn_authenticator_adopt_users(broker.authenticator, users);
}

static void open_realm(void)
{
    g_autoptr(wsn_topic_set) topics = wsn_topic_set_new(false);
    wsn_realm_parts parts = {
        .name = "business",
        .url = BASE_URL "/wsn",
        .topics = topics,
        .settings = { .batch = 1,
                      .retry_min_ms = 1000,
                      .retry_max_ms = 1000,
                      .abandon_after_ms = 3600000,
                      .backlog_max_bytes = 1 << 20,
                      .topic_max_idle_ms = 3600000,
                      .max_subscriptions = 30,
                      .max_pull_points = 10,
                      .max_registrations = 10,
                      .max_topics = 30,
                      .max_expression_bytes = 1024,
                      .filter_budget = 10000,
                      .pull_limit = { 10, 65536 } },
        .loops = { &broker.loop, 1 },
        .workers = broker.workers,
        .bindings = broker.bindings,
    };
    wsn_store_options store = { .location = "memory", .realm = parts.name };
    g_assert(wsn_store_open(&store, &parts.store, NULL) == WSN_OK);
    g_assert(wsn_realm_open(&parts, &broker.realm, NULL) == WSN_OK);
    wsn_realm_start(broker.realm, NULL, 0);
    broker.endpoint = wsn_endpoint_new(&(wsn_endpoint_parts){
        .mounts = &(wsn_mount){ .realm = broker.realm, .path = "/wsn" },
        .mount_count = 1,
        .authenticator = broker.authenticator,
        .workers = broker.workers,
        .max_body_bytes = 1 << 16,
        .max_depth = 64,
    });
}

static void renew_realm(void)
{
    if (broker.realm) {
        wsn_realm_stop(broker.realm, 0);
        wsn_realm_close(broker.realm);
        wsn_endpoint_free(broker.endpoint);
        wsn_authenticator_free(broker.authenticator);
    }
    open_authenticator();
    open_realm();
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        const char *creation = resources[i].creation;
        g_autofree char *reply = post(resources[i].factory, creation, strlen(creation));
        const char *path = strstr(reply, resources[i].folder);
        if (!path)
            g_error("%s", reply);
        g_free(broker.paths[i]);
        broker.paths[i] = g_strndup(path, strcspn(path, "<"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data, *end = memchr(text, '\n', size);
    if (!end)
        return 0;
    if (!broker.loop)
        start();
    if (broker.requests++ % REQUESTS_PER_REALM == 0)
        renew_realm();

    g_autofree char *line = g_strndup(text, (size_t)(end - text));
    const char *path = line;
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
        if (g_str_equal(line, resources[i].folder))
            path = broker.paths[i];
    g_free(post(path, end + 1, size - (size_t)(end + 1 - text)));
    return 0;
}
