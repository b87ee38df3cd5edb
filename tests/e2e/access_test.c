/* Identities and rules, on the real daemon. */
#include <unistd.h>

#include "e2e/access_setup.h"
#include "unit/access_token.h"

#define RULES                                                                                      \
    "alice publish, subscribe news//.\n"                                                           \
    "bob subscribe news/public\n"                                                                  \
    "cam publish news\n"                                                                           \
    "olga all *\n"

#define PROFILE "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-username-token-profile-1.0"

static test_daemon *guarded(void)
{
    return daemon_run(with_users(daemon_new("log.level=debug"), RULES));
}

static void assert_forbidden(const wire *reply)
{
    assert_status(reply, 403);
    assert_fault(reply, NULL, "rule");
}

START_TEST(basic_needs_the_right_password)
{
    test_daemon *wsnd = guarded();
    test_peer *consumer = peer_start();
    subscribe_as(wsnd->broker, peer_url(consumer), TOPIC("news"), AS("alice"));

    static const char *const refused[] = { NULL, "alice:hunter2", "hunter2:x", "alice:bob-secret" };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        const wire *reply = notify_as(wsnd->broker, "news", "0", .credentials = refused[i]);
        assert_status(reply, 401);
        assert_contains(wire_header(reply, "WWW-Authenticate"), "Basic");
        assert_lacks(reply->body, "hunter2");
    }
    assert_status(notify_as(wsnd->broker, "news", "1", AS("alice")), 202);
    assert_payloads(consumer, "1");
    ck_assert_ptr_null(wire_header(peer_request(consumer, 0), "Authorization"));

    assert_contains(daemon_log(wsnd), "a wrong password for alice");
    assert_lacks(daemon_log(wsnd), "hunter2");
    assert_lacks(daemon_log(wsnd), "-secret");
    assert_lacks(test_read(test_text("%s/users", wsnd->conf)), "-secret");
}
END_TEST

static const char *token(const char *user, const char *type, const char *password, const char *rest)
{
    return test_text("<wsse:Security s11:mustUnderstand='1'><wsse:UsernameToken>"
                     "<wsse:Username>%s</wsse:Username>"
                     "<wsse:Password Type='" PROFILE "#%s'>%s</wsse:Password>%s"
                     "</wsse:UsernameToken></wsse:Security>",
                     user, type, password, rest);
}

static const char *digest(const char *user, const char *nonce, int64_t age_seconds)
{
    const char *created = token_time(-age_seconds);
    return token(user, "PasswordDigest", token_digest(nonce, created, test_text("%s-secret", user)),
                 test_text("<wsse:Nonce>%s</wsse:Nonce><wsu:Created>%s</wsu:Created>",
                           token_base64(nonce), created));
}

