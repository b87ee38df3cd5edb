/* What a scripted camera answers. Like real ones, it reads requests by searching for strings. */
#include "support/camera_private.h"

#include <event2/event.h>
#include <string.h>

#define TEV "http://www.onvif.org/ver10/events/wsdl"
#define ENVELOPE(body)                                                                             \
    "<e:Envelope xmlns:e='http://www.w3.org/2003/05/soap-envelope'"                                \
    " xmlns:wsa='http://www.w3.org/2005/08/addressing'"                                            \
    " xmlns:wsnt='http://docs.oasis-open.org/wsn/b-2' xmlns:tev='" TEV "'"                         \
    " xmlns:tds='http://www.onvif.org/ver10/device/wsdl'"                                          \
    " xmlns:tt='http://www.onvif.org/ver10/schema' xmlns:ter='http://www.onvif.org/ver10/error'"   \
    " xmlns:tns1='http://www.onvif.org/ver10/topics'><e:Body>" body "</e:Body></e:Envelope>"
#define TIMES "<wsnt:CurrentTime>?</wsnt:CurrentTime><wsnt:TerminationTime>?</wsnt:TerminationTime>"
#define SUBSCRIBED(name, prefix)                                                                   \
    ENVELOPE("<" prefix ":" name "><" prefix ":SubscriptionReference><wsa:Address>?</wsa:Address>" \
             "</" prefix ":SubscriptionReference>" TIMES "</" prefix ":" name ">")

char *camera_text_after(const char *text, const char *before, const char *stops)
{
    const char *start = strstr(text, before);
    start = start ? start + strlen(before) : "";
    return g_strndup(start, strcspn(start, stops));
}

char *camera_element_text(const char *body, const char *name)
{
    const char *tag = strstr(body, name);
    return camera_text_after(tag ? tag : "", ">", "<");
}

/* 0 unless it is written as PTnS. */
static int64_t seconds_in(const char *body, const char *name)
{
    g_autofree char *text = camera_element_text(body, name);
    char *end = text;
    int64_t seconds = g_str_has_prefix(text, "PT") ? g_ascii_strtoll(text + 2, &end, 10) : 0;
    return g_str_equal(end, "S") ? seconds : 0;
}

int64_t camera_now_s(const scripted_camera *camera)
{
    return g_get_real_time() / G_USEC_PER_SEC + camera->habits.skew_s;
}

static char *format_time(int64_t time_s, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(time_s);
    return g_date_time_format(time, format);
}

/* As the hour before and sixty minutes more. */
static char *time_with_minute_61(int64_t time_s)
{
    g_autofree char *hour = format_time(time_s - 3600, "%FT%H");
    return g_strdup_printf("%s:%d:%02dZ", hour, (int)(time_s / 60 % 60) + 60, (int)(time_s % 60));
}

/* Replaces the text of the first element whose start tag ends in `tag`, if there is one. */
static void set_text(GString *xml, const char *tag, const char *text)
{
    const char *start = strstr(xml->str, tag);
    if (!start)
        return;
    start += strlen(tag);
    gssize at = start - xml->str;
    g_string_insert(g_string_erase(xml, at, (gssize)strcspn(start, "<")), at, text);
}

static void reply_with_times(const scripted_camera *camera, camera_connection *to, const char *xml)
{
    int64_t left_s = (camera->ends_at_us - g_get_monotonic_time() + 500000) / G_USEC_PER_SEC;
    int64_t time_s = camera_now_s(camera);
    g_autoptr(GString) text = g_string_new(xml);
    g_autofree char *now = format_time(time_s, "%FT%TZ");
    g_autofree char *end = camera->habits.writes_minute_61 ? time_with_minute_61(time_s + left_s)
                                                           : format_time(time_s + left_s, "%FT%TZ");
    set_text(text, ":CurrentTime>", now);
    set_text(text, ":TerminationTime>", end);
    camera_reply(to, 200, "", text->str);
}

void camera_refuse(const camera_request *asked, const char *subcode, const char *detail)
{
    g_autofree char *fault = g_strdup_printf(
        ENVELOPE("<e:Fault><e:Code><e:Value>e:Sender</e:Value><e:Subcode><e:Value>ter:%s</e:Value>"
                 "</e:Subcode></e:Code><e:Reason><e:Text xml:lang='en'>%s</e:Text></e:Reason>"
                 "<e:Detail>%s</e:Detail></e:Fault>"),
        subcode, subcode, detail);
    camera_reply(asked->from, 400, "", fault);
}

