/* TLS in and out, on the real daemon. */
#include "e2e/access_setup.h"
#include "support/certs.h"

static void install(test_daemon *wsnd, test_cert own)
{
    daemon_set(wsnd, "tls.certificate=%s",
               daemon_write(wsnd, "own.pem", test_read(own.certificate)));
    daemon_set(wsnd, "tls.key=%s", daemon_write(wsnd, "own.key", test_read(own.key)));
}

static const char *secure_broker(const test_daemon *wsnd)
{
    return test_replace(wsnd->broker, "http://", "https://");
}

START_TEST(certificates_identify_both_ways)
{
    test_cert ca = cert_authority("ca"), own = cert_issue(ca, "broker", CERT_LOOPBACK);
    test_cert gate = cert_issue(ca, "gate", NULL), other = cert_issue(ca, "other", NULL);
    test_cert theirs = cert_issue(ca, "consumer", CERT_LOOPBACK);
    test_daemon *wsnd = daemon_new(test_text("tls.client_ca=%s", ca.certificate),
                                   test_text("delivery.ca=%s", ca.certificate),
                                   test_text("delivery.certificate=%s", own.certificate),
                                   test_text("delivery.key=%s", own.key));
    install(wsnd, own);
    daemon_write(wsnd, "rules", "\"CN=gate\" publish, subscribe doors");
    const char *url = secure_broker(daemon_run(wsnd));
    test_peer *consumer = peer_start(.certificate = theirs.certificate, .key = theirs.key,
                                     .client_ca = ca.certificate);

#define SHOWING(cert) .ca = ca.certificate, .certificate = (cert).certificate, .key = (cert).key
    assert_contains(subscribe_as(url, peer_url(consumer), TOPIC("doors"), SHOWING(gate)),
                    "https://");
    assert_status(notify_as(url, "doors", "0", .ca = ca.certificate), 401);
    assert_status(notify_as(url, "doors", "0", SHOWING(other)), 403);
    assert_status(notify_as(url, "doors", "1", SHOWING(gate)), 202);
    assert_payloads(consumer, "1");
    assert_contains(peer_request(consumer, 0)->subject, "broker");
}
END_TEST

START_TEST(an_unverified_consumer_gets_nothing)
{
    test_cert ca = cert_authority("ca");
    test_cert theirs = _i ? cert_issue(ca, "consumer", "DNS:other.example")
                          : cert_issue(cert_authority("other"), "consumer", CERT_LOOPBACK);
    test_peer *consumer = peer_start(.certificate = theirs.certificate, .key = theirs.key);
    test_daemon *wsnd = daemon_start(test_text("delivery.ca=%s", ca.certificate));
    subscribe(wsnd, peer_url(consumer), "");
    publish(wsnd, "news", "<t:n>1</t:n>");
    daemon_await_log(wsnd, "certificate");
    ck_assert_uint_eq(peer_count(consumer), 0);
}
END_TEST

static const struct {
    const char *option;
    bool is_accepted;
} versions[] = { { "-tls1_1", false }, { "-tls1_2", true }, { "-tls1_3", true } };

START_TEST(old_protocol_versions_are_refused)
{
    test_daemon *wsnd = daemon_new();
    install(wsnd, cert_issue(cert_authority("ca"), "broker", CERT_LOOPBACK));
    run_result result = run_command(ARGS("openssl", "s_client", "-connect",
                                         test_text("127.0.0.1:%d", daemon_run(wsnd)->port),
                                         "-cipher", "DEFAULT@SECLEVEL=0", versions[_i].option));
    ck_assert_msg((result.status == 0) == versions[_i].is_accepted, "%s", result.errors);
    if (!versions[_i].is_accepted)
        assert_contains(result.errors, "alert protocol version");
}
END_TEST

START_TEST(a_reload_takes_a_new_certificate_only_with_its_key)
{
    test_cert old_ca = cert_authority("old"), new_ca = cert_authority("new");
    test_cert renewed = cert_issue(new_ca, "broker", CERT_LOOPBACK);
    test_daemon *wsnd = daemon_new();
    install(wsnd, cert_issue(old_ca, "broker", CERT_LOOPBACK));
    const char *url = secure_broker(daemon_run(wsnd));

    daemon_write(wsnd, "own.pem", test_read(renewed.certificate));
    reload_and_await(wsnd, "reload failed");
    assert_contains(daemon_log(wsnd), "tls.key");
    assert_status(notify_as(url, "news", "1", .ca = old_ca.certificate), 202);

    install(wsnd, renewed);
    reload_and_await(wsnd, "reloaded");
    assert_status(notify_as(url, "news", "1", .ca = new_ca.certificate), 202);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tls");
    TCase *tc = test_case(suite, "tls");
    tcase_add_test(tc, certificates_identify_both_ways);
    tcase_add_loop_test(tc, an_unverified_consumer_gets_nothing, 0, 2);
    ADD_TABLE_TEST(tc, old_protocol_versions_are_refused, versions);
    tcase_add_test(tc, a_reload_takes_a_new_certificate_only_with_its_key);
    return suite;
}
