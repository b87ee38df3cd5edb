/* The calls of wsn.h that publish, subscribe and ask. */
#include <stdlib.h>
#include <string.h>

#include "api/broker.h"
#include "api/host_binding.h"
#include "api/wording.h"

/* An embedded realm knows the prefixes of the settings itself, also after a reload. */
wsn_expression *wsn_form_topic(const wsn_form *form, const char *topic, bool subtopics)
{
    if (!topic)
        return NULL;
    return wsn_topic_wording(topic, subtopics, form->server ? NULL : form->config->prefixes);
}

static wsn_status check_text(const char *text, const char *what, wsn_error *err)
{
    if (!text || g_utf8_validate(text, -1, NULL))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST, "the %s is not UTF-8 text", what);
}

static wsn_status check_payload(const wsn_form *form, wsn_notification *notification, char **copy,
                                wsn_error *err)
{
    const wsn_settings *settings = &form->config->settings;
    if (!notification->payload)
        return wsn_fail(err, WSN_BAD_REQUEST, "a message needs a payload: one XML element");
    if (notification->payload_bytes > settings->listener.max_body_bytes)
        return wsn_fail(err, WSN_TOO_LARGE, "the payload has %zu bytes; limits.body_bytes is %zu",
                        notification->payload_bytes, settings->listener.max_body_bytes);
    if (wsn_payload_wording(&notification->payload, &notification->payload_bytes,
                            settings->max_depth, copy, err) != WSN_OK)
        return wsn_error_prefix(err, "the payload: ");
    return WSN_OK;
}

static void publish(wsn_form *form, const char *topic, const char *xml, size_t xml_bytes,
                    wsn_id *id, wsn_done done)
{
    wsn_notification notification = { .payload = xml, .payload_bytes = xml_bytes };
    g_autofree char *copy = NULL;
    wsn_error err;
    if (check_text(topic, "topic", &err) || check_payload(form, &notification, &copy, &err)) {
        wsn_done_fail(done, &err);
        return;
    }
    g_autoptr(wsn_expression) expression = wsn_form_topic(form, topic, false);
    notification.topic = expression;
    form->ops->publish(form, &notification, id, done);
}

wsn_status wsn_publish(wsn_broker *broker, const char *topic, const char *xml, size_t xml_bytes,
                       wsn_message_id *id, wsn_error *err)
{
    wsn_id given = { 0 };
    wsn_waiter waiter;
    publish(broker->form, topic, xml, xml_bytes, &given, wsn_waiter_done(&waiter));
    WSN_TRY(wsn_wait(&waiter, NULL, err));
    if (id)
        g_strlcpy(id->text, wsn_id_is_set(&given) ? wsn_id_format(&given).text : "",
                  sizeof id->text);
    return WSN_OK;
}

void wsn_publish_async(wsn_broker *broker, const char *topic, const char *xml, size_t xml_bytes,
                       wsn_published_fn done, void *context)
{
    wsn_id *id;
    wsn_done finished = wsn_outbox_add(broker->outbox, xml_bytes, done, context, &id);
    publish(broker->form, topic, xml, xml_bytes, id, finished);
}

static GArray *filters_for(const wsn_form *form, const wsn_subscribe_options *options)
{
    GArray *filters = wsn_filters_new();
    if (options->topic)
        wsn_filters_adopt(filters, WSN_FILTER_TOPIC,
                          wsn_form_topic(form, options->topic, options->subtopics));
    if (options->xpath)
        wsn_filters_adopt(filters, WSN_FILTER_CONTENT,
                          wsn_xpath_wording(options->xpath, form->config->prefixes));
    return filters;
}

static wsn_subscription *new_subscription(wsn_broker *broker, const wsn_subscribe_options *options)
{
    wsn_id random = wsn_id_random();
    g_autofree char *label = options->name ? g_uri_escape_string(options->name, NULL, false)
                                           : g_strdup(wsn_id_format(&random).text);
    wsn_subscription *subscription = g_new0(wsn_subscription, 1);
    subscription->broker = broker;
    subscription->key = g_strconcat(WSN_CALLBACK_SCHEME "://", label, NULL);
    subscription->name = g_strdup(options->name);
    subscription->handlers = (wsn_subscribe_options){ .predicate = options->predicate,
                                                      .callback = options->callback,
                                                      .context = options->context };
    return subscription;
}

