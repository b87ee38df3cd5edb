/* Requests that cannot be served get a fault that names the cause, and change nothing. */
#include "e2e/access_setup.h"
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

static const struct {
    const char *start, *piece, *end;
    size_t count;
    const char *words;
} excesses[] = {
    { "<t:n>", "<a/>", "</t:n>", 1 << 20, "limits.body_bytes" },
    { "<t:n>", "<a b=''/>", "</t:n>", 1 << 19, "elements and attributes" },
    { "<t:n>", "<?a?><!---->", "</t:n>", 1 << 19, "elements and attributes" },
    { "<n xmlns='", "u", "'/>", 2049, "name of a namespace" },
};

START_TEST(a_document_past_a_limit_gets_413)
{
    const char *payload =
        test_text("%s%s%s", excesses[_i].start, test_repeat(excesses[_i].piece, excesses[_i].count),
                  excesses[_i].end);
    const wire *reply = call(daemon_start()->broker, notify_body("news", payload));
    assert_status(reply, 413);
    assert_fault(reply, NULL, excesses[_i].words);
}
END_TEST

START_TEST(a_large_request_is_authenticated_before_the_rest_is_read)
{
    test_daemon *guarded = daemon_run(with_users(daemon_new(), "alice all *\n"));
    const char *filling = test_repeat("<a/>", 50000);
    const char *sound = notify_body("news", test_text("<t:n>%s</t:n>", filling));
    const char *broken = notify_body("news", test_text("<t:n>%s", filling));
    const char *guessed = daemon_url(guarded, "/wsn/publish/0b6f1c52-7d0e-4c1a-9a55-3f2e8d7c6b5a");
    const char *secret = xpath(call_ok(guarded->broker, "<br:RegisterPublisher/>", AS("alice")),
                               "//*[local-name() = 'ConsumerReference']/wsa:Address");

    assert_status(call(guarded->broker, broken), 401);
    assert_status(call(guessed, broken), 401);
    assert_fault(call(guarded->broker, broken, AS("alice")), NULL, "malformed");
    assert_status(call(guarded->broker, sound, AS("alice")), 202);
    assert_status(call(secret, sound), 202);

    const char *token = "<wsse:Security><wsse:UsernameToken><wsse:Username>alice</wsse:Username>"
                        "<wsse:Password>%s</wsse:Password></wsse:UsernameToken></wsse:Security>";
    assert_status(
        call(guarded->broker, sound, .soap_headers = test_replace(token, "%s", "alice-secret")),
        202);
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

    tc = test_case(suite, "large input");
    ADD_TABLE_TEST(tc, a_document_past_a_limit_gets_413, excesses);
    tcase_add_test(tc, a_large_request_is_authenticated_before_the_rest_is_read);
    return suite;
}
