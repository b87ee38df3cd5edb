/* Other projects' messages, from the shared folder, file by file. */
#include "e2e/requests.h"

#define DSB "http://www.petalslink.org/dsb/topicsns/"
#define ONVIF "http://www.onvif.org/ver10/topics"
#define SERVICEMIX "http://www.producer.org"
#define FROM_15 "<t:n xmlns:c='http://www.consumer.org'><c:Producer>15</c:Producer></t:n>"
#define FROM_16 "<t:n xmlns:c='http://www.consumer.org'><c:Producer>16</c:Producer></t:n>"

typedef struct field_request field_request;

struct field_request {
    const char *file;
    void (*check)(const field_request *row, const char *text);

    /* The topic that it is about, with x: for `uri`; or the fault and words of its refusal. */
    const char *topic, *uri;
    const char *fault, *words;

    const char *payloads; /* that a subscriber gets of 16 and 15 on the topic, then 14 elsewhere */
};

static test_daemon *wsnd;
static test_peer *consumer;

static const char *replace_pattern(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL, 0, NULL);
    return test_keep(g_regex_replace(regex, text, -1, 0, replacement, 0, NULL), g_free);
}

static const char *read_sample(const char *file)
{
    g_autofree char *path = test_shared_path(test_text("field/messages/%s", file));
    return test_read(path);
}

static const char *without_declaration(const char *text)
{
    return replace_pattern(text, "^<\\?xml.*?\\?>", "");
}

/* A file without an envelope is the Body's child. Ours adds no binding that it might lean on. */
static const wire *send_sample(const char *text, bool unchecked)
{
    if (!strstr(text, ":Envelope"))
        text = test_text("<e:Envelope xmlns:e='http://schemas.xmlsoap.org/soap/envelope/'><e:Body>"
                         "%s</e:Body></e:Envelope>",
                         without_declaration(text));
    return request(wsnd->broker, text, .unchecked = unchecked);
}

static const char *for_our_consumer(const char *text)
{
    text = replace_pattern(text, "(Address>\\s*(endpoint:)?)http://[^\\s<]*",
                           test_text("\\g<1>%s", peer_url(consumer)));
    return test_replace(text, "2007-12-25", "2997-12-25");
}

static void publish_on(const field_request *row, const char *payload)
{
    const char *topic = test_text("<wsnt:Topic xmlns:x='%s' ", row->uri ? row->uri : "urn:unused");
    assert_status(
        call(wsnd->broker, test_replace(notify_body(row->topic, payload), "<wsnt:Topic ", topic)),
        202);
}

static void subscribes(const field_request *row, const char *text)
{
    const wire *reply = send_sample(for_our_consumer(text), strstr(text, "bw:Subscribe") != NULL);
    assert_has(reply, "//wsnt:SubscribeResponse");
    publish_on(row, FROM_16);
    publish_on(row, FROM_15);
    publish(wsnd, "elsewhere", "<t:n>14</t:n>");
    publish_on(row, FROM_15);
    assert_payloads(consumer, test_text("%s 15", row->payloads));
    assert_has(peer_request(consumer, 0),
               strstr(text, "UseRaw") ? "//s11:Body/t:n" : "//wsnt:Notify");
}

static void is_refused(const field_request *row, const char *text)
{
    assert_fault(send_sample(for_our_consumer(text), false), row->fault, row->words);
}

static const char *expanded_topic(const field_request *row)
{
    return test_replace(row->topic, "x:", test_text("{%s}", row->uri));
}

static void assert_delivered_unchanged(const wire *sample, int count)
{
    for (int i = 0; i < count; i++)
        assert_same_payload(xpath_node(sample, test_text("(//wsnt:Message/*)[%d]", i + 1)),
                            xpath_node(peer_request(consumer, (size_t)i), "//wsnt:Message/*"));
}

static void publishes(const field_request *row, const char *text)
{
    subscribe(wsnd, peer_url(consumer), NULL);
    assert_status(send_sample(text, false), 202);
    const wire *sample = wire_of(text), *delivery = peer_request(consumer, 0);
    assert_delivered_unchanged(sample, 1);
    ck_assert_str_eq(xpath_expanded(delivery, "//wsnt:Topic"), expanded_topic(row));
    const char *producer = "normalize-space(//wsnt:ProducerReference/wsa:Address)";
    assert_xpath(delivery, producer, xpath(sample, producer));
}

/* Not a request: a camera's reply, whose messages are published here as the camera would push. */
static void holds_camera_events(const field_request *row, const char *text)
{
    const wire *sample = wire_of(text);
    text = replace_pattern(text, "<tev:CurrentTime>.*</tev:TerminationTime>", "");
    text = replace_pattern(text, "<env:Header>.*</env:Header>", "");
    subscribe(wsnd, peer_url(consumer), NULL);
    assert_status(send_sample(test_replace(text, "tev:PullMessagesResponse", "wsnt:Notify"), false),
                  202);
    ck_assert_int_eq(xpath_count(sample, "//wsnt:Message"), 8);
    assert_delivered_unchanged(sample, 8);
    ck_assert_str_eq(xpath_expanded(peer_request(consumer, 1), "//wsnt:Topic"),
                     expanded_topic(row));
}

static void creates_pull_point(const field_request *row G_GNUC_UNUSED, const char *text)
{
    const char *pull_point = xpath(send_sample(text, false), "//wsnt:PullPoint/wsa:Address");
    publish_at(pull_point, "news", "<t:n>1</t:n>");
    ck_assert_str_eq(pull(pull_point, GET_MESSAGES), "1");
}

