#include "api/remote.h"

#include <string.h>

#include "base/names.h"

#define BROKER_NAME "NotificationBroker"

wsn_caller *wsn_remote_caller_new(const wsn_remote *remote)
{
    return wsn_caller_new(&(wsn_caller_options){ .client = remote->client,
                                                 .loop = remote->loop,
                                                 .owner = WSN_OPERATOR,
                                                 .home = remote->broker.address,
                                                 .destination = remote->destination });
}

static void publish(wsn_form *form, const wsn_notification *notification, wsn_id *id, wsn_done done)
{
    wsn_sender_publish(((wsn_remote *)form)->sender, notification, id, done);
}

typedef struct {
    wsn_remote *remote;
    const wsn_expression *topic;
    wsn_done done;
} question;

static wsn_status ask(wsn_form *form, wsn_task_fn start, const wsn_expression *topic, void *result,
                      wsn_error *err)
{
    wsn_waiter waiter;
    question asked = { (wsn_remote *)form, topic, wsn_waiter_done(&waiter) };
    wsn_loop_post(asked.remote->loop, start, &asked);
    return wsn_wait(&waiter, result, err);
}

static wsn_call call_for(question *asked, wsn_answer_fn done)
{
    return (wsn_call){ asked->remote->caller, &asked->remote->broker, done, asked };
}

static void on_current(void *context, const wsn_error *err, const wsn_answer *answer)
{
    const question *asked = context;
    if (err)
        wsn_done_fail(asked->done, err);
    else if (answer->count == 0)
        wsn_done_failf(asked->done, WSN_NO_CURRENT_MESSAGE, "the topic has no current message");
    else
        wsn_done_succeed(asked->done, wsn_message_ref(answer->fetched[0].message));
}

static void ask_for_current(void *context)
{
    question *asked = context;
    wsn_call_get_current(call_for(asked, on_current), asked->topic);
}

static wsn_status get_current(wsn_form *form, const wsn_expression *topic, wsn_message **out,
                              wsn_error *err)
{
    return ask(form, ask_for_current, topic, out, err);
}

static wsn_status read_topic_set(const xmlNode *body, wsn_topic_set **out, wsn_error *err)
{
    g_autoptr(wsn_topic_set) set = wsn_topic_set_new(false);
    const xmlNode *root = wsn_xml_child(body, WSN_NS_WSTOP, "TopicSet");
    if (root)
        WSN_TRY(wsn_topic_set_add_document(set, root, "the broker's TopicSet", err));
    WSN_TRY(wsn_topic_set_finish(set, err));
    *out = g_steal_pointer(&set);
    return WSN_OK;
}

static void on_topic_set(void *context, const wsn_error *err, const wsn_answer *answer)
{
    const question *asked = context;
    wsn_topic_set *set = NULL;
    wsn_error failure;
    if (!err && read_topic_set(answer->body, &set, &failure) != WSN_OK)
        err = &failure;
    wsn_done_finish(asked->done, err, set);
}

static void ask_for_topic_set(void *context)
{
    wsn_call_get_property(call_for(context, on_topic_set), WSN_NS_WSTOP, "TopicSet");
}

static wsn_status list_topics(wsn_form *form, GPtrArray *keys, wsn_error *err)
{
    g_autoptr(wsn_topic_set) set = NULL;
    WSN_TRY(ask(form, ask_for_topic_set, NULL, &set, err));
    const GPtrArray *topics = wsn_topic_set_topics(set);
    for (guint i = 0; i < topics->len; i++)
        g_ptr_array_add(keys, g_strdup(wsn_topic_key(topics->pdata[i])));
    return WSN_OK;
}

static void stop(wsn_form *form)
{
    wsn_inlet_close(((wsn_remote *)form)->inlet);
}

static void open_on_loop(void *context)
{
    wsn_remote *remote = context;
    remote->caller = wsn_remote_caller_new(remote);
    remote->sender = wsn_sender_new(remote);
}

static void close_on_loop(void *context)
{
    wsn_remote *remote = context;
    wsn_caller_free(remote->caller);
    wsn_sender_free(remote->sender);
}

static void close_form(wsn_form *form)
{
    wsn_remote *remote = (wsn_remote *)form;
    if (remote->caller)
        wsn_loop_call(remote->loop, close_on_loop, remote);
    wsn_http_client_close(remote->client);
    g_clear_pointer(&remote->loop, wsn_loop_close);

    wsn_destination_free(remote->destination);
    wsn_reference_clear(&remote->pull_point_factory);
    wsn_reference_clear(&remote->broker);
    wsn_config_free(remote->config);
    g_free(remote->data_folder);
    g_free(remote);
}

static const wsn_form_ops ops = {
    publish,     wsn_link_open, wsn_link_set_paused, wsn_link_close, get_current,
    list_topics, stop,          close_form,
};

/* Credentials move out of the URL, so that they also go to the addresses that the broker gives. */
static wsn_status read_location(wsn_remote *remote, const wsn_form_parts *parts, wsn_error *err)
{
    const GUriFlags flags =
        G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_PATH | G_URI_FLAGS_ENCODED_QUERY;
    g_autoptr(GUri) uri = g_uri_parse(parts->location, flags, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "", *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "a broker's URL looks like http://127.0.0.1:8084/wsn/" BROKER_NAME);

    const char *path = g_uri_get_path(uri);
    char *url =
        g_uri_join(flags, scheme, NULL, host, g_uri_get_port(uri),
                   strlen(path) > 1 ? path : "/wsn/" BROKER_NAME, g_uri_get_query(uri), NULL);
    remote->broker.address = url;

    /* wsnd takes every operation everywhere, but Apache CXF has an endpoint for this one. */
    remote->pull_point_factory.address =
        g_str_has_suffix(url, "/" BROKER_NAME)
            ? g_strdup_printf("%.*sCreatePullPoint", (int)(strlen(url) - strlen(BROKER_NAME)), url)
            : g_strdup(url);

    const wsn_options *options = parts->options;
    remote->destination = wsn_destination_copy(NULL);
    remote->destination->user = g_strdup(options->user ? options->user : g_uri_get_user(uri));
    remote->destination->password =
        g_strdup(options->password ? options->password : g_uri_get_password(uri));
    return wsn_destination_check(remote->destination, url, err);
}

wsn_status wsn_remote_open(const wsn_form_parts *parts, wsn_form **out, wsn_error *err)
{
    const wsn_options *options = parts->options;
    wsn_remote *remote = g_new0(wsn_remote, 1);
    remote->base = (wsn_form){ .ops = &ops, .log = &remote->journal.log };
    remote->taker = (wsn_taker){ parts->workers, wsn_receivers_offer, parts->receivers };
    remote->data_folder = g_strcmp0(options->data, WSN_MEMORY) ? g_strdup(options->data) : NULL;
    *out = &remote->base;

    wsn_config_source source = { .environment = options->environment,
                                 .overrides = options->settings };
    WSN_TRY(wsn_journal_open(&remote->journal, options, &source, &remote->config, err));
    remote->base.config = remote->config;
    WSN_TRY(read_location(remote, parts, err));

    WSN_TRY(wsn_loop_open(0, &remote->loop, err));
    WSN_TRY(wsn_http_client_open(&remote->config->settings.client, &(wsn_loops){ &remote->loop, 1 },
                                 &remote->client, err));
    wsn_loop_call(remote->loop, open_on_loop, remote);
    return options->push_listen ? wsn_inlet_open(remote, options, &remote->inlet, err) : WSN_OK;
}
