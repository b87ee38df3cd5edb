/* The form of libwsn whose broker runs in this process. */
#include <string.h>

#include "api/form.h"
#include "api/host_binding.h"
#include "api/registry.h"
#include "engine/manage.h"
#include "engine/topics.h"

/* A batch shares one trip to a worker; the callback still gets its messages singly. */
enum {
    CALLBACK_BATCH = 256
};

typedef struct {
    wsn_form base;
    wsn_realm *realm;
    GPtrArray *bindings;
    char *node_label; /* in the notes of its subscriptions, to tell them from other nodes' */
} embedded;

static wsn_realm *realm_of(wsn_form *form)
{
    return ((embedded *)form)->realm;
}

static wsn_status catch_up(wsn_realm *realm, wsn_error *err)
{
    if (!wsn_store_is_shared(wsn_realm_store(realm)))
        return WSN_OK;
    wsn_waiter waiter;
    wsn_store_catch_up(wsn_realm_store(realm), wsn_waiter_done(&waiter));
    return wsn_wait(&waiter, NULL, err);
}

wsn_status wsn_embedded_realm(wsn_form *form, wsn_realm **out, wsn_error *err)
{
    *out = realm_of(form);
    return catch_up(*out, err);
}

static void publish(wsn_form *form, const wsn_notification *notification, wsn_id *id, wsn_done done)
{
    wsn_error err;
    if (catch_up(realm_of(form), &err) == WSN_OK)
        wsn_realm_publish(realm_of(form), WSN_OPERATOR, NULL, notification, 1, id, done);
    else
        wsn_done_fail(done, &err);
}

/* The subscriptions (wsn_resource) that this host has made with that name, or with none. */
static GPtrArray *find_own(const embedded *self, wsn_realm *realm, const char *name)
{
    bool is_shared = wsn_store_is_shared(wsn_realm_store(realm));
    GPtrArray *all = wsn_realm_list(realm, WSN_SUBSCRIPTION, 0, SIZE_MAX);
    for (guint i = all->len; i-- > 0;) {
        const wsn_resource *resource = all->pdata[i];
        if (resource->origin != WSN_FROM_HOST || g_strcmp0(resource->name, name) != 0 ||
            (is_shared && g_strcmp0(resource->notes, self->node_label) != 0))
            g_ptr_array_remove_index_fast(all, i);
    }
    return all;
}

static wsn_status take_selector(wsn_resource *draft, void *selector, wsn_error *err G_GNUC_UNUSED)
{
    wsn_selector_unref(draft->selector);
    draft->selector = wsn_selector_ref(selector);
    draft->retry_serial++;
    return WSN_OK;
}

static void create_or_resume(const embedded *self, const wsn_subscription *subscription,
                             wsn_selector *selector, wsn_done done)
{
    wsn_realm *realm = self->realm;
    g_autoptr(GPtrArray) earlier =
        subscription->name ? find_own(self, realm, subscription->name) : NULL;
    if (earlier && earlier->len > 0) {
        const wsn_resource *resource = earlier->pdata[0];
        wsn_realm_change(realm, WSN_OPERATOR, &resource->id, take_selector, selector, done);
        return;
    }

    g_autoptr(wsn_resource) draft = wsn_resource_new(WSN_SUBSCRIPTION);
    draft->origin = WSN_FROM_HOST;
    draft->name = g_strdup(subscription->name);
    draft->peer.address = g_strdup(subscription->key);
    draft->selector = wsn_selector_ref(selector);
    draft->notes = g_strdup(self->node_label);
    draft->batch = CALLBACK_BATCH;
    wsn_realm_create(realm, WSN_OPERATOR, draft, done);
}

static wsn_status subscribe(wsn_form *form, wsn_subscription *subscription, const GArray *filters,
                            wsn_error *err)
{
    wsn_realm *realm = realm_of(form);
    g_autoptr(wsn_selector) selector = NULL;
    WSN_TRY(catch_up(realm, err));
    WSN_TRY(wsn_realm_parse_selector(realm, filters, &selector, err));

    g_autoptr(wsn_resource) resource = NULL;
    wsn_waiter waiter;
    create_or_resume((embedded *)form, subscription, selector, wsn_waiter_done(&waiter));
    WSN_TRY(wsn_wait(&waiter, &resource, err));
    subscription->id = resource->id;
    return WSN_OK;
}

static void set_paused(wsn_form *form, wsn_subscription *subscription, bool paused)
{
    if (!paused)
        wsn_realm_retry_now(realm_of(form), &subscription->id, WSN_IGNORE);
}

static wsn_status end(wsn_realm *realm, const wsn_id *id, const char *why, wsn_error *err)
{
    wsn_waiter waiter;
    wsn_realm_end(realm, WSN_OPERATOR, id, WSN_GIVE_UP_BACKLOG, why, wsn_waiter_done(&waiter));
    return wsn_wait(&waiter, NULL, err);
}

