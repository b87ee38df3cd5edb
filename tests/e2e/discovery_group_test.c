/* discover:GROUP as the address of a broker. */
#include "e2e/access_setup.h"
#include "e2e/discovery_link.h"
#include "e2e/library_inbox.h"
#include "support/certs.h"

#define QUICK "delivery.retry_min=20ms", "delivery.retry_max=100ms", "upstream.check=200ms"

static bool has_arrived(wsn_broker *through, test_inbox *inbox, const char *text)
{
    put(through, "news", text);
    return strstr(inbox_texts(inbox), text);
}

START_TEST(the_library_follows_its_group)
{
    test_link link = link_new();
    far_run(link, far_broker(9000, "lab"));
    test_daemon *first = far_run(link, far_broker(9001, "plant"));
    wsn_broker *broker =
        open_broker("discover:plant", &(wsn_options){ .settings = ARGS(QUICK),
                                                      .push_listen = _i ? NEAR_IP ":9100" : NULL });
    test_inbox *inbox = inbox_new();
    take(broker, inbox, .topic = "news");
    put(broker, "news", "first");
    assert_inbox(inbox, "first");

    far_run(link, far_broker(9002, "plant"));
    daemon_kill(first);
    WAIT_UNTIL(has_arrived(broker, inbox, "second"), "a message through the second broker");
    wsn_close(broker);

    wsn_error err;
    char *xml;
    broker = open_broker("http://" FAR_IP ":9000", NULL);
    wsn_current_message(broker, "news", &xml, &err);
    ck_assert_int_eq(err.reason, WSN_NO_CURRENT_MESSAGE);
    wsn_close(broker);
}
END_TEST

START_TEST(a_named_subscription_waits_for_its_backlog)
{
    test_link link = link_new();
    test_daemon *first = far_run(link, far_broker(9001, "plant"));
    wsn_options options = { .settings = ARGS(QUICK), .data = test_keep(test_folder(), g_free) };
    wsn_broker *broker = open_broker("discover:plant", &options);
    test_inbox *inbox = inbox_new();
    wsn_subscription *subscription = take(broker, inbox, .name = "audit");
    wsn_pause(subscription);
    put(broker, "news", "kept");

    far_run(link, far_broker(9002, "plant"));
    daemon_kill(first);
    put(broker, "news", "elsewhere");
    wsn_close(broker);

    broker = open_broker("discover:plant", &options);
    far_run(link, first);
    take(broker, inbox, .name = "audit");
    assert_inbox(inbox, "kept");
    wsn_close(broker);
}
END_TEST

START_TEST(an_entry_follows_its_group_and_never_picks_itself)
{
    test_link link = link_new();
    test_daemon *collector = far_broker(9100, "plant");
    daemon_set(collector, "listen=" NEAR_IP ":9100");
    for (const char *const *setting = ARGS(QUICK); *setting; setting++)
        daemon_set(collector, "%s", *setting);
    daemon_write(collector, "consumer.cfg",
                 "in.producerReference = discover:plant\nin.topicName = news\n");
    daemon_run(collector);
    wsn_broker *near = open_broker("http://" NEAR_IP ":9100", NULL);
    test_inbox *inbox = inbox_new();
    take(near, inbox, .topic = "news");

    for (int port = 9001; port <= 9002; port++) {
        test_daemon *source = far_run(link, far_broker(port, "plant"));
        wsn_broker *far = open_broker(test_text("http://" FAR_IP ":%d", port), NULL);
        WAIT_UNTIL(has_arrived(far, inbox, test_text("%d", port)), "a message from %d", port);
        wsn_close(far);
        daemon_kill(source);
    }
    assert_lacks(daemon_log(collector), "has found http://" NEAR_IP);
    wsn_close(near);
}
END_TEST

