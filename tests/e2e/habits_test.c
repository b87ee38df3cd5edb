/* What real clients and cameras put on the wire, and requests as people save them. */
#include "e2e/requests.h"

#define NAMED(attributes, text)                                                                    \
    "<wsnt:TopicExpression " attributes ">" text "</wsnt:TopicExpression>"
#define HEAD "POST /wsn/NotificationBroker HTTP/1.1\r\nHost: 127.0.0.1\r\n"

static test_daemon *wsnd;
static test_peer *consumer;

static void start(void)
{
    wsnd = daemon_new("prefix.set=urn:setting");
    daemon_write(wsnd, "topics/a-topicset.xml",
                 TOPIC_SET("<filed:a xmlns:filed='urn:file' wstop:topic='true'/>"));
    daemon_run(wsnd);
    consumer = peer_start();
}

/* The Topic of a Notify, and the TopicExpression of a Subscribe, that must meet. */
static const struct {
    const char *why, *subscribed, *published, *delivered;
} spellings[] = {
    { "blanks", NAMED("Dialect=' " DIALECT("Simple") " '", "\n\t t:a \n"), NAMED("", " t:a\n"),
      "{urn:test}a" },
    { "a prefix in mid-path", NAMED("xmlns:v='urn:v'", "t:a/v:b/c"),
      NAMED("xmlns:w='urn:v'", "t:a/w:b/c"), "{urn:test}a/{urn:v}b/c" },
    { "a prefix from the topic files", NAMED("", "filed:a"), NAMED("xmlns:f='urn:file'", "f:a"),
      "{urn:file}a" },
    { "a prefix from the settings", NAMED("xmlns:s='urn:setting'", "s:a"), NAMED("", "set:a"),
      "{urn:setting}a" },
    { "ONVIF's prefix", NAMED("", "tns1:Device//."), NAMED("", "tns1:Device/Trigger"),
      "{http://www.onvif.org/ver10/topics}Device/Trigger" },
    { "IHE's prefix", NAMED("", "ihe:FullDocumentEntry"), NAMED("", "ihe:FullDocumentEntry"),
      "{urn:ihe:iti:dsub:2009}FullDocumentEntry" },
    { "a prefix that nobody declared", NAMED("", "my:Topic"), NAMED("", "my:Topic"), "my:Topic" },
    { "CXF's bare string", NAMED("", "MyTopic"), NAMED("", "MyTopic"), "MyTopic" },
    { "no dialect on a wildcard", NAMED("", "t:a/*"), NAMED("", "t:a/b"), "{urn:test}a/b" },
    { "lower case", NAMED("dialect='" DIALECT("full") "'", "t:a//."),
      NAMED("Dialect='" DIALECT("concrete") "'", "t:a/b"), "{urn:test}a/b" },
    { "misspelt", NAMED("Dialect='" DIALECT("Concret") "'", "t:a"),
      NAMED("Dialect='http://docs.oasis-open.org/wsn/t-1/TopicExpression-Simple'", "t:a"),
      "{urn:test}a" },
    { "a path under Simple", TOPIC_IN(DIALECT("Simple"), "t:a/b"),
      TOPIC_IN(DIALECT("Simple"), "t:a/b"), "{urn:test}a/b" },
    { "a published //.", NAMED("", "t:a/b"), TOPIC_IN(CONCRETE_SET, "t:a/b//."), "{urn:test}a/b" },
    { "TP-20: the standard's namespace as the default",
      NAMED("xmlns='http://docs.oasis-open.org/wsn/b-2'", "news"), NAMED("", "news"), "news" },
};

START_TEST(topics_are_read_as_they_were_meant)
{
    subscribe(wsnd, peer_url(consumer), test_text(FILTER("%s"), spellings[_i].subscribed));
    publish(wsnd, "decoy", "<t:n>0</t:n>");
    const char *topic = test_replace(spellings[_i].published, "wsnt:TopicExpression", "wsnt:Topic");
    assert_status(
        call(wsnd->broker, test_replace(notify_body(NULL, "<t:n>1</t:n>"), "<wsnt:Message>",
                                        test_text("%s<wsnt:Message>", topic))),
        202);
    assert_payloads(consumer, "1");
    ck_assert_str_eq(xpath_expanded(peer_request(consumer, 0), "//wsnt:Topic"),
                     spellings[_i].delivered);
}
END_TEST

START_TEST(order_blanks_and_stray_attributes_do_not_matter)
{
    const wire *reply = call_ok(
        wsnd->broker,
        test_text("<wsnt:Subscribe stray='1'>" POLICY("<wsnt:UseRaw/>") LEASE(" PT1H\n")
                      TOPIC("news") "<wsnt:ConsumerReference t:stray='2'><wsa:ReferenceParameters/>"
                                    "<wsa:Address>\n %s\n</wsa:Address></wsnt:ConsumerReference>"
                                    "</wsnt:Subscribe>",
                  peer_url(consumer)),
        .soap_headers = "<wsa:MessageID>\n urn:m </wsa:MessageID><wsa:Action>\n http://docs."
                        "oasis-open.org/wsn/bw-2/NotificationProducer/SubscribeRequest\n"
                        "</wsa:Action>");
    ck_assert_int_gt(xpath_time_ms(reply, "//wsnt:TerminationTime"), wall_ms());
    assert_xpath(reply, "//wsa:RelatesTo", "urn:m");
    assert_status(call(wsnd->broker,
                       "<wsnt:Notify stray='1'><wsnt:NotificationMessage stray='2'><wsnt:Message "
                       "stray='3'> <!-- c --> <t:n>1</t:n> </wsnt:Message><wsnt:Topic>news"
                       "</wsnt:Topic></wsnt:NotificationMessage></wsnt:Notify>"),
                  202);
    assert_xpath(peer_request(consumer, 0), "//s11:Body/t:n", "1");
}
END_TEST