START_TEST(username_tokens_cannot_be_replayed)
{
    test_daemon *wsnd = guarded();
    const char *first = digest("cam", "one", 0);
    const struct {
        const char *header, *refusal;
    } steps[] = {
        { token("alice", "PasswordText", "alice-secret", ""), NULL },
        { token("alice", "PasswordText", "bob-secret", ""), "is wrong" },
        { first, NULL },
        { first, "used before" },
        { digest("cam", "two", 0), NULL },
        { digest("cam", "three", 3600), "auth.replay_window" },
        { digest("alice", "four", 0), "not set up for PasswordDigest" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        const wire *reply = notify_as(wsnd->broker, "news", "1", .soap_headers = steps[i].header);
        if (steps[i].refusal)
            assert_fault(reply, NULL, steps[i].refusal);
        else
            assert_status(reply, 202);
    }
}
END_TEST

START_TEST(a_digest_cannot_be_replayed_after_a_restart)
{
    test_daemon *wsnd = guarded();
    const char *used = digest("cam", "one", 0), *second = token_time(0);
    assert_status(notify_as(wsnd->broker, "news", "1", .soap_headers = used), 202);
    WAIT_UNTIL(!g_str_equal(token_time(0), second), "the next second");
    daemon_restart(wsnd);

    const wire *refusal = notify_as(wsnd->broker, "news", "1", .soap_headers = used);
    assert_status(refusal, 503);
    assert_fault(refusal, NULL, "before the broker started");
    assert_status(notify_as(wsnd->broker, "news", "2", .soap_headers = digest("cam", "two", 0)),
                  202);
}
END_TEST

START_TEST(what_is_not_granted_is_refused)
{
    test_daemon *wsnd = guarded();
    test_peer *consumer = peer_start();
    subscribe_as(wsnd->broker, peer_url(consumer), "", AS("olga"));

    assert_forbidden(notify_as(wsnd->broker, "news/public", "0", AS("bob")));
    assert_forbidden(notify_as(wsnd->broker, "payroll", "0", AS("alice")));
    assert_forbidden(notify_as(wsnd->broker, NULL, "0", AS("alice")));
    assert_forbidden(
        call(wsnd->broker,
             test_text("<wsnt:Notify>%s%s</wsnt:Notify>", notification("news", "<t:n>0</t:n>"),
                       notification("payroll", "<t:n>0</t:n>")),
             AS("alice")));
    assert_forbidden(
        call(wsnd->broker, subscribe_body(peer_url(consumer), TOPIC("news")), AS("bob")));
    assert_forbidden(call(wsnd->broker, subscribe_body(peer_url(consumer), ""), AS("cam")));
    assert_forbidden(call(test_text("%s/wsn/NotificationBroker", wsnd->kernel_url),
                          subscribe_body(peer_url(consumer), ""), AS("olga")));

    assert_status(notify_as(wsnd->broker, "news", "1", AS("alice")), 202);
    assert_payloads(consumer, "1");
}
END_TEST

static const char *const wide_filters[] = { TOPIC("news//."), TOPIC("*/*"), "",
                                            FILTER(TOPIC_IN(XPATH_DIALECT, "//*")) };

START_TEST(a_wide_subscription_gets_only_what_is_granted)
{
    test_daemon *wsnd = guarded();
    test_peer *consumer = peer_start();
    subscribe_as(wsnd->broker, peer_url(consumer), wide_filters[_i], AS("bob"));
    assert_status(notify_as(wsnd->broker, "news/private", "0", AS("olga")), 202);
    assert_status(notify_as(wsnd->broker, NULL, "0", AS("olga")), 202);
    assert_status(notify_as(wsnd->broker, "news/public", "1", AS("olga")), 202);
    assert_payloads(consumer, "1");
}
END_TEST

START_TEST(rules_bind_current_messages_and_the_topic_set)
{
    test_daemon *wsnd = daemon_run(
        with_users(daemon_new("prefix.t=urn:test"), "bob subscribe t:public\nolga all *"));
    assert_status(notify_as(wsnd->broker, "t:public", "1", AS("olga")), 202);
    assert_status(notify_as(wsnd->broker, "t:payroll", "2", AS("olga")), 202);
    assert_xpath(call_ok(wsnd->broker, get_current_body("t:public"), AS("bob")), "//t:n", "1");
    assert_forbidden(call(wsnd->broker, get_current_body("t:payroll"), AS("bob")));

    const char *ask = "<rp:GetResourceProperty>wstop:TopicSet</rp:GetResourceProperty>";
    assert_contains(call_ok(wsnd->broker, ask, AS("olga"))->body, "payroll");
    const wire *seen = call_ok(wsnd->broker, ask, AS("bob"));
    assert_contains(seen->body, "public");
    assert_lacks(seen->body, "payroll");
}
END_TEST

START_TEST(a_pull_point_is_its_owners_alone)
{
    test_daemon *wsnd = guarded();
    const char *bobs = xpath(call_ok(wsnd->broker, "<wsnt:CreatePullPoint/>", AS("bob")),
                             "//wsnt:PullPoint/wsa:Address");
    subscribe_as(wsnd->broker, bobs, TOPIC("news//."), AS("bob"));
    assert_status(notify_as(wsnd->broker, "news/private", "0", AS("alice")), 202);
    assert_status(notify_as(wsnd->broker, "news/public", "1", AS("alice")), 202);

    assert_fault(call(bobs, "<wsnt:GetMessages/>", AS("alice")), NULL, "owner");
    assert_fault(call(bobs, "<wsnt:DestroyPullPoint/>", AS("alice")), NULL, "owner");
    const wire *pulled = NULL;
    WAIT_UNTIL(xpath_count(pulled = call_ok(bobs, "<wsnt:GetMessages/>", AS("bob")), "//t:n") > 0,
               "the message");
    ck_assert_str_eq(xpath_all(pulled, "//t:n"), "1");
}
END_TEST

START_TEST(only_its_owner_or_an_operator_manages_a_subscription)
{
    test_daemon *wsnd = guarded();
    const char *alices =
        subscribe_as(wsnd->broker, peer_url(peer_start()), TOPIC("news"), AS("alice"));
    daemon_restart(wsnd);
    static const char *const operations[] = {
        "<wsnt:Renew><wsnt:TerminationTime>PT1H</wsnt:TerminationTime></wsnt:Renew>",
        "<wsnt:PauseSubscription/>",
        "<wsnt:ResumeSubscription/>",
        "<rp:GetResourceProperty>wsnt:ConsumerReference</rp:GetResourceProperty>",
        "<wsnt:Unsubscribe/>",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        assert_status(call(alices, operations[i]), 401);
        assert_fault(call(alices, operations[i], AS("bob")), NULL, "owner");
        call_ok(alices, operations[i],
                .credentials = i % 2 ? "alice:alice-secret" : "olga:olga-secret");
    }
}
END_TEST

START_TEST(a_reload_applies_to_existing_subscriptions_or_not_at_all)
{
    test_daemon *wsnd = guarded();
    test_peer *consumer = peer_start();
    subscribe_as(wsnd->broker, peer_url(consumer), TOPIC("news//."), AS("bob"));
    assert_status(notify_as(wsnd->broker, "news/public", "1", AS("alice")), 202);
    assert_payloads(consumer, "1");

    ck_assert_int_eq(
        run_command(ARGS("wsnctl", "user", "remove", "alice", "--conf", wsnd->conf)).status, 0);
    daemon_write(wsnd, "rules", "olga all *\nbob subscibe news/other\n");
    reload_and_await(wsnd, "reload failed");
    assert_contains(daemon_log(wsnd), "rules:2: ");
    assert_status(notify_as(wsnd->broker, "news/public", "2", AS("alice")), 202);
    assert_payloads(consumer, "1 2");

    daemon_write(wsnd, "rules", "olga all *\nbob subscribe news/other\n");
    reload_and_await(wsnd, "reloaded");
    assert_status(notify_as(wsnd->broker, "news/other", "0", AS("alice")), 401);
    assert_status(notify_as(wsnd->broker, "news/public", "0", AS("olga")), 202);
    assert_status(notify_as(wsnd->broker, "news/other", "3", AS("olga")), 202);
    assert_payloads(consumer, "1 2 3");

    unlink(test_text("%s/users", wsnd->conf));
    reload_and_await(wsnd, "reload failed");
    assert_status(notify_as(wsnd->broker, "news/other", "0"), 401);
}
END_TEST

START_TEST(a_withdrawn_right_stops_what_is_still_queued)
{
    test_daemon *wsnd = guarded();
    test_peer *consumer = peer_start(.down = true);
    subscribe_as(wsnd->broker, peer_url(consumer), TOPIC("news//."), AS("alice"));
    assert_status(notify_as(wsnd->broker, "news/private", "0", AS("olga")), 202);
    assert_status(notify_as(wsnd->broker, "news/public", "1", AS("olga")), 202);
    daemon_write(wsnd, "rules", "alice subscribe news/public");
    reload_and_await(wsnd, "reloaded");
    peer_up(consumer);
    assert_payloads(consumer, "1");
}
END_TEST

START_TEST(a_removed_user_receives_nothing_more)
{
    bool restarts = _i;
    test_daemon *wsnd = daemon_run(with_users(daemon_new(), RULES "* subscribe news\n"));
    test_peer *consumer = peer_start();
    subscribe_as(wsnd->broker, peer_url(consumer), TOPIC("news//."), AS("bob"));
    assert_status(notify_as(wsnd->broker, "news", "1", AS("alice")), 202);
    assert_payloads(consumer, "1");

    const char *users = test_read(test_text("%s/users", wsnd->conf));
    ck_assert_int_eq(
        run_command(ARGS("wsnctl", "user", "remove", "bob", "--conf", wsnd->conf)).status, 0);
    if (restarts)
        daemon_restart(wsnd);
    else
        reload_and_await(wsnd, "reloaded");
    assert_status(notify_as(wsnd->broker, "news", "0", AS("alice")), 202);
    assert_status(notify_as(wsnd->broker, "news/public", "0", AS("alice")), 202);

    daemon_write(wsnd, "users", users);
    reload_and_await(wsnd, "reloaded");
    assert_status(notify_as(wsnd->broker, "news", "2", AS("alice")), 202);
    assert_payloads(consumer, "1 2");
}
END_TEST

START_TEST(anonymous_callers_get_only_their_own_rules)
{
    test_daemon *wsnd = daemon_run(
        with_users(daemon_new("anonymous=true"), "anonymous publish tips\n* publish news"));
    assert_status(notify_as(wsnd->broker, "tips", "1"), 202);
    assert_status(notify_as(wsnd->broker, "news", "1"), 401);
    assert_status(notify_as(wsnd->broker, "news", "1", AS("bob")), 202);
    assert_status(notify_as(wsnd->broker, "tips", "1", .credentials = "bob:wrong"), 401);
}
END_TEST

static const char *const listeners[] = { "listen", "kernel.listen" };

START_TEST(a_public_listener_needs_a_decision)
{
    test_daemon *wsnd = daemon_new(test_text("%s=0.0.0.0:0", listeners[_i]));
    run_result refused = daemon_try(wsnd, "--check");
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.text, "anonymous = true");

    daemon_set(wsnd, "anonymous=true");
    ck_assert_int_eq(daemon_try(wsnd, "--check").status, 0);
    daemon_set(with_users(wsnd, RULES), "anonymous=false");
    ck_assert_int_eq(daemon_try(wsnd, "--check").status, 0);
}
END_TEST

