/* The real daemon behind a real nginx with TLS. */
#include "e2e/access_setup.h"
#include "support/certs.h"

#define NGINX "/usr/sbin/nginx"
#define FORWARDING                                                                                 \
    "proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;"                                 \
    "proxy_set_header X-Forwarded-Proto $scheme; proxy_set_header Host $http_host;"

typedef struct {
    int port;
    test_cert ca;
    const char *url, *broker; /* under the path /events */
} front;

static front front_new(void)
{
    front made = { .port = test_port(), .ca = cert_authority("ca") };
    made.url = test_text("https://127.0.0.1:%d/events", made.port);
    made.broker = test_text("%s/wsn/NotificationBroker", made.url);
    return made;
}

static void front_start(const front *nginx, const test_daemon *wsnd, const char *directives)
{
    g_autofree char *folder = test_folder();
    test_cert own = cert_issue(nginx->ca, "nginx", CERT_LOOPBACK);
    const char *path = test_text("%s/nginx.conf", folder);
    test_write(path,
               test_text("daemon off; master_process off; pid nginx.pid; events {}\n"
                         "http { access_log off; client_body_temp_path a; proxy_temp_path b;\n"
                         "  fastcgi_temp_path c; uwsgi_temp_path d; scgi_temp_path e;\n"
                         "  server { listen 127.0.0.1:%d ssl;\n"
                         "    ssl_certificate %s; ssl_certificate_key %s;\n"
                         "    ssl_client_certificate %s; ssl_verify_client optional;\n"
                         "    location /events/ { proxy_pass %s/; %s } } }\n",
                         nginx->port, own.certificate, own.key, nginx->ca.certificate, wsnd->url,
                         directives),
               -1);
    process_start(ARGS(NGINX, "-p", folder, "-c", path, "-e", "stderr"));
    WAIT_UNTIL(request(nginx->url, NULL, .ca = nginx->ca.certificate, .may_fail = true)->status,
               "nginx");
}

#define THROUGH(nginx) .ca = (nginx).ca.certificate

static const struct {
    const char *directives, *setting; /* with the proxy's URL for URL */
} strangers[] = {
    { FORWARDING, "proxy.trusted=" },
    { FORWARDING, "proxy.trusted=127.0.0.1" },
    { "proxy_set_header Forwarded for=$remote_addr;", "proxy.trusted=127.0.0.1" },
    { "", "public_url=URL" },
};

START_TEST(a_proxy_makes_nobody_local)
{
    front nginx = front_new();
    test_daemon *wsnd =
        daemon_start("anonymous=true", test_replace(strangers[_i].setting, "URL", nginx.url));
    front_start(&nginx, wsnd, strangers[_i].directives);
    assert_fault(call(nginx.broker, subscribe_body(peer_url(peer_start()), ""), THROUGH(nginx),
                      .headers = ARGS("X-Forwarded-For: 127.0.0.1")),
                 "wsnt:SubscribeCreationFailedFault", "consumers.allow");
    assert_status(notify_as(nginx.broker, "news", "1", THROUGH(nginx)), 202);
}
END_TEST

static const char *const proxy_settings[] = { "proxy.trusted=", "proxy.trusted=127.0.0.1",
                                              "public_url=URL" };

START_TEST(a_proxy_lets_nobody_in_uninvited)
{
    front nginx = front_new();
    test_daemon *wsnd = daemon_start(test_replace(proxy_settings[_i], "URL", nginx.url));
    front_start(&nginx, wsnd, FORWARDING);
    const wire *refusal = notify_as(nginx.broker, "news", "0", THROUGH(nginx));
    assert_status(refusal, 403);
    assert_fault(refusal, NULL, "anonymous = true");
    daemon_await_log(wsnd, "came through a proxy");
    assert_status(request(test_text("%s/healthz", nginx.url), NULL, THROUGH(nginx)), 200);

    reload_and_await(with_users(wsnd, "alice all news"), "reloaded");
    assert_status(notify_as(nginx.broker, "news", "1", THROUGH(nginx), AS("alice")), 202);
}
END_TEST

START_TEST(references_lead_back_through_the_proxy)
{
    front nginx = front_new();
    test_peer *consumer = peer_start();
    test_daemon *wsnd = daemon_run(
        with_users(daemon_new(test_text("public_url=%s", nginx.url), "proxy.trusted=127.0.0.1",
                              test_text("consumers.allow=127.0.0.1:%d", peer_port(consumer))),
                   "alice all news"));
    front_start(&nginx, wsnd, FORWARDING);

    assert_contains(request(test_text("%s?wsdl", nginx.broker), NULL, THROUGH(nginx))->body,
                    nginx.broker);
    const char *subscription =
        subscribe_as(nginx.broker, peer_url(consumer), TOPIC("news"), THROUGH(nginx), AS("alice"));
    ck_assert(g_str_has_prefix(subscription, nginx.url));
    assert_status(notify_as(nginx.broker, "news", "1", THROUGH(nginx), AS("alice")), 202);
    assert_payloads(consumer, "1");
    call_ok(subscription, "<wsnt:Unsubscribe/>", THROUGH(nginx), AS("alice"));

    /* The log shows which address the broker believed. */
    assert_status(notify_as(nginx.broker, "news", "0", THROUGH(nginx), .source = "127.0.0.7",
                            .credentials = "alice:wrong",
                            .headers = ARGS("X-Forwarded-For: 192.0.2.1")),
                  401);
    daemon_await_log(wsnd, "refused 127.0.0.7");
}
END_TEST

START_TEST(only_a_trusted_proxy_names_the_user)
{
    front nginx = front_new();
    test_daemon *wsnd = daemon_new("proxy.trusted=127.0.0.2", "proxy.identity_header=X-User");
    daemon_write(wsnd, "rules", "CN=gate publish news");
    front_start(&nginx, daemon_run(wsnd),
                FORWARDING "proxy_bind 127.0.0.2; proxy_set_header X-User $ssl_client_s_dn;");
    test_cert gate = cert_issue(nginx.ca, "gate", NULL);
    const char *const *forged = ARGS("X-User: CN=gate");

    assert_status(notify_as(nginx.broker, "news", "1", THROUGH(nginx),
                            .certificate = gate.certificate, .key = gate.key),
                  202);
    assert_status(notify_as(nginx.broker, "news", "0", THROUGH(nginx), .headers = forged), 401);
    assert_status(notify_as(wsnd->broker, "news", "0", .headers = forged), 401);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("proxy");
    if (!g_file_test(NGINX, G_FILE_TEST_IS_EXECUTABLE)) {
        test_skip("the tests behind a reverse proxy", "nginx is not installed");
        return suite;
    }
    TCase *tc = test_case(suite, "proxy");
    ADD_TABLE_TEST(tc, a_proxy_makes_nobody_local, strangers);
    ADD_TABLE_TEST(tc, a_proxy_lets_nobody_in_uninvited, proxy_settings);
    tcase_add_test(tc, references_lead_back_through_the_proxy);
    tcase_add_test(tc, only_a_trusted_proxy_names_the_user);
    return suite;
}