/* ADDRESS and ID stand for the subscription's. */
static const struct {
    const char *header, *body;
} namings[] = {
    { "<wsa:To> ADDRESS </wsa:To>", "" },
    { "<petals:SubscriptionId wsa:IsReferenceParameter='true'>ID</petals:SubscriptionId>", "" },
    { "<petals:SubscriptionId s11:mustUnderstand='1'> ID </petals:SubscriptionId>", "" },
    { "", "<wsnt:SubscriptionReference><wsa:Address>ADDRESS</wsa:Address>"
          "</wsnt:SubscriptionReference>" },
    { "", "<petals:SubscriptionId>ID</petals:SubscriptionId>" },
};

static const char *naming(const char *text, const char *address)
{
    return test_replace(test_replace(text, "ID", strrchr(address, '/') + 1), "ADDRESS", address);
}

START_TEST(a_resource_is_found_however_it_is_named)
{
    const char *other = subscribe(wsnd, peer_url(consumer), TOPIC("a"));
    const char *address = subscribe(wsnd, peer_url(consumer), TOPIC("b"));
    call_ok(wsnd->broker,
            test_text("<wsnt:Unsubscribe>%s</wsnt:Unsubscribe>", naming(namings[_i].body, address)),
            .soap_headers = naming(namings[_i].header, address));
    ck_assert(!resource_exists(address) && resource_exists(other));
}
END_TEST

/* `s` stands for the envelope's prefix. */
static const struct {
    const char *header;
    bool is_accepted;
} demands[] = {
    { "<wsa:Action s:mustUnderstand='1'>urn:NotifyResponse</wsa:Action><wsa:To "
      "s:mustUnderstand='true'>urn:x</wsa:To><wsa:MessageID s:mustUnderstand='1'>urn:m"
      "</wsa:MessageID><wsa:ReplyTo s:mustUnderstand='1'><wsa:Address>http://www.w3.org/2005/08/"
      "addressing/anonymous</wsa:Address></wsa:ReplyTo>",
      true },
    { "<wsse:Security s:mustUnderstand='1'><wsu:Timestamp/></wsse:Security>", true },
    { "<t:Unknown s:mustUnderstand='0'/>", true },
    { "<t:Unknown s:mustUnderstand='1' s:actor='urn:other' s:role='urn:other'/>", true },
    { "<t:Unknown s:mustUnderstand='1'/>", false },
    { "<t:Unknown s:mustUnderstand='true'/>", false },
};

START_TEST(must_understand_is_honoured)
{
    for (int soap12 = 0; soap12 <= 1; soap12++) {
        const char *header = test_replace(demands[_i].header, " s:", soap12 ? " s12:" : " s11:");
        const wire *reply = call(wsnd->broker, notify_body("news", "<t:n/>"), .soap12 = soap12,
                                 .soap_headers = header);
        assert_status(reply, demands[_i].is_accepted ? 202 : 500);
        if (!demands[_i].is_accepted)
            ck_assert_str_eq(fault_code(reply), "MustUnderstand");
    }
}
END_TEST

#define DECLARED(encoding) "<?xml version='1.0' encoding='" encoding "'?>\r\n"

static const struct {
    const char *before, *after, *encoding, *content_type;
} savings[] = {
    { "\uFEFF", "", "UTF-8", NULL },
    { "\uFEFF" DECLARED("utf-8") "<!-- saved -->\r\n", " \r\n\r\n<!-- end -->", "UTF-8", NULL },
    { "\r\n  ", "\n", "UTF-8", NULL },
    { "\uFEFF" DECLARED("UTF-16"), "\r\n", "UTF-16LE", "text/xml; charset=utf-16" },
    { "\uFEFF" DECLARED("UTF-16"), "", "UTF-16BE", "text/xml" },
    { "\uFEFF", "", "UTF-16LE", "text/xml; charset=utf-8" },
    { DECLARED("ISO-8859-1"), "", "ISO-8859-1", "text/xml" },
    { DECLARED("windows-1252"), "", "CP1252", "application/x-www-form-urlencoded" },
    { "", "", "ISO-8859-1", "text/xml; charset=\"ISO-8859-1\"" },
    { "", "", "UTF-8", "application/soap+xml" },
    { "", "", "UTF-8", "text/plain" },
    { "", "", "UTF-8", "" },
};

