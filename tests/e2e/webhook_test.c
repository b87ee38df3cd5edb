/* webhook+http://: the bare payload, with its story in HTTP headers. */
#include "support/dead_letters.h"
#include "support/harness.h"

static const char *hook(test_peer *consumer)
{
    return test_text("webhook+%s", peer_url(consumer));
}

static const struct {
    const char *topic, *type;
} types[] = {
    { "t:boiler/temp", "{urn:test}boiler/temp" },
    { "chaudi\u00e8re", "chaudi%C3%A8re" },
    { NULL, "notification" },
};

START_TEST(the_payload_is_a_cloud_event)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    subscribe(wsnd, hook(consumer), "");
    const char *id = publish(wsnd, types[_i].topic, "<t:n a='&amp;'><!-- c -->1</t:n>");

    const wire *sent = peer_request(consumer, 0);
    assert_xpath(sent, "concat(/t:n/@a, /t:n/comment(), /t:n)", "& c 1");
    ck_assert_str_eq(wire_header(sent, "Content-Type"), "application/xml; charset=utf-8");
    ck_assert_str_eq(wire_header(sent, "ce-specversion"), "1.0");
    ck_assert_str_eq(wire_header(sent, "ce-id"), id);
    ck_assert_str_eq(wire_header(sent, "ce-type"), types[_i].type);
    ck_assert_str_eq(wire_header(sent, "ce-source"),
                     test_text("urn:uuid:%s", wire_header(sent, "Wsn-Hops")));
    ck_assert(g_str_has_suffix(wire_header(sent, "ce-time"), "Z"));
    ck_assert_ptr_null(wire_header(sent, "webhook-signature"));
}
END_TEST

static test_daemon *with_secret(test_peer *consumer, const char *secret)
{
    test_daemon *wsnd = daemon_new();
    daemon_write(wsnd, "subscribers.cfg",
                 test_text("a.consumerReference = %s\na.topicName = news\na.secret = %s\n",
                           hook(consumer), secret));
    return wsnd;
}

START_TEST(a_secret_signs_each_delivery)
{
    test_peer *consumer = peer_start();
    publish_numbers(daemon_run(with_secret(consumer, "whsec_dGhlIGtleQ==")), "news", 1, 2);

    for (size_t i = 0; i < 2; i++) {
        const wire *sent = peer_request(consumer, i);
        const char *signature = wire_header(sent, "webhook-signature");
        g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)"the key", 7);
        const char *text = test_text("%s.%s.%s", wire_header(sent, "webhook-id"),
                                     wire_header(sent, "webhook-timestamp"), sent->body);
        guint8 mac[32];
        g_hmac_update(hmac, (const guchar *)text, -1);
        g_hmac_get_digest(hmac, mac, &(gsize){ sizeof mac });
        g_autofree char *expected = g_base64_encode(mac, sizeof mac);
        ck_assert_str_eq(signature, test_text("v1,%s", expected));
    }
}
END_TEST

START_TEST(a_malformed_secret_is_named_but_not_shown)
{
    run_result result = daemon_try(with_secret(peer_start(), "hunter two"), "--check");
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.text, "base64");
    assert_lacks(result.text, "hunter");
}
END_TEST

START_TEST(order_retries_and_dead_letters_are_as_for_soap)
{
    test_daemon *wsnd = daemon_start("delivery.retry_min=10ms", "delivery.batch=10");
    test_peer *consumer = peer_start(.down = true);
    peer_next(consumer, .status = 503);
    peer_next(consumer, .status = 200);
    peer_next(consumer, .status = 422, .body = "{\"error\": \"no\"}");
    subscribe(wsnd, hook(consumer), "");
    publish_numbers(wsnd, "news", 1, 4);
    peer_up(consumer);

    assert_xpath(peer_request(consumer, 4), "/t:n", "4");
    assert_xpath(peer_request(consumer, 1), "/t:n", "1");
    ck_assert_str_eq(dead_payloads(wsnd), "2");
}
END_TEST

START_TEST(the_address_policy_applies)
{
    test_daemon *wsnd = daemon_start("consumers.deny=127.0.0.1");
    assert_fault(call(wsnd->broker, subscribe_body(hook(peer_start()), "")), NULL,
                 "consumers.deny");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("webhook");
    TCase *tc = test_case(suite, "webhook");
    ADD_TABLE_TEST(tc, the_payload_is_a_cloud_event, types);
    tcase_add_test(tc, a_secret_signs_each_delivery);
    tcase_add_test(tc, a_malformed_secret_is_named_but_not_shown);
    tcase_add_test(tc, order_retries_and_dead_letters_are_as_for_soap);
    tcase_add_test(tc, the_address_policy_applies);
    return suite;
}
