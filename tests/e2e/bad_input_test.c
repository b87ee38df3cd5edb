/* Requests that cannot be served get a fault that names the cause, and change nothing. */
#include "e2e/requests.h"

/* Each spoils a good Notify by one replacement. */
static const struct {
    const char *why, *old, *replacement, *code, *words;
} spoilt[] = {
    { "mismatched tags", "</t:n>", "</t:m>", "Sender", "line 1" },
    { "cut short", "</s11:Body></s11:Envelope>", "", "Sender", "line 1" },
    { "more after the end", "</s11:Envelope>", "</s11:Envelope><x/>", "Sender", "line 1" },
    { "an undeclared prefix", "t:n", "nope:n", "Sender", "nope" },
    { "an undeclared entity", ">0<", ">&nbsp;<", "Sender", "nbsp" },
    { "invalid UTF-8", ">0<", ">\n\n\xE9<", "Sender", "line 3" },
    { "a control character", ">0<", ">\x01<", "Sender", "line 1" },
    { "a DTD", "<s11:Envelope", "<!DOCTYPE a [<!ENTITY e 'x'>]><s11:Envelope", "Sender", "DTD" },
    { "an unknown operation", "wsnt:Notify", "wsnt:Notfy", "Sender", "Notfy" },
    { "the draft's namespace", "wsn/b-2", "wsn/2004/06/draft", "Sender", "2004/06/draft" },
    { "two operations", "</wsnt:Notify>", "</wsnt:Notify><wsnt:Notify/>", "Sender", "Body" },
    { "no Body", "s11:Body", "s11:Header", "Sender", "Body" },
    { "no Envelope", "s11:Envelope", "wsnt:Notify", "Sender", "Envelope" },
    { "an unknown SOAP version", "xmlsoap.org/soap", "example.org/soap", "VersionMismatch", NULL },
    { "no message", "wsnt:NotificationMessage", "t:Other", "Sender", "NotificationMessage" },
    { "no payload", "<t:n>0</t:n>", "<!-- here -->", "Sender", "Message" },
    { "an empty topic", ">news<", "> <", "Sender", "empty" },
    { "SoapUI's placeholder", ">news<", ">?<", "Sender", "?" },
    { "a header that must be understood", "<s11:Body>",
      "<s11:Header><t:Secret s11:mustUnderstand='1'/></s11:Header><s11:Body>", "MustUnderstand",
      "Secret" },
};

static test_daemon *wsnd;
static test_peer *consumer;
static const char *good;

static void start(void)
{
    wsnd = daemon_start("limits.body_bytes=64KiB");
    consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), NULL);
    good = envelope(false, NULL, notify_body("news", "<t:n>0</t:n>"));
}

static void assert_nothing_changed(void)
{
    publish_numbers(wsnd, "news", 1, 1);
    assert_payloads(consumer, "1");
}

START_TEST(a_spoilt_request_is_refused)
{
    const wire *reply =
        request(wsnd->broker, test_replace(good, spoilt[_i].old, spoilt[_i].replacement));
    assert_fault(reply, NULL, spoilt[_i].words);
    ck_assert_msg(strcmp(fault_code(reply), spoilt[_i].code) == 0, "%s gives %s", spoilt[_i].why,
                  fault_code(reply));
    assert_nothing_changed();
}
END_TEST

START_TEST(what_is_not_xml_is_refused_in_the_version_of_its_content_type)
{
    const char *bodies[] = { "", "hello", "{\"topic\": \"news\"}", "<" };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        assert_has(request(wsnd->broker, bodies[i]), "//s11:Fault");
        assert_has(request(wsnd->broker, bodies[i], .soap12 = true), "//s12:Fault");
    }
    assert_nothing_changed();
}
END_TEST

START_TEST(nothing_is_ever_fetched)
{
    test_peer *server = peer_start();
    assert_fault(
        request(wsnd->broker, test_text("<!DOCTYPE a SYSTEM '%s'>%s", peer_url(server), good)),
        NULL, "DTD");
    publish(wsnd, "news",
            test_text("<t:n xsi:schemaLocation='urn:test %s'>1<i:include href='%s' "
                      "xmlns:i='http://www.w3.org/2001/XInclude'/></t:n>",
                      peer_url(server), peer_url(server)));
    assert_payloads(consumer, "1");
    ck_assert_uint_eq(peer_connections(server), 0);
}
END_TEST

START_TEST(an_oversized_body_gets_413)
{
    assert_status(request(wsnd->broker, test_text("%s%s", good, test_repeat(" ", 70000))), 413);
    assert_nothing_changed();
}
END_TEST

START_TEST(a_request_that_is_broken_off_changes_nothing)
{
    raw_connection *connection = raw_connect(wsnd->port);
    raw_send(connection,
             test_text("POST /wsn/NotificationBroker HTTP/1.1\r\nHost: 127.0.0.1\r\n"
                       "Content-Length: %zu\r\n\r\n%s",
                       strlen(good) + 1, good),
             -1);
    raw_close(connection);
    assert_nothing_changed();
}
END_TEST

START_TEST(an_unknown_path_gets_404)
{
    assert_status(request(daemon_url(wsnd, "/wsn/Broker"), good), 404);
    assert_nothing_changed();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bad input");
    TCase *tc = test_case(suite, "bad input");
    tcase_add_checked_fixture(tc, start, NULL);
    ADD_TABLE_TEST(tc, a_spoilt_request_is_refused, spoilt);
    tcase_add_test(tc, what_is_not_xml_is_refused_in_the_version_of_its_content_type);
    tcase_add_test(tc, nothing_is_ever_fetched);
    tcase_add_test(tc, an_oversized_body_gets_413);
    tcase_add_test(tc, a_request_that_is_broken_off_changes_nothing);
    tcase_add_test(tc, an_unknown_path_gets_404);
    return suite;
}