static void tell_time(const camera_request *asked)
{
    g_autofree char *reply = format_time(
        camera_now_s(asked->camera),
        ENVELOPE("<tds:GetSystemDateAndTimeResponse><tds:SystemDateAndTime><tt:UTCDateTime>"
                 "<tt:Time><tt:Hour>%H</tt:Hour><tt:Minute>%M</tt:Minute><tt:Second>%S</tt:Second>"
                 "</tt:Time><tt:Date><tt:Year>%Y</tt:Year><tt:Month>%m</tt:Month>"
                 "<tt:Day>%d</tt:Day></tt:Date></tt:UTCDateTime></tds:SystemDateAndTime>"
                 "</tds:GetSystemDateAndTimeResponse>"));
    camera_reply(asked->from, 200, "", reply);
}

static char *own_address(const scripted_camera *camera, const char *path)
{
    bool is_inner = camera->habits.address == CAMERA_GIVES_INNER_ADDRESS;
    return g_strdup_printf("http://127.0.0.%d:%d%s", is_inner ? 2 : 1, camera->port, path);
}

static void tell_event_service(const camera_request *asked, const char *xml)
{
    g_autoptr(GString) reply = g_string_new(xml);
    g_autofree char *address = own_address(asked->camera, "/onvif/events");
    g_string_replace(reply, "EVENTS", address, 1);
    camera_reply(asked->from, 200, "", reply->str);
}

static void tell_capabilities(const camera_request *asked)
{
    if (asked->camera->habits.lacks_capabilities)
        camera_refuse(asked, "ActionNotSupported", "");
    else
        tell_event_service(asked, ENVELOPE("<tds:GetCapabilitiesResponse><tds:Capabilities>"
                                           "<tt:Device><tt:XAddr>/wrong</tt:XAddr></tt:Device>"
                                           "<tt:Events><tt:XAddr>EVENTS</tt:XAddr></tt:Events>"
                                           "</tds:Capabilities></tds:GetCapabilitiesResponse>"));
}

static void tell_services(const camera_request *asked)
{
    tell_event_service(
        asked, ENVELOPE("<tds:GetServicesResponse><tds:Service><tds:Namespace>urn:other"
                        "</tds:Namespace><tds:XAddr>/wrong</tds:XAddr></tds:Service><tds:Service>"
                        "<tds:Namespace>" TEV "</tds:Namespace><tds:XAddr>EVENTS</tds:XAddr>"
                        "</tds:Service></tds:GetServicesResponse>"));
}

void camera_forget(scripted_camera *camera)
{
    camera->ends_at_us = 0;
    camera->tally.waiting = 0;
    g_clear_pointer(&camera->consumer, g_free);
    g_string_truncate(camera->queue, 0);
    if (camera->poll)
        camera_hang_up(camera->poll);
}

bool camera_is_subscribed(scripted_camera *camera)
{
    if (camera->ends_at_us <= g_get_monotonic_time())
        camera_forget(camera);
    return camera->ends_at_us != 0;
}

static void grant(scripted_camera *camera, int64_t asked_s)
{
    int64_t lease_s = camera->habits.grants_s ? camera->habits.grants_s : asked_s;
    camera->ends_at_us = g_get_monotonic_time() + lease_s * G_USEC_PER_SEC;
}

static char *subscription_address(const scripted_camera *camera)
{
    switch (camera->habits.address) {
    case CAMERA_GIVES_EMPTY_ADDRESS:
        return g_strdup("");
    case CAMERA_GIVES_RELATIVE_ADDRESS:
        return g_strdup("events?slot=0");
    case CAMERA_GIVES_OTHER_PORT:
        return g_strdup_printf("http://127.0.0.1:%d/onvif/events/0", camera->other_port);
    default:
        return own_address(camera, "/onvif/events/0");
    }
}

static void confirm_subscription(const camera_request *asked, const char *usual)
{
    const scripted_camera *camera = asked->camera;
    g_autoptr(GString) reply =
        g_string_new(camera->habits.subscribed ? camera->habits.subscribed : usual);
    g_autofree char *address = subscription_address(camera);
    g_autofree char *parameter =
        g_strdup_printf("<a:ReferenceParameters xmlns:a='http://www.w3.org/2005/08/addressing'>"
                        "<c:Slot xmlns:c='urn:camera'>%u</c:Slot></a:ReferenceParameters>",
                        camera->tally.subscriptions);

    set_text(reply, ":Address>", address);
    const char *end = strchr(strstr(strstr(reply->str, ":Address>"), "</"), '>') + 1;
    g_string_insert(reply, end - reply->str, parameter);
    reply_with_times(camera, asked->from, reply->str);
}