static test_daemon *certified(int port, test_cert authority)
{
    test_cert own = cert_issue(authority, "broker", "IP:" FAR_IP);
    test_daemon *wsnd = far_broker(port, "plant");
    daemon_set(wsnd, "tls.certificate=%s", own.certificate);
    daemon_set(wsnd, "tls.key=%s", own.key);
    return wsnd;
}

static run_result publish_as_alice(const char *option, const char *value)
{
    return run_command(ARGS("wsnctl", "publish", "news", "--url", "discover:plant", "--user",
                            "alice", option, value),
                       .input = "<n/>", .environment = ARGS("WSNCTL_PASSWORD=alice-secret"));
}

START_TEST(credentials_go_only_where_our_own_authority_vouches)
{
    test_link link = link_new();
    test_cert ours = cert_authority("ours");
    run_result result = publish_as_alice(NULL, NULL);
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.errors, "your own authority");

    far_run(link, far_broker(9001, "plant"));
    far_run(link, certified(9002, cert_authority("public")));
    result = publish_as_alice("--ca", ours.certificate);
    ck_assert_int_eq(result.status, 3);
    assert_contains(result.errors, "finds no broker to use");

    far_run(link, with_users(certified(9003, ours), "alice publish, subscribe news"));
    result = publish_as_alice("--ca", ours.certificate);
    ck_assert_msg(result.status == 0, "%s", result.text);

    test_daemon *collector = daemon_new("listen=" NEAR_IP ":9100", "anonymous=true");
    const char *entry = "in.producerReference = discover:plant\nin.topicName = news\n"
                        "in.user = alice\nin.password = alice-secret\n";
    daemon_write(collector, "consumer.cfg", entry);
    assert_contains(daemon_try(collector, "--check").text, "your own authority");
    daemon_write(collector, "consumer.cfg", test_text("%sin.ca = %s\n", entry, ours.certificate));
    daemon_await_log(daemon_run(collector), "subscribed at");
    assert_contains(daemon_log(collector), "has found https://" FAR_IP ":9003");
}
END_TEST

START_TEST(a_neighbour_cannot_point_at_this_machine)
{
    test_link link = link_new();
    test_peer *local = peer_start();
    link_enter(link.far);
    int neighbour = udp_in_group(FAR_IP);
    link_enter(link.near);
    test_process *wsnctl =
        process_start(ARGS("wsnctl", "publish", "news", "--url", "discover:"), .input = "<n/>");

    g_autoptr(GString) addresses = g_string_new(NULL);
    for (const char *const *host = ARGS("127.0.0.1", "localhost", "127.1", "0x7f000001", "0.0.0.0",
                                        "[::ffff:127.0.0.1]", "2130706433", "%31%32%37.0.0.1");
         *host; host++)
        g_string_append_printf(addresses, "http://%s:%d/ ", *host, peer_port(local));
    udp_reply(neighbour,
              test_text("<Envelope><Header><RelatesTo>%s</RelatesTo></Header><Body><ProbeMatches "
                        "xmlns='http://docs.oasis-open.org/ws-dd/ns/discovery/2009/01'><ProbeMatch>"
                        "<XAddrs>%s</XAddrs></ProbeMatch></ProbeMatches></Body></Envelope>",
                        xpath(udp_receive(neighbour), "//wsa:MessageID"), addresses->str));
    assert_contains(process_finish(wsnctl).errors, "no broker to use; http://");
    ck_assert_uint_eq(peer_connections(local), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("discovery by group");
    if (!link_is_possible())
        return suite;
    TCase *tc = test_case(suite, "on a link");
    tcase_add_loop_test(tc, the_library_follows_its_group, 0, 2);
    tcase_add_test(tc, a_named_subscription_waits_for_its_backlog);
    tcase_add_test(tc, an_entry_follows_its_group_and_never_picks_itself);
    tcase_add_test(tc, credentials_go_only_where_our_own_authority_vouches);
    tcase_add_test(tc, a_neighbour_cannot_point_at_this_machine);
    return suite;
}
