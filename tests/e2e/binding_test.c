/* SOAP deliveries: what they look like, and what each answer to them means. */
#include <signal.h>

#include "support/dead_letters.h"
#include "support/harness.h"

#define QUICK "delivery.retry_min=10ms", "delivery.retry_max=50ms"
#define NOTIFY "http://docs.oasis-open.org/wsn/bw-2/NotificationConsumer/Notify"

typedef enum {
    TAKEN,
    REPEATED,
    SET_ASIDE,
} fate;

#define FAULT12(code, subcode)                                                                     \
    "<e:Envelope xmlns:e='http://www.w3.org/2003/05/soap-envelope' xmlns:x='urn:x'><e:Body>"       \
    "<e:Fault><e:Code><e:Value>" code "</e:Value><e:Subcode><e:Value>" subcode "</e:Value>"        \
    "</e:Subcode></e:Code><e:Reason><e:Text>no, thanks</e:Text></e:Reason></e:Fault></e:Body>"     \
    "</e:Envelope>"
#define FAULT11(code)                                                                              \
    "<e:Envelope xmlns:e='http://schemas.xmlsoap.org/soap/envelope/' xmlns:x='urn:x'><e:Body>"     \
    "<e:Fault><faultcode> " code " </faultcode><faultstring>no, thanks</faultstring></e:Fault>"    \
    "</e:Body></e:Envelope>"

static const struct {
    int status;
    fate fate;
    const char *body;
} answers[] = {
    { 200, TAKEN, "<html>No Fault here" },
    { 204, TAKEN, NULL },
    { 200, REPEATED, FAULT11("e:Server") },
    { 200, SET_ASIDE, FAULT11("e:Client") },
    { 302, REPEATED, NULL },
    { 400, SET_ASIDE, "no, thanks" },
    { 400, SET_ASIDE, FAULT12("e:Sender", "x:InvalidArgs") },
    { 400, REPEATED, FAULT12("e:Sender", "x:NotAuthorized") },
    { 400, REPEATED, FAULT12("e:Receiver", "x:Busy") },
    { 401, REPEATED, FAULT11("e:Client") },
    { 403, REPEATED, NULL },
    { 404, REPEATED, NULL },
    { 413, SET_ASIDE, "no, thanks" },
    { 422, SET_ASIDE, "no, thanks" },
    { 429, REPEATED, FAULT11("e:Client") },
    { 500, SET_ASIDE, FAULT11("e:Client.Validation") },
    { 500, REPEATED, FAULT11("e:Client.Authentication") },
    { 500, REPEATED, FAULT11("x:InvalidSecurity") },
    { 500, REPEATED, FAULT11("e:MustUnderstand") },
    { 500, REPEATED, "<!DOCTYPE html><p>oops" },
};

START_TEST(the_answer_decides)
{
    test_daemon *wsnd = daemon_start(QUICK);
    test_peer *consumer = peer_start();
    fate expected = answers[_i].fate;
    peer_next(consumer, .status = answers[_i].status, .body = answers[_i].body,
              .headers = "Location: /moved\r\n");
    subscribe(wsnd, peer_url(consumer), "");
    publish_numbers(wsnd, "news", 1, 2);

    assert_xpath(peer_request(consumer, 1), "//t:n", expected == REPEATED ? "1" : "2");
    ck_assert_str_eq(peer_request(consumer, 1)->path, "/peer");
    assert_xpath(dead_letters(wsnd), "//letter[contains(@reason, 'no, thanks')]",
                 expected == SET_ASIDE ? "1" : "");
}
END_TEST

START_TEST(a_fault_beyond_the_reply_limit_still_rejects)
{
    test_daemon *wsnd = daemon_start(QUICK);
    test_peer *consumer = peer_start();
    peer_next(consumer, .status = 500,
              .body = fault_envelope(_i, "Sender", test_repeat("quoted ", 50000), NULL));
    subscribe(wsnd, peer_url(consumer), "");
    publish_numbers(wsnd, "news", 1, 2);
    assert_payloads(consumer, "2");
}
END_TEST