START_TEST(every_listener_refuses_foreign_hosts_and_origins)
{
    test_daemon *wsnd = daemon_start();
    const char *urls[] = { wsnd->broker, wsnd->kernel_url, wsnd->admin_url };
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        assert_status(notify_as(urls[i], "news", "1", .headers = ARGS("Host: evil.example")), 403);
        assert_status(
            notify_as(urls[i], "news", "1", .headers = ARGS("Origin: https://evil.example")), 403);
    }
}
END_TEST

START_TEST(the_admin_listener_is_never_a_consumer)
{
    test_daemon *wsnd = daemon_start("consumers.allow=127.0.0.1");
    assert_fault(call(wsnd->broker, subscribe_body(wsnd->admin_url, "")),
                 "wsnt:SubscribeCreationFailedFault", "admin.listen");
}
END_TEST

START_TEST(a_denied_address_is_closed_to_existing_subscriptions_too)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), "");
    daemon_set(wsnd, "consumers.deny=127.0.0.1:%d", peer_port(consumer));
    daemon_restart(wsnd);

    assert_fault(call(wsnd->broker, subscribe_body(peer_url(consumer), "")), NULL,
                 "consumers.deny");
    publish(wsnd, "news", "<t:n>1</t:n>");
    daemon_await_log(wsnd, "consumers.deny lists it");
    ck_assert_uint_eq(peer_connections(consumer), 0);

    daemon_set(wsnd, "consumers.deny=");
    daemon_restart(wsnd);
    assert_payloads(consumer, "1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("access");
    TCase *tc = test_case(suite, "access");
    tcase_add_test(tc, basic_needs_the_right_password);
    tcase_add_test(tc, username_tokens_cannot_be_replayed);
    tcase_add_test(tc, a_digest_cannot_be_replayed_after_a_restart);
    tcase_add_test(tc, what_is_not_granted_is_refused);
    ADD_TABLE_TEST(tc, a_wide_subscription_gets_only_what_is_granted, wide_filters);
    tcase_add_test(tc, rules_bind_current_messages_and_the_topic_set);
    tcase_add_test(tc, a_pull_point_is_its_owners_alone);
    tcase_add_test(tc, only_its_owner_or_an_operator_manages_a_subscription);
    tcase_add_test(tc, a_reload_applies_to_existing_subscriptions_or_not_at_all);
    tcase_add_test(tc, a_withdrawn_right_stops_what_is_still_queued);
    tcase_add_loop_test(tc, a_removed_user_receives_nothing_more, 0, 2);
    tcase_add_test(tc, anonymous_callers_get_only_their_own_rules);
    ADD_TABLE_TEST(tc, a_public_listener_needs_a_decision, listeners);
    tcase_add_test(tc, every_listener_refuses_foreign_hosts_and_origins);
    tcase_add_test(tc, the_admin_listener_is_never_a_consumer);
    tcase_add_test(tc, a_denied_address_is_closed_to_existing_subscriptions_too);
    return suite;
}