static const wire *send_as_saved(int row, const char *body)
{
    const char *text =
        test_replace(envelope(false, NULL, body), "><wsnt:", ">\r\n\t<!-- é --><wsnt:");
    text = test_replace(test_replace(text, "wsnt", "ns2"), "s11", "SOAP-ENV");
    size_t size;
    text = recode(test_text("%s%s%s", savings[row].before, text, savings[row].after),
                  savings[row].encoding, &size);
    return request(wsnd->broker, text, .size = size, .content_type = savings[row].content_type);
}

START_TEST(a_request_as_people_save_it_works_like_a_clean_one)
{
    const char *filter = FILTER(TOPIC_IN(DIALECT("Simple"), "t:été") CONTENT(". = 'café'"));
    assert_has(send_as_saved(_i, subscribe_body(peer_url(consumer), filter)),
               "/s11:Envelope//wsnt:SubscribeResponse");
    publish(wsnd, "t:été", "<t:n>cafe</t:n>");
    assert_status(send_as_saved(_i, notify_body("t:été", "<t:n>café</t:n>")), 202);
    publish(wsnd, "t:été", "<t:n>café</t:n>");
    assert_payloads(consumer, "café café");
}
END_TEST

START_TEST(every_kind_of_http_client_is_served)
{
    subscribe(wsnd, peer_url(consumer), NULL);
    const char *body =
        envelope(false, NULL,
                 notify_body("news", test_text("<t:n pad='%s'>1</t:n>", test_repeat("x", 5000))));
    const char *sized = test_text("Content-Length: %zu\r\n\r\n", strlen(body));

    raw_connection *connection = raw_connect(wsnd->port);
    raw_send(connection, test_text(HEAD "Expect: 100-continue\r\n%s", sized), -1);
    assert_status(raw_reply(connection), 100);
    raw_send(connection, body, -1);
    assert_status(raw_reply(connection), 202);

    raw_send(connection,
             test_text(HEAD "SOAPAction: \"\"\r\nConnection: Upgrade, HTTP2-Settings\r\n"
                            "Upgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\nTransfer-Encoding: chunked"
                            "\r\n\r\n1000\r\n%.4096s\r\n%zx\r\n%s\r\n0\r\n\r\n",
                       body, strlen(body) - 4096, body + 4096),
             -1);
    assert_status(raw_reply(connection), 202);

    const char *old = test_text("POST /wsn/NotificationBroker HTTP/1.0\r\n%s%s", sized, body);
    assert_status(raw_exchange(wsnd->port, old, -1), 202);
    assert_payloads(consumer, "1 1 1");

    publish(wsnd, "news", test_text("<t:n pad='%s'/>", test_repeat("x", 2000000)));
    ck_assert_ptr_null(wire_header(peer_request(consumer, 3), "Expect"));
}
END_TEST

START_TEST(only_the_caller_gets_addresses_made_from_its_host_header)
{
    const char *host = test_text("localhost:%d", wsnd->port);
    const wire *reply = call_ok(wsnd->broker, subscribe_body(peer_url(consumer), NULL),
                                .headers = ARGS(test_text("Host: %s", host)));
    const char *reference = "//wsnt:SubscriptionReference/wsa:Address";
    assert_contains(xpath(reply, reference), test_text("http://%s/wsn/subscriptions/", host));
    publish(wsnd, "news", "<t:n/>");
    assert_contains(xpath(peer_request(consumer, 0), reference), wsnd->url);
}
END_TEST

START_TEST(public_url_is_in_every_address)
{
    const char *base = "https://example.org/bus";
    daemon_set(wsnd, "public_url=%s", base);
    daemon_set(wsnd, "anonymous=true");
    daemon_set(wsnd, "consumers.allow=127.0.0.1");
    daemon_restart(wsnd);
    const char *address = subscribe(wsnd, peer_url(consumer), NULL);
    assert_contains(address, test_text("%s/wsn/subscriptions/", base));
    assert_contains(create_pull_point(wsnd), test_text("%s/wsn/pullpoints/", base));
    assert_has(request(test_text("%s?wsdl", wsnd->broker), NULL),
               test_text("//@location = '%s/wsn/NotificationBroker'", base));
    publish(wsnd, "news", "<t:n/>");
    assert_xpath(peer_request(consumer, 0), "//wsnt:SubscriptionReference/wsa:Address", address);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("habits");
    TCase *tc = test_case(suite, "habits");
    tcase_add_checked_fixture(tc, start, NULL);
    ADD_TABLE_TEST(tc, topics_are_read_as_they_were_meant, spellings);
    tcase_add_test(tc, order_blanks_and_stray_attributes_do_not_matter);
    ADD_TABLE_TEST(tc, a_resource_is_found_however_it_is_named, namings);
    ADD_TABLE_TEST(tc, must_understand_is_honoured, demands);
    ADD_TABLE_TEST(tc, a_request_as_people_save_it_works_like_a_clean_one, savings);
    tcase_add_test(tc, every_kind_of_http_client_is_served);
    tcase_add_test(tc, only_the_caller_gets_addresses_made_from_its_host_header);
    tcase_add_test(tc, public_url_is_in_every_address);
    return suite;
}
