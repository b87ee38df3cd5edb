#include "api/remote.h"

#include "api/registry.h"
#include "base/names.h"

wsn_caller *wsn_remote_caller_new(const wsn_remote *remote)
{
    return wsn_caller_new(&(wsn_caller_options){ .client = remote->client,
                                                 .loop = remote->loop,
                                                 .owner = WSN_OPERATOR,
                                                 .home = remote->home,
                                                 .is_homeless = remote->roams,
                                                 .destination = remote->destination });
}

static void publish(wsn_form *form, const wsn_notification *notification, wsn_id *id, wsn_done done)
{
    wsn_sender_publish(((wsn_remote *)form)->sender, notification, id, done);
}

static wsn_status ask_once(wsn_remote *remote, wsn_task_fn start, const void *subject, void *result,
                           wsn_error *err)
{
    wsn_waiter waiter;
    wsn_remote_question asked = { remote, subject, wsn_waiter_done(&waiter) };
    wsn_loop_post(remote->loop, start, &asked);
    return wsn_wait(&waiter, result, err);
}

static void look(void *context)
{
    const wsn_remote_question *asked = context;
    wsn_place_look(asked->remote, asked->done);
}

wsn_status wsn_remote_ask(wsn_form *form, wsn_task_fn start, const void *subject, void *result,
                          wsn_error *err)
{
    wsn_remote *remote = (wsn_remote *)form;
    unsigned moves = remote->moves;
    wsn_error failure;
    if (ask_once(remote, start, subject, result, &failure) == WSN_OK)
        return WSN_OK;
    if (wsn_place_is_in_doubt(remote, &failure) &&
        ask_once(remote, look, NULL, NULL, NULL) == WSN_OK && remote->moves != moves)
        return ask_once(remote, start, subject, result, err);
    return wsn_fail(err, failure.reason, "%s", failure.text);
}

wsn_call wsn_remote_call(wsn_remote_question *asked, wsn_answer_fn done)
{
    return (wsn_call){ asked->remote->caller, &asked->remote->broker, done, asked };
}

static void on_current(void *context, const wsn_error *err, const wsn_answer *answer)
{
    const wsn_remote_question *asked = context;
    if (err)
        wsn_done_fail(asked->done, err);
    else if (answer->count == 0)
        wsn_done_failf(asked->done, WSN_NO_CURRENT_MESSAGE, "the topic has no current message");
    else
        wsn_done_succeed(asked->done, wsn_message_ref(answer->fetched[0].message));
}

static void ask_for_current(void *context)
{
    wsn_remote_question *asked = context;
    wsn_call_get_current(wsn_remote_call(asked, on_current), asked->subject);
}

static wsn_status get_current(wsn_form *form, const wsn_expression *topic, wsn_message **out,
                              wsn_error *err)
{
    return wsn_remote_ask(form, ask_for_current, topic, out, err);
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
    const wsn_remote_question *asked = context;
    wsn_topic_set *set = NULL;
    wsn_error failure;
    if (!err && read_topic_set(answer->body, &set, &failure) != WSN_OK)
        err = &failure;
    wsn_done_finish(asked->done, err, set);
}

static void ask_for_topic_set(void *context)
{
    wsn_call_get_property(wsn_remote_call(context, on_topic_set), WSN_NS_WSTOP, "TopicSet");
}

static wsn_status list_topics(wsn_form *form, GPtrArray *keys, wsn_error *err)
{
    g_autoptr(wsn_topic_set) set = NULL;
    WSN_TRY(wsn_remote_ask(form, ask_for_topic_set, NULL, &set, err));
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
    wsn_finder_free(remote->finder);
    g_queue_clear_full(&remote->seekers, g_free);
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
    g_free(remote->home);
    wsn_reference_clear(&remote->broker);
    wsn_config_free(remote->config);
    g_free(remote->data_folder);
    g_free(remote);
}

static const wsn_form_ops ops = {
    publish,     wsn_link_open, wsn_link_set_paused, wsn_link_close, get_current,
    list_topics, stop,          close_form,
};

wsn_status wsn_remote_open(const wsn_form_parts *parts, wsn_form **out, wsn_error *err)
{
    const wsn_options *options = parts->options;
    wsn_remote *remote = g_new0(wsn_remote, 1);
    remote->base =
        (wsn_form){ .ops = &ops, .registry = &wsn_remote_registry, .log = &remote->journal.log };
    remote->taker = (wsn_taker){ parts->workers, wsn_receivers_offer, parts->receivers };
    remote->data_folder = g_strcmp0(options->data, WSN_MEMORY) ? g_strdup(options->data) : NULL;
    *out = &remote->base;

    wsn_config_source source = { .environment = options->environment,
                                 .overrides = options->settings };
    WSN_TRY(wsn_journal_open(&remote->journal, options, &source, &remote->config, err));
    remote->base.config = remote->config;
    WSN_TRY(wsn_place_read(remote, parts, err));

    WSN_TRY(wsn_loop_open(0, &remote->loop, err));
    WSN_TRY(wsn_http_client_open(&remote->config->settings.client, &(wsn_loops){ &remote->loop, 1 },
                                 &remote->client, err));
    wsn_loop_call(remote->loop, open_on_loop, remote);
    if (remote->roams)
        WSN_TRY(ask_once(remote, look, NULL, NULL, err));
    return options->push_listen ? wsn_inlet_open(remote, options, &remote->inlet, err) : WSN_OK;
}
