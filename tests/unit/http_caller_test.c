/* Who the listener takes a caller for. */
#include "support/certs.h"
#include "unit/http_rig.h"

#define HOST "Host: localhost\r\n"
#define TRUSTING .trusted_proxies = "127.0.0.1, 10.0.0.0/8"
#define PUBLIC .public_url = "https://broker.example/events/"

static const struct {
    const char *headers;
    int status;
    const char *words;
    wsn_listener_options options;
} cases[] = {
    { HOST, 200,
      .words = "trust=loopback\nidentity=none\naddress=127.0.0.1\nbase=http://localhost\n" },
    { "Host: [::1]:81\r\n", 200, .words = "base=http://[::1]:81\n" },
    { "Host: LocalHost:81\r\n", 200, .words = "trust=loopback" },
    { "Host: evil.example\r\n", 403, .words = "hosts.allow" },
    { "Host: localhost.evil.example\r\n", 403, .words = "hosts.allow" },
    { "Host: 192.0.2.1\r\n", 403, .words = "hosts.allow" },
    { "Host: evil.example\r\nX-Forwarded-For: 192.0.2.1\r\n", 403, "hosts.allow", { TRUSTING } },
    { "Host: a\"><b\r\n", 400, .words = "Host" },
    { HOST HOST, 400, .words = "two Host" },
    { "Host: Broker.lan:81\r\n", 200, "base=http://Broker.lan:81\n", { .hosts = "a, broker.lan" } },

    { HOST "Origin: http://localhost\r\n", 200, .words = "trust=loopback" },
    { HOST "Origin: http://localhost:3000\r\n", 403, .words = "origins.allow" },
    { HOST "Origin: https://evil.example\r\n", 403, .words = "origins.allow" },
    { HOST "Origin: null\r\n", 403, .words = "origins.allow" },
    { HOST "Origin: https://a.example\r\n", 200, "", { .origins = "https://A.example:443/" } },
    { HOST "Origin: http://a.example\r\n", 403, "", { .origins = "https://a.example" } },
    { HOST "Origin: https://broker.example\r\n", 200, "", { PUBLIC } },

    { HOST, 200, "trust=remote", { PUBLIC } },
    { "Host: broker.example\r\n", 200, "base=https://broker.example/events\n", { PUBLIC } },

    { HOST "X-Forwarded-For: 127.0.0.1\r\n", 200, .words = "remote\nidentity=none\naddress=none" },
    { HOST "Forwarded: for=192.0.2.1\r\n", 200, .words = "remote\nidentity=none\naddress=none" },
    { HOST "X-Real-IP: 192.0.2.1\r\n", 200, .words = "trust=remote" },
    { HOST "x-forwarded-host: a.example\r\n", 200,
      .words = "address=none\nbase=http://localhost\n" },
    { HOST "X-User: root\r\n",
      200,
      "remote\nidentity=none",
      { .trusted_proxies = "10.0.0.1", .identity_header = "X-User" } },

    { HOST "X-Forwarded-For: 192.0.2.1\r\n", 200, "address=192.0.2.1\n", { TRUSTING } },
    { HOST "X-Forwarded-For: 127.0.0.1\r\n", 200, "trust=remote", { TRUSTING } },
    { HOST "X-Forwarded-For: 192.0.2.9, 192.0.2.1, 10.1.1.1\r\n",
      200,
      "address=192.0.2.1\n",
      { TRUSTING } },
    { HOST "X-Forwarded-For: 192.0.2.9\r\nX-Forwarded-For: 192.0.2.1:555\r\n",
      200,
      "address=192.0.2.1\n",
      { TRUSTING } },
    { HOST "X-Forwarded-For: 192.0.2.9, unknown\r\n", 200, "address=none", { TRUSTING } },
    { HOST "Forwarded: For=\"[2001:db8::1]:5\";proto=https;host=a.example\r\n",
      200,
      "address=2001:db8::1\nbase=https://a.example\n",
      { TRUSTING } },
    { HOST "Forwarded: for=192.0.2.9;by=\", for=192.0.2.1\r\n",
      200,
      "address=192.0.2.1\n",
      { TRUSTING } },
    { HOST "Forwarded: for=192.0.2.9\r\nX-Forwarded-For: 192.0.2.1\r\n",
      200,
      "address=none",
      { TRUSTING } },
    { HOST "X-Forwarded-Proto: https\r\nX-Forwarded-Host: <b>\r\n",
      200,
      "base=https://localhost\n",
      { TRUSTING } },
    { HOST "X-User: alice\r\n",
      200,
      "remote\nidentity=alice",
      { TRUSTING, .identity_header = "X-User" } },
    { HOST "X-User: a\r\nX-User: b\r\n",
      400,
      "two X-User",
      { TRUSTING, .identity_header = "X-User" } },
};