static void subscribe(const camera_request *asked)
{
    scripted_camera *camera = asked->camera;
    const char *consumer = strstr(asked->body, "ConsumerReference");
    int64_t lease_s = seconds_in(asked->body, ":InitialTerminationTime");
    g_autofree char *dialect = camera_text_after(asked->body, "Dialect=\"", "\"");
    g_autofree char *topics = camera_element_text(asked->body, ":TopicExpression");

    if (lease_s == 0 || (*dialect && camera->habits.refuses_filters)) {
        camera_refuse(asked, "InvalidArgVal", "");
        return;
    }
    if (camera_is_subscribed(camera)) {
        camera->tally.turned_away++;
        camera_refuse(asked, "TooManySubscriptions", "");
        return;
    }
    grant(camera, lease_s);
    camera->tally.subscriptions++;
    g_snprintf(camera->tally.topics, sizeof camera->tally.topics, "%s %s", dialect, topics);
    camera->consumer = consumer ? camera_element_text(consumer, ":Address") : NULL;
    camera->owes_greeting = camera->habits.greeting != NULL;
    confirm_subscription(asked, consumer
                                    ? SUBSCRIBED("SubscribeResponse", "wsnt")
                                    : SUBSCRIBED("CreatePullPointSubscriptionResponse", "tev"));
    camera_flush(camera);
}

/* Refuses the request unless it is for the subscription. */
static bool is_for_subscription(const camera_request *asked)
{
    scripted_camera *camera = asked->camera;
    g_autofree char *slot = camera_element_text(asked->body, ":Slot");
    if (camera_is_subscribed(camera) &&
        g_ascii_strtoull(slot, NULL, 10) == camera->tally.subscriptions)
        return true;
    camera_refuse(asked, "error",
                  camera->habits.is_vague
                      ? ""
                      : "<r:ResourceUnknownFault xmlns:r='http://docs.oasis-open.org/wsrf/r-2'/>");
    return false;
}

static void renew(const camera_request *asked)
{
    scripted_camera *camera = asked->camera;
    int64_t lease_s = seconds_in(asked->body, ":TerminationTime");
    if (camera->habits.cannot_renew || lease_s == 0) {
        camera_refuse(asked, "error", "");
    } else if (camera->habits.renews_anything && !camera_is_subscribed(camera)) {
        camera_reply(asked->from, 200, "", ENVELOPE("<wsnt:RenewResponse/>"));
    } else if (is_for_subscription(asked)) {
        grant(camera, lease_s);
        camera->tally.renewals++;
        reply_with_times(camera, asked->from,
                         ENVELOPE("<wsnt:RenewResponse>" TIMES "</wsnt:RenewResponse>"));
    }
}

static void unsubscribe(const camera_request *asked)
{
    if (!is_for_subscription(asked))
        return;
    camera_forget(asked->camera);
    camera_reply(asked->from, 200, "", ENVELOPE("<wsnt:UnsubscribeResponse/>"));
}

/* The next envelope for the subscriber, with the queue in the place of MESSAGES. */
static char *take_messages(scripted_camera *camera, const char *xml)
{
    if (camera->owes_greeting) {
        camera->owes_greeting = false;
        return g_strdup(camera->habits.greeting);
    }
    GString *text = g_string_new(xml);
    g_string_replace(text, "MESSAGES", camera->queue->str, 1);
    g_string_truncate(camera->queue, 0);
    camera->tally.waiting = 0;
    return g_string_free(text, FALSE);
}

static void answer_poll(scripted_camera *camera)
{
    g_autofree char *reply = take_messages(
        camera, ENVELOPE("<tev:PullMessagesResponse>" TIMES "MESSAGES</tev:PullMessagesResponse>"));
    /* Only pulls keep it alive. */
    if (camera->habits.cannot_renew)
        grant(camera, 60);
    reply_with_times(camera, g_steal_pointer(&camera->poll), reply);
}