static void unsubscribes(const field_request *row G_GNUC_UNUSED, const char *text)
{
    const char *address = subscribe(wsnd, peer_url(consumer), NULL);
    assert_fault(send_sample(text, false), "r:ResourceUnknownFault", NULL);
    text = replace_pattern(text, "(?<=Address>)http://[^<]*", address);
    assert_has(send_sample(text, false), "//wsnt:UnsubscribeResponse");
    ck_assert(!resource_exists(address));
}

static void declares_topics(const field_request *row, const char *text)
{
    bool is_set = strstr(text, "TopicSet") != NULL;
    daemon_write(wsnd, is_set ? "topics/a-topicset.xml" : "topics/a-topicns.xml", text);
    daemon_restart(wsnd);
    publish_on(row, "<t:n/>");
    if (!is_set)
        return;
    assert_has(call_ok(wsnd->broker, GET_PROPERTY("wstop:TopicSet")), "//cdk/producer/fault");
}

static void is_no_request(const field_request *row G_GNUC_UNUSED, const char *text)
{
    assert_fault(send_sample(text, false), NULL, "Response");
}

static const field_request samples[] = {
    { "agsh-onvif/CreatePullPointSubscriptionResponse-1.xml", .check = is_no_request },
    { "agsh-onvif/GetEventPropertiesResponse-1.xml", .check = is_no_request },
    { "agsh-onvif/UnsubscribeResponse-1.xml", .check = is_no_request },
    { "ex-onvif-hikvision/CreatePullPointSubscriptionResponse-1.xml", .check = is_no_request },
    { "ex-onvif-hikvision/GetEventPropertiesResponse-1.xml", .check = is_no_request },
    { "ex-onvif-hikvision/PullMessagesResponse-1.xml", holds_camera_events,
      "x:RuleEngine/CellMotionDetector/Motion", .uri = ONVIF },
    { "onvif-simple-server/Notify-1.xml", publishes, "x:VideoSource/MotionAlarm", .uri = ONVIF },
    { "onvif-simple-server/SubscribeResponse-1.xml", .check = is_no_request },
    { "petals-dsb/Notify-1.xml", publishes, "x:DSBTopic", .uri = DSB },
    { "petals-dsb/Notify-2.xml", is_refused, .words = "Topic" },
    { "petals-dsb/Notify-3.xml", is_refused, .words = "?" },
    { "petals-dsb/Subscribe-1.xml", subscribes, "x:rootTopic2/any/childChildTopic1",
      "http://petals.ow2.org/topicNamespace/MyOtherTopicNamespaceSample", .payloads = "16 15" },
    { "petals-dsb/Subscribe-2.xml", subscribes, "x:DSBTopic", DSB, .payloads = "16 15" },
    { "petals-dsb/Subscribe-3.xml", subscribes, "DSBTopic", .payloads = "16 15" },
    { "petals-dsb/Subscribe-4.xml", subscribes, "DSBTopic", .payloads = "16 15" },
    { "petals-dsb/SubscribeResponse-1.xml", .check = is_no_request },
    { "petals-dsb/TopicNamespace-1.xml", declares_topics, "x:DSBTopic", .uri = DSB },
    { "petals-dsb/TopicSet-1.xml", declares_topics, "x:component/cdk/producer/in",
      .uri = "http://petals.ow2.org/topic" },
    { "play-petals/Notify-1.xml", publishes, "x:TaxiUCIMA", .uri = DSB },
    { "servicemix/CreatePullPoint-1.xml", .check = creates_pull_point },
    { "servicemix/Subscribe-1.xml", subscribes, "x:SomeTopic", SERVICEMIX, .payloads = "15" },
    { "servicemix/Subscribe-2.xml", is_refused, .fault = "wsnt:SubscribeCreationFailedFault",
      .words = "Address" },
    { "servicemix/Subscribe-3.xml", subscribes, "x:SomeTopic", SERVICEMIX, .payloads = "15" },
    { "servicemix/Subscribe-4.xml", subscribes, "any", .payloads = "16 15 14" },
    { "servicemix/Subscribe-5.xml", is_refused,
      .fault = "wsnt:InvalidProducerPropertiesExpressionFault" },
    { "servicemix/Subscribe-6.xml", subscribes, "x:SomeTopic", SERVICEMIX, .payloads = "16 15" },
    { "servicemix/Subscribe-7.xml", is_refused, .fault = "wsnt:SubscribeCreationFailedFault",
      .words = "endpoint" },
    { "servicemix/Unsubscribe-1.xml", .check = unsubscribes },
};

START_TEST(a_sample_gets_its_right_result)
{
    wsnd = daemon_start();
    consumer = peer_start();
    samples[_i].check(&samples[_i], read_sample(samples[_i].file));
}
END_TEST

START_TEST(the_table_has_every_sample)
{
    g_autofree char *folder = test_shared_path("field/messages");
    const char *listing = run_command(ARGS("find", ".", "-type", "f"), .folder = folder).output;
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        listing = test_replace(listing, test_text("./%s\n", samples[i].file), "");
    ck_assert_str_eq(listing, "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("field");
    TCase *tc = test_case(suite, "field");
    if (test_have_shared("other projects' messages")) {
        ADD_TABLE_TEST(tc, a_sample_gets_its_right_result, samples);
        tcase_add_test(tc, the_table_has_every_sample);
    }
    return suite;
}
