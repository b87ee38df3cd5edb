#include "e2e/library_inbox.h"

#include <string.h>

static void free_inbox(void *data)
{
    test_inbox *inbox = data;
    g_string_free(inbox->texts, true);
    g_string_free(inbox->topics, true);
    g_free(inbox);
}

test_inbox *inbox_new(void)
{
    test_inbox *inbox = g_new0(test_inbox, 1);
    pthread_mutex_init(&inbox->lock, NULL);
    inbox->texts = g_string_new(NULL);
    inbox->topics = g_string_new(NULL);
    return test_keep(inbox, free_inbox);
}

bool inbox_take(void *context, const wsn_delivery *delivery)
{
    test_inbox *inbox = context;
    inbox->calls++;
    WAIT_UNTIL(!inbox->blocks, "the test to let a callback go");

    const char *start = strchr(delivery->xml, '>') + 1;
    g_autofree char *text = g_strndup(start, strcspn(start, "<"));
    if (g_strcmp0(text, inbox->refuses) == 0)
        return false;

    WSN_LOCK(&inbox->lock);
    const char *gap = inbox->topics->len ? " " : "";
    g_string_append_printf(inbox->texts, "%s%s", gap, text);
    g_string_append_printf(inbox->topics, "%s%s", gap, delivery->topic ? delivery->topic : "-");
    g_strlcpy(inbox->last_id, delivery->id ? delivery->id : "", sizeof inbox->last_id);
    return true;
}

const char *inbox_texts(test_inbox *inbox)
{
    WSN_LOCK(&inbox->lock);
    return test_text("%s", inbox->texts->str);
}

const char *inbox_topics(test_inbox *inbox)
{
    WSN_LOCK(&inbox->lock);
    return test_text("%s", inbox->topics->str);
}

const char *inbox_await(test_inbox *inbox, const char *expected)
{
    WAIT_UNTIL(strlen(inbox_texts(inbox)) >= strlen(expected), "\"%s\", with \"%s\"", expected,
               inbox_texts(inbox));
    return inbox_texts(inbox);
}

wsn_broker *open_broker(const char *location, const wsn_options *options)
{
    wsn_broker *broker = NULL;
    wsn_error err;
    assert_ok(wsn_open(location, options, &broker, &err));
    return broker;
}

void put(wsn_broker *broker, const char *topic, const char *text)
{
    const char *xml = test_text("<n>%s</n>", text);
    wsn_error err;
    assert_ok(wsn_publish(broker, topic, xml, strlen(xml), NULL, &err));
}

wsn_subscription *take_with(wsn_broker *broker, const wsn_subscribe_options *options)
{
    wsn_subscription *subscription = NULL;
    wsn_error err;
    assert_ok(wsn_subscribe(broker, options, &subscription, &err));
    return subscription;
}

void collect_line(void *lines, const char *line)
{
    g_string_append_printf(lines, "%s\n", line);
}
