#include "e2e/requests.h"

test_daemon *with_plant_topics(test_daemon *wsnd)
{
    daemon_write(wsnd, "topics/plant-topicset.xml",
                 TOPIC_SET("<t:boiler wstop:topic='true'>"
                           "<temp wstop:topic='true'><alarm wstop:topic='true'/></temp>"
                           "<alarm wstop:topic='true'/></t:boiler>"
                           "<t:pump><flow wstop:topic='true'/></t:pump>"));
    return wsnd;
}

const char *pull(const char *pull_point, const char *body)
{
    return xpath_all(call_ok(pull_point, body), "//wsnt:NotificationMessage/wsnt:Message/*");
}

static size_t pull_onto(const char *pull_point, GString *text)
{
    const char *more = pull(pull_point, GET_MESSAGES);
    g_string_append_printf(text, "%s%s", text->len && *more ? " " : "", more);
    return text->len;
}

void assert_pulled_in_time(const char *pull_point, const char *expected)
{
    g_autoptr(GString) got = g_string_new(NULL);
    WAIT_UNTIL(pull_onto(pull_point, got) >= strlen(expected), "\"%s\" after \"%s\"", expected,
               got->str);
    ck_assert_str_eq(got->str, expected);
}

const char *register_publisher(const test_daemon *wsnd, const char *body)
{
    return xpath(call_ok(wsnd->broker, body), "//br:PublisherRegistrationReference/wsa:Address");
}

bool resource_exists(const char *address)
{
    const wire *reply = call(address, GET_DOCUMENT, .unchecked = true);
    if (reply->status != 200)
        assert_fault(reply, "r:ResourceUnknownFault", NULL);
    return reply->status == 200;
}

void await_end(const char *address)
{
    WAIT_UNTIL(!resource_exists(address), "the end of %s", address);
}

void assert_retryable(const wire *reply)
{
    assert_status(reply, 503);
    assert_fault(reply, NULL, NULL);
    ck_assert_str_eq(fault_code(reply), "Receiver");
    ck_assert_ptr_nonnull(wire_header(reply, "Retry-After"));
}

static bool is_accepted(const wire *reply)
{
    if (reply->status != 202)
        assert_retryable(reply);
    return reply->status == 202;
}

void publish_patiently(const test_daemon *wsnd, const char *topic, const char *payload)
{
    WAIT_UNTIL(is_accepted(call(wsnd->broker, notify_body(topic, payload))), "a publish to pass");
}

const char *child_names(const wire *message, const char *nodes)
{
    const char *names = NULL;
    for (xmlNode *child = xmlFirstElementChild(xpath_node(message, nodes)); child;
         child = xmlNextElementSibling(child))
        names = names ? test_text("%s %s", names, child->name) : (const char *)child->name;
    return names ? names : "";
}

int64_t wall_ms(void)
{
    return g_get_real_time() / 1000;
}

const char *zoneless_time(int64_t time_ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(time_ms / 1000);
    g_autofree char *seconds = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    return test_text("%s.%03d", seconds, (int)(time_ms % 1000));
}

const char *recode(const char *text, const char *encoding, size_t *size)
{
    char *bytes = g_convert(text, -1, encoding, "UTF-8", NULL, size, NULL);
    ck_assert_ptr_nonnull(bytes);
    return test_keep(bytes, g_free);
}