static wsn_status detach(wsn_form *form, wsn_subscription *subscription, bool keep, wsn_error *err)
{
    return keep ? WSN_OK : end(realm_of(form), &subscription->id, "the host unsubscribed", err);
}

static wsn_status get_current(wsn_form *form, const wsn_expression *topic, wsn_message **out,
                              wsn_error *err)
{
    WSN_TRY(catch_up(realm_of(form), err));
    wsn_waiter waiter;
    wsn_realm_get_current(realm_of(form), WSN_OPERATOR, topic, wsn_waiter_done(&waiter));
    return wsn_wait(&waiter, out, err);
}

static wsn_status list_topics(wsn_form *form, GPtrArray *keys, wsn_error *err)
{
    WSN_TRY(catch_up(realm_of(form), err));
    g_autoptr(GPtrArray) topics = wsn_realm_list_topics(realm_of(form), WSN_OPERATOR);
    for (guint i = 0; i < topics->len; i++)
        g_ptr_array_add(keys, g_strdup(wsn_topic_key(topics->pdata[i])));
    return WSN_OK;
}

static void stop(wsn_form *form)
{
    if (form->server)
        wsn_server_stop(form->server);
}

static void close_form(wsn_form *form)
{
    wsn_server_close(form->server);
    g_ptr_array_unref(((embedded *)form)->bindings);
    g_free(((embedded *)form)->node_label);
    g_free(form);
}

static const wsn_form_ops ops = {
    publish, subscribe, set_paused, detach, get_current, list_topics, stop, close_form,
};

static wsn_status adopt_binding(embedded *self, const char *scheme, wsn_binding *binding,
                                wsn_error *err)
{
    g_ptr_array_add(self->bindings, binding);
    if (wsn_bindings_add(self->base.server->bindings, scheme, binding))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_CONFIG, "the scheme %s already has a binding", scheme);
}

static wsn_status add_bindings(embedded *self, const wsn_form_parts *parts, wsn_error *err)
{
    WSN_TRY(adopt_binding(self, WSN_CALLBACK_SCHEME,
                          wsn_callback_binding_new(parts->receivers, parts->workers), err));
    for (size_t i = 0; i < parts->options->binding_count; i++) {
        const wsn_host_binding *host = &parts->options->bindings[i];
        if (!host->deliver || !host->scheme ||
            !g_regex_match_simple("^[a-z][a-z0-9+.-]*$", host->scheme, 0, 0))
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "a binding needs `deliver`, and a scheme in lower case such as dsb");
        WSN_TRY(adopt_binding(self, host->scheme,
                              wsn_host_binding_new(host, parts->receivers, parts->workers), err));
    }
    return WSN_OK;
}

/* A crash leaves behind those that wsn_close() would have ended. */
static wsn_status end_unnamed(const embedded *self, wsn_realm *realm, wsn_error *err)
{
    g_autoptr(GPtrArray) left = find_own(self, realm, NULL);
    for (guint i = 0; i < left->len; i++)
        WSN_TRY(end(realm, &((wsn_resource *)left->pdata[i])->id, "its host has gone", err));
    return WSN_OK;
}

static char *label_node(const wsn_server *server)
{
    if (server->started->settings.node_name)
        return g_strdup(server->started->settings.node_name);
    g_autofree char *folder =
        g_canonicalize_filename(server->data_folder ? server->data_folder : ".", NULL);
    g_autofree char *place = g_strconcat(g_get_host_name(), ":", folder, NULL);
    return g_utf8_make_valid(place, -1);
}

wsn_status wsn_embedded_open(const wsn_form_parts *parts, wsn_form **out, wsn_error *err)
{
    const wsn_options *options = parts->options;
    embedded *self = g_new0(embedded, 1);
    self->base.ops = &ops;
    self->base.registry = &wsn_embedded_registry;
    self->bindings = g_ptr_array_new_with_free_func(g_free);
    *out = &self->base;

    if (!options->data)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "an embedded broker needs `data`: a folder, or WSN_MEMORY to keep nothing");
    WSN_TRY(wsn_server_new(parts->location, options, &self->base.server, err));
    wsn_server *server = self->base.server;
    self->base.log = &server->journal.log;
    self->base.config = server->started;
    self->node_label = label_node(server);

    const char *realm = options->realm ? options->realm : WSN_BUSINESS_REALM;
    if (!wsn_config_realm(server->started, realm))
        return wsn_fail(err, WSN_BAD_CONFIG, "the configuration has no realm called %s", realm);
    WSN_TRY(add_bindings(self, parts, err));
    WSN_TRY(wsn_server_start(server, options->listen, err));
    self->realm = wsn_server_realm(server, realm);

    for (guint i = 0; i < server->realms->len; i++)
        WSN_TRY(end_unnamed(self, server->realms->pdata[i], err));
    return WSN_OK;
}