void camera_flush(scripted_camera *camera)
{
    if (!camera->owes_greeting && camera->queue->len == 0)
        return;
    if (camera->consumer) {
        g_autofree char *notify =
            take_messages(camera, ENVELOPE("<wsnt:Notify>MESSAGES</wsnt:Notify>"));
        camera_post(camera, notify);
    } else if (camera->poll) {
        answer_poll(camera);
    }
}

static bool would_cut(const scripted_camera *camera)
{
    return camera->habits.cuts_at_ms && camera->habits.cuts_at_ms < camera->poll_wait_s * 1000;
}

void camera_end_wait(scripted_camera *camera)
{
    if (camera->poll && would_cut(camera))
        camera_hang_up(camera->poll);
    else if (camera->poll)
        answer_poll(camera);
}

static void hold(scripted_camera *camera, camera_connection *poll, int64_t wait_s)
{
    if (camera->poll)
        camera_hang_up(camera->poll);
    camera->poll = poll;
    camera->is_poll_unheard = false;
    camera->poll_wait_s = camera->habits.answers_at_once ? 0 : wait_s;
    int64_t wait_ms = would_cut(camera) ? camera->habits.cuts_at_ms : camera->poll_wait_s * 1000;
    evtimer_add(camera->poll_timer, (&(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 }));
    camera_flush(camera);
}

static void pull(const camera_request *asked)
{
    scripted_camera *camera = asked->camera;
    int64_t wait_s = seconds_in(asked->body, ":Timeout");
    int max_s = camera->habits.max_wait_s;
    if (!is_for_subscription(asked))
        return;

    if (wait_s == 0 || (max_s && wait_s > max_s)) {
        g_autofree char *limits = g_strdup_printf(
            "<tev:PullMessagesFaultResponse><tev:MaxTimeout>PT%dS</tev:MaxTimeout>"
            "<tev:MaxMessageLimit>16</tev:MaxMessageLimit></tev:PullMessagesFaultResponse>",
            max_s);
        camera_refuse(asked, "InvalidArgVal", limits);
        return;
    }
    camera->tally.pulls++;
    hold(camera, asked->from, wait_s);
}

static const struct {
    const char *path, *action_end;
    void (*answer)(const camera_request *asked);
} operations[] = {
    { "/onvif/device_service", "/GetSystemDateAndTime", tell_time },
    { "/onvif/device_service", "/GetCapabilities", tell_capabilities },
    { "/onvif/device_service", "/GetServices", tell_services },
    { "/onvif/events", "/EventPortType/CreatePullPointSubscriptionRequest", subscribe },
    { "/onvif/events", "/NotificationProducer/SubscribeRequest", subscribe },
    { "/onvif/events", "/SubscriptionManager/RenewRequest", renew },
    { "/onvif/events", "/SubscriptionManager/UnsubscribeRequest", unsubscribe },
    { "/onvif/events", "/PullPointSubscription/PullMessagesRequest", pull },
};

void camera_answer(scripted_camera *camera, camera_connection *from, const char *head,
                   const char *body)
{
    const camera_request asked = { camera, from, head, body };
    g_autofree char *path = camera_text_after(head, "POST ", " ");
    g_autofree char *action = camera_element_text(body, ":Action");
    bool is_proper = strstr(body, "/2003/05/soap-envelope") && strstr(body, ":To>");

    camera->tally.basic_logins += strstr(head, "Authorization: Basic") != NULL;
    if (!g_str_has_suffix(action, operations[0].action_end) && !camera_admit(&asked))
        return;
    for (size_t i = 0; is_proper && i < G_N_ELEMENTS(operations); i++) {
        if (g_str_has_prefix(path, operations[i].path) &&
            g_str_has_suffix(action, operations[i].action_end)) {
            operations[i].answer(&asked);
            return;
        }
    }
    camera_refuse(&asked, "ActionNotSupported", "");
}

char *camera_message(const char *topic, const char *value)
{
    return g_strdup_printf(
        "<wsnt:NotificationMessage><wsnt:Topic Dialect="
        "'http://www.onvif.org/ver10/tev/topicExpression/ConcreteSet'>%s</wsnt:Topic>"
        "<wsnt:Message><tt:Message UtcTime='2026-01-01T00:00:00Z' PropertyOperation='Changed'>"
        "<tt:Data><tt:SimpleItem Name='State' Value='%s'/></tt:Data>"
        "<tt:Extension>%s</tt:Extension></tt:Message></wsnt:Message></wsnt:NotificationMessage>",
        topic, value, value);
}
