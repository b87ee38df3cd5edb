#include "e2e/onvif_requests.h"

#include <stdlib.h>
#include <string.h>

const char *event_service(const test_daemon *wsnd)
{
    return daemon_url(wsnd, "/onvif/event_service");
}

const char *onvif_subscribe(const test_daemon *wsnd, const char *body)
{
    const wire *reply = call(event_service(wsnd), body, .soap12 = true);
    assert_status(reply, 200);
    return xpath(reply, ANY("SubscriptionReference") "/wsa:Address");
}

const char *property_event(const char *operation, const char *lists, const char *value)
{
    return test_text(
        "<tt:Message xmlns:tt='" TT "' UtcTime='2026-01-01T00:00:00Z' "
        "PropertyOperation='%s'>%s<tt:Data>" ITEM("State", "%s") "</tt:Data></tt:Message>",
        operation, lists, value);
}

void publish_state(const test_daemon *wsnd, const char *operation, const char *input,
                   const char *value)
{
    publish(wsnd, MOTION,
            property_event(operation, test_text(SOURCE(ITEM("Input", "%s")), input), value));
}

const char *pull_states(const char *subscription)
{
    const wire *reply = call(subscription, PULL("PT0S", "1000"), .soap12 = true);
    assert_status(reply, 200);
    const char *states = "";
    for (int i = 1; i <= xpath_count(reply, "//wsnt:Message"); i++) {
        const char *payload = test_text("(//wsnt:Message)[%d]/*", i);
        states = test_text("%s%s%s:%s", states, i > 1 ? " " : "",
                           xpath(reply, test_text("%s/@PropertyOperation", payload)),
                           xpath(reply, test_text("%s/*/*[@Name = 'State']/@Value", payload)));
    }
    return states;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *pull_sorted_states(const char *subscription)
{
    g_auto(GStrv) words = g_strsplit(pull_states(subscription), " ", -1);
    qsort((void *)words, g_strv_length(words), sizeof *words, compare_words);
    return test_keep(g_strjoinv(" ", words), g_free);
}