START_TEST(sa_18_bn_32_bn_33_the_envelope_says_whose_and_what)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    const char *url = test_text("%s?a=1&amp;b=2", peer_url(consumer));
    const char *body = test_text(
        "<wsnt:Subscribe><wsnt:ConsumerReference xmlns:a='http://www.w3.org/2005/08/addressing'>"
        "<a:Address>%s</a:Address><a:ReferenceParameters><t:Key xmlns:wsa='urn:other'>wsa:k</t:Key>"
        "<t:Two "
        "a:IsReferenceParameter='false'/></a:ReferenceParameters></wsnt:ConsumerReference>" FILTER(
            TOPIC_IN(DIALECT("Simple"), "t:news")) "</wsnt:Subscribe>",
        test_replace(url, "//", "//ann:pw@"));
    const char *subscription = xpath(call_ok(wsnd->broker, body, .soap12 = _i), "//wsa:Address");
    const char *id = publish(wsnd, "t:news", "<plain>1</plain>");

    const wire *sent = peer_request(consumer, 0);
    assert_has(sent, _i ? "/s12:Envelope" : "/s11:Envelope");
    assert_contains(wire_header(sent, _i ? "Content-Type" : "SOAPAction"),
                    _i ? "\"" NOTIFY "\"" : "\"\"");
    ck_assert_str_eq(wire_header(sent, "Authorization"), "Basic YW5uOnB3");
    assert_xpath(sent, "/*/*/wsa:Action", NOTIFY);
    assert_xpath(sent, "/*/*/wsa:To", test_replace(url, "&amp;", "&"));
    assert_xpath(sent, "count(/*/*/t:*[@wsa:IsReferenceParameter='true'])", "2");
    ck_assert_str_eq(xpath_expanded(sent, "//t:Key"), "{urn:other}k");
    assert_lacks(sent->body, "mustUnderstand");
    assert_xpath(sent, "//wsnd:Trail/wsnd:Message/@id", id);
    assert_xpath(sent, "//wsnt:SubscriptionReference/wsa:Address", subscription);
    assert_xpath(sent, "//petals:SubscriptionId", strrchr(subscription, '/') + 1);
    assert_xpath(sent, "//wsnt:Topic/@Dialect", DIALECT("Simple"));
    assert_xpath(sent, "//wsnt:Message/plain", "1");
}
END_TEST

START_TEST(each_message_of_a_batch_has_its_id)
{
    test_daemon *wsnd = daemon_start("delivery.batch=10");
    test_peer *consumer = peer_start();
    const char *subscription = subscribe(wsnd, peer_url(consumer), "");
    call_ok(subscription, "<wsnt:PauseSubscription/>");
    const char *first = publish(wsnd, "t:news", "<t:n>1</t:n>");
    const char *second = publish(wsnd, NULL, test_text("<t:n>%s</t:n>", test_repeat("2", 100000)));
    const char *third = publish(wsnd, "sport", "<t:n>3</t:n>");
    call_ok(subscription, "<wsnt:ResumeSubscription/>");

    const wire *sent = peer_request(consumer, 0);
    ck_assert_str_eq(xpath_all(sent, "//wsnd:Message/@id"),
                     test_text("%s %s %s", first, second, third));
    ck_assert_str_eq(xpath_all(sent, "//wsnt:Topic"), "t:news sport");
    assert_payloads(consumer, test_text("1 %s 3", test_repeat("2", 100000)));
}
END_TEST

static void configure(test_daemon *wsnd, test_peer *consumer, const char *more)
{
    daemon_write(wsnd, "subscribers.cfg",
                 test_text("a.consumerReference = %s\na.topicName = news\na.user = ann\n%s",
                           peer_url(consumer), more));
}