static wsn_status check_subscription(const wsn_subscribe_options *options, wsn_error *err)
{
    if (!options->callback)
        return wsn_fail(err, WSN_BAD_REQUEST, "a subscription needs a callback");
    if (options->name && (!*options->name || strlen(options->name) > 64))
        return wsn_fail(err, WSN_BAD_REQUEST, "a subscription's name has 1 to 64 bytes");
    WSN_TRY(check_text(options->name, "name", err));
    WSN_TRY(check_text(options->topic, "topic", err));
    return check_text(options->xpath, "XPath filter", err);
}

wsn_status wsn_subscribe(wsn_broker *broker, const wsn_subscribe_options *options,
                         wsn_subscription **out, wsn_error *err)
{
    WSN_TRY(check_subscription(options, err));
    return wsn_subscribe_adopt(broker, options, NULL, out, err);
}

wsn_status wsn_subscribe_adopt(wsn_broker *broker, const wsn_subscribe_options *options,
                               GDestroyNotify free_context, wsn_subscription **out, wsn_error *err)
{
    wsn_form *form = broker->form;
    g_autoptr(GArray) filters = filters_for(form, options);
    wsn_subscription *subscription = new_subscription(broker, options);
    subscription->free_context = free_context;

    wsn_status status = wsn_receivers_add(broker->receivers, subscription, err);
    if (status == WSN_OK && (status = form->ops->subscribe(form, subscription, filters, err)))
        wsn_receivers_remove(broker->receivers, subscription);
    if (status != WSN_OK) {
        wsn_receivers_release(broker->receivers, subscription);
        return status;
    }

    /* Only now, so that a callback that uses its subscription finds it whole. */
    if (out)
        *out = subscription;
    wsn_receivers_open(broker->receivers, subscription);
    return WSN_OK;
}

static void set_paused(wsn_subscription *subscription, bool paused)
{
    wsn_broker *broker = subscription->broker;
    wsn_receivers_set_paused(broker->receivers, subscription, paused);
    broker->form->ops->set_paused(broker->form, subscription, paused);
}

void wsn_pause(wsn_subscription *subscription)
{
    set_paused(subscription, true);
}

void wsn_resume(wsn_subscription *subscription)
{
    set_paused(subscription, false);
}

wsn_status wsn_unsubscribe(wsn_subscription *subscription, wsn_error *err)
{
    wsn_broker *broker = subscription->broker;
    wsn_receivers_remove(broker->receivers, subscription);
    wsn_status status = broker->form->ops->detach(broker->form, subscription, false, err);
    wsn_receivers_release(broker->receivers, subscription);
    return status;
}

wsn_status wsn_current_message(wsn_broker *broker, const char *topic, char **xml, wsn_error *err)
{
    if (!topic)
        return wsn_fail(err, WSN_BAD_REQUEST, "only a topic has a current message; name one");
    WSN_TRY(check_text(topic, "topic", err));
    g_autoptr(wsn_expression) expression = wsn_form_topic(broker->form, topic, false);
    g_autoptr(wsn_message) message = NULL;
    WSN_TRY(broker->form->ops->get_current(broker->form, expression, &message, err));
    *xml = g_strndup(message->payload, message->payload_bytes); /* GLib allocates with malloc() */
    return WSN_OK;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

wsn_status wsn_list_topics(wsn_broker *broker, wsn_line_fn each, void *context, wsn_error *err)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    WSN_TRY(broker->form->ops->list_topics(broker->form, keys, err));
    g_ptr_array_sort(keys, compare_keys);
    for (guint i = 0; i < keys->len; i++)
        each(context, keys->pdata[i]);
    return WSN_OK;
}