START_TEST(headers_are_believed_as_far_as_they_should_be)
{
    rig *server = rig_start_with(cases[_i].options);
    const wire *reply =
        raw_exchange(server->port, test_text("GET / HTTP/1.1\r\n%s\r\n", cases[_i].headers), -1);
    assert_status(reply, cases[_i].status);
    assert_contains(reply->body, cases[_i].words);
}
END_TEST

static const wsn_tls *load(wsn_tls_options options)
{
    wsn_tls *tls = NULL;
    wsn_error err;
    ck_assert_msg(wsn_tls_load(&options, &tls, &err) == WSN_OK, "%s", err.text);
    return test_keep(tls, (GDestroyNotify)wsn_tls_free);
}

START_TEST(a_verified_certificate_is_the_identity)
{
    bool is_required = _i;
    test_cert ca = cert_authority("ca"), own = cert_issue(ca, "broker", CERT_LOOPBACK);
    rig *server = rig_start(.tls = load((wsn_tls_options){ own.certificate, own.key, ca.certificate,
                                                           is_required }));
    const struct {
        test_cert shown;
        const char *header, *identity; /* NULL if the handshake fails */
    } callers[] = {
        { cert_issue(ca, "Zoë, Jr", NULL), NULL, "identity=CN=Zoë\\, Jr\n" },
        { cert_issue(ca, "proxy", NULL), "X-Forwarded-For: 192.0.2.1", "identity=none" },
        { { NULL, NULL }, NULL, is_required ? NULL : "identity=none" },
        { cert_issue(cert_authority("ca"), "forged", NULL), NULL, NULL },
        { cert_issue_expired(ca, "old", NULL), NULL, NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        const wire *reply =
            request(server->url, test_repeat("x", 100000), .ca = ca.certificate,
                    .certificate = callers[i].shown.certificate, .key = callers[i].shown.key,
                    .headers = ARGS(callers[i].header), .may_fail = true);
        assert_status(reply, callers[i].identity ? 200 : 0);
        if (callers[i].identity)
            assert_contains(reply->body, callers[i].identity);
    }
}
END_TEST

START_TEST(a_tls_port_serves_only_tls_with_the_latest_certificate)
{
    test_cert old_ca = cert_authority("old"), old = cert_issue(old_ca, "broker", CERT_LOOPBACK);
    test_cert new_ca = cert_authority("new"), new = cert_issue(new_ca, "broker", CERT_LOOPBACK);
    rig *server = rig_start(.tls = load((wsn_tls_options){ old.certificate, .key = old.key }),
                            .max_body_bytes = 10);
    assert_status(raw_exchange(server->port, "GET / HTTP/1.0\r\n\r\n", -1), 0);
    assert_contains(request(server->url, NULL, .ca = old_ca.certificate)->body, "base=https://");

    wsn_listener_use_tls(server->listener,
                         load((wsn_tls_options){ new.certificate, .key = new.key }));
    assert_status(request(server->url, NULL, .ca = old_ca.certificate, .may_fail = true), 0);
    const wire *refusal = request(server->url, test_repeat("x", 500000), .ca = new_ca.certificate);
    assert_status(refusal, 413);
    assert_contains(refusal->body, "limits.body_bytes");
}
END_TEST

START_TEST(bad_certificate_files_name_the_setting)
{
    test_cert ca = cert_authority("ca"), own = cert_issue(ca, "broker", NULL);
    const struct {
        wsn_tls_options options;
        const char *words;
    } faults[] = {
        { { .certificate = "/nonexistent.pem" }, "tls.certificate: cannot read" },
        { { .certificate = own.key }, "tls.certificate: " },
        { { .certificate = own.certificate }, "tls.key: " },
        { { own.certificate, .key = ca.key }, "the certificate's private key" },
        { { own.certificate, own.key, .client_ca = own.key }, "tls.client_ca: " },
        { { own.certificate, own.key, .client_required = true }, "needs tls.client_ca" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        wsn_tls *tls = NULL;
        wsn_error err;
        ck_assert_int_eq(wsn_tls_load(&faults[i].options, &tls, &err), WSN_INVALID);
        assert_contains(err.text, faults[i].words);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("http_caller");
    TCase *tc = test_case(suite, "caller");
    ADD_TABLE_TEST(tc, headers_are_believed_as_far_as_they_should_be, cases);
    tcase_add_loop_test(tc, a_verified_certificate_is_the_identity, 0, 2);
    tcase_add_test(tc, a_tls_port_serves_only_tls_with_the_latest_certificate);
    tcase_add_test(tc, bad_certificate_files_name_the_setting);
    return suite;
}