START_TEST(credentials_come_from_the_file_and_are_not_stored)
{
    test_daemon *wsnd = daemon_new(QUICK);
    test_peer *consumer = peer_start();
    configure(wsnd, consumer, "a.password = first-secret\n");
    publish(daemon_run(wsnd), "news", "<t:n>1</t:n>");
    ck_assert_str_eq(wire_header(peer_request(consumer, 0), "Authorization"),
                     "Basic YW5uOmZpcnN0LXNlY3JldA==");

    configure(wsnd, consumer, "a.password = second-secret\na.auth = token\n");
    daemon_signal(wsnd, SIGHUP);
    daemon_await_log(wsnd, "reloaded");
    publish(wsnd, "news", "<t:n>2</t:n>");
    ck_assert_ptr_null(wire_header(peer_request(consumer, 1), "Authorization"));
    assert_xpath(peer_request(consumer, 1), "/*/*/wsse:Security//wsse:Username", "ann");

    daemon_stop(wsnd);
    ck_assert_int_eq(run_command(ARGS("grep", "-rqe", "-secret", wsnd->data)).status, 1);
}
END_TEST

START_TEST(a_digest_challenge_is_answered)
{
    test_daemon *wsnd = daemon_new(QUICK);
    test_peer *consumer = peer_start(.unchecked = true);
    peer_next(consumer, .status = 401,
              .headers = "WWW-Authenticate: Digest realm=\"r\", nonce=\"n\", qop=\"auth\"\r\n");
    configure(wsnd, consumer, "a.password = pw\na.auth = digest\n");
    publish(daemon_run(wsnd), "news", "<t:n>1</t:n>");

    assert_payloads(consumer, "1");
    ck_assert_ptr_null(wire_header(peer_request(consumer, 0), "Authorization"));
    assert_contains(wire_header(peer_request(consumer, 1), "Authorization"),
                    "Digest username=\"ann\"");
}
END_TEST

START_TEST(another_wsnd_accepts_our_token)
{
    test_daemon *wsnd = daemon_new(QUICK), *other = daemon_new();
    test_peer *consumer = peer_start();
    daemon_write(other, "users", "ann:digest:c2VjcmV0\n");
    daemon_write(other, "rules", "ann publish news\n");
    daemon_write(other, "subscribers.cfg",
                 test_text("a.consumerReference = %s\na.topicName = news\n", peer_url(consumer)));
    daemon_write(wsnd, "subscribers.cfg",
                 test_text("a.consumerReference = %s\na.topicName = news\na.user = ann\n"
                           "a.password = secret\na.auth = token\n",
                           daemon_run(other)->broker));
    publish_numbers(daemon_run(wsnd), "news", 1, 3);
    assert_payloads(consumer, "1 2 3");
}
END_TEST

START_TEST(a_destination_can_have_a_proxy)
{
    test_daemon *wsnd = daemon_new(QUICK);
    test_peer *consumer = peer_start(.down = true), *proxy = peer_start();
    configure(wsnd, consumer, test_text("a.proxy = http://127.0.0.1:%d\n", peer_port(proxy)));
    publish(daemon_run(wsnd), "news", "<t:n>1</t:n>");
    ck_assert_str_eq(peer_request(proxy, 0)->path, peer_url(consumer));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("binding");
    TCase *tc = test_case(suite, "verdicts");
    ADD_TABLE_TEST(tc, the_answer_decides, answers);
    tcase_add_loop_test(tc, a_fault_beyond_the_reply_limit_still_rejects, 0, 2);

    tc = test_case(suite, "envelopes");
    tcase_add_loop_test(tc, sa_18_bn_32_bn_33_the_envelope_says_whose_and_what, 0, 2);
    tcase_add_test(tc, each_message_of_a_batch_has_its_id);

    tc = test_case(suite, "destinations");
    tcase_add_test(tc, credentials_come_from_the_file_and_are_not_stored);
    tcase_add_test(tc, a_digest_challenge_is_answered);
    tcase_add_test(tc, another_wsnd_accepts_our_token);
    tcase_add_test(tc, a_destination_can_have_a_proxy);
    return suite;
}
