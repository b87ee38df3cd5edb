/* wsnd's and wsnctl's command lines. */
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/harness.h"

static const struct {
    const char *argv[6];
    int status;
    const char *words;
} lines[] = {
    { { "wsnd", "--help" }, 0, "backlog.max_bytes = 10GiB" },
    { { "wsnd", "--version" }, 0, "wsnd " WSN_VERSION },
    { { "wsnd", "--check" }, 0, "the configuration is sound" },
    { { "wsnd", "--check", "--conf", "none" }, 1, "none: there is no such conf folder" },
    { { "wsnd", "--check", "--set", "threads" }, 1, "--set: write KEY=VALUE" },
    { { "wsnd", "--check", "--listen", "80" }, 1, "listen cannot be \"80\"" },
    { { "wsnd", "--check", "--chek" }, 2, "--chek" },
    { { "wsnd", "--check", "conf" }, 2, "conf is not an option" },
    { { "wsnctl" }, 2, "Usage" },
    { { "wsnctl", "pubish" }, 2, "did you mean publish" },
    { { "wsnctl", "publish" }, 2, "TOPIC [FILE]" },
    { { "wsnctl", "listen", "--help" }, 0, "Examples" },
    { { "wsnctl", "user", "add", "alice" }, 2, "--conf" },
};

START_TEST(a_command_line_gets_its_status)
{
    g_autofree char *folder = test_folder();
    run_result result = run_command(lines[_i].argv, .folder = folder);
    assert_contains(result.text, lines[_i].words);
    ck_assert_int_eq(result.status, lines[_i].status);
    ck_assert_msg(rmdir(folder) == 0, "it left files behind");
}
END_TEST

START_TEST(check_tells_every_fault_at_once)
{
    test_daemon *daemon = daemon_new("stor=memory");
    daemon_setenv(daemon, "WSND_THREAD", "1");
    daemon_write(daemon, "notification.cfg", "delivery.timeout = 30\n");
    daemon_write(daemon, "subscribers.cfg", "a.topicName = x\nb.topicName = y\n");
    daemon_write(daemon, "topics/a-topicns.xml", "<a");
    for (int checks = 0; checks < 2; checks++) {
        run_result result = daemon_try(daemon, checks ? "--check" : NULL);
        ck_assert_int_eq(result.status, 1);
        ck_assert_uint_eq(test_count(result.errors, "error: "), 6);
        assert_contains(result.errors, "did you mean WSND_THREADS");
    }
}
END_TEST

static const char *const listeners[] = { "listen", "kernel.listen", "admin.listen" };

START_TEST(a_port_in_use_names_its_setting)
{
    int port = test_port(), holder = test_listen(port);
    run_result result =
        daemon_try(daemon_new(test_text("%s=127.0.0.1:%d", listeners[_i], port)), NULL);
    close(holder);
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.errors, test_text(" %s", listeners[_i]));
    assert_contains(result.errors, "in use");
}
END_TEST

START_TEST(the_service_manager_hears_of_start_and_stop)
{
    g_autofree char *folder = test_folder();
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/notify", folder);
    int manager = socket(AF_UNIX, SOCK_DGRAM, 0);
    ck_assert_int_eq(bind(manager, (struct sockaddr *)&address, sizeof address), 0);

    test_daemon *daemon = daemon_new();
    daemon_setenv(daemon, "NOTIFY_SOCKET", address.sun_path);
    daemon_stop(daemon_run(daemon));
    for (const char *const *state = ARGS("READY=1", "STOPPING=1"); *state; state++) {
        char heard[32] = "";
        ck_assert_int_gt(recv(manager, heard, sizeof heard - 1, MSG_DONTWAIT), 0);
        ck_assert_str_eq(heard, *state);
    }
    close(manager);
}
END_TEST

static const char *const ways[] = { "--subtopics", "--push=127.0.0.1:0" };

START_TEST(listen_prints_what_publish_sends_and_unsubscribes)
{
    test_daemon *daemon = daemon_start("limits.subscriptions=1", "limits.pull_points=1");
    for (int round = 0; round < 2; round++) {
        test_process *listener = process_start(
            ARGS("wsnctl", "listen", "{urn:p}été", ways[_i], "--json", "--url", daemon->broker));
        process_await(listener, "listening");
        run_result sent = run_command(
            ARGS("wsnctl", "--url", daemon->url, "publish", "p:été", "--prefix", "p=urn:p"),
            .input = "<n>é</n>\n");
        ck_assert_msg(sent.status == 0, "%s", sent.text);
        process_await(listener, ">é</n>\"}\n");
        assert_contains(process_output(listener),
                        test_text("{\"id\":\"%.36s\",\"topic\":\"{urn:p}été\"", sent.output));
        process_signal(listener, SIGTERM);
        ck_assert_int_eq(process_wait(listener), 0);
    }
}
END_TEST

START_TEST(publish_tells_bad_input_from_an_outage)
{
    const char *down = test_text("127.0.0.1:%d", test_port());
    run_result result = run_command(ARGS("wsnctl", "publish", "a", "--url", down), .input = "<n/>");
    ck_assert_int_eq(result.status, 3);
    result = run_command(ARGS("wsnctl", "publish", "a", "--url", down), .input = "hello");
    ck_assert_int_eq(result.status, 1);
    result = run_command(ARGS("wsnctl", "publish", "a", "none.xml", "--url", down));
    assert_contains(result.errors, "none.xml: No such file");
}
END_TEST

START_TEST(a_user_that_wsnctl_adds_can_sign_in)
{
    test_daemon *daemon = daemon_new();
    const char *conf = test_text("--conf=%s", daemon->conf);
    ck_assert_int_eq(
        run_command(ARGS("wsnctl", "user", "add", "alice", conf), .input = "p w\r\n").status, 0);
    run_command(ARGS("wsnctl", "user", "add", "bob", "--digest", conf), .input = "x");
    ck_assert_str_eq(run_command(ARGS("wsnctl", "user", "list", conf)).output,
                     "alice\nbob\tdigest\n");
    run_command(ARGS("wsnctl", "user", "remove", "bob", conf));
    ck_assert_str_eq(run_command(ARGS("wsnctl", "user", "list", conf)).output, "alice\n");

    daemon_write(daemon, "rules", "alice publish, subscribe a\n");
    daemon_run(daemon);
    const char *const *password = ARGS("WSNCTL_PASSWORD=p w");
    test_process *listener = process_start(
        ARGS("wsnctl", "listen", "a", "-n", "1", "--user=alice", "--url", daemon->url),
        .environment = password);
    process_await(listener, "listening");
    const char *const *publish =
        ARGS("wsnctl", "publish", "a", "--user=alice", "--url", daemon->url);
    ck_assert_int_eq(
        run_command(publish, .input = "<n/>", .environment = ARGS("WSNCTL_PASSWORD=p")).status, 1);
    ck_assert_int_eq(run_command(publish, .input = "<n/>", .environment = password).status, 0);
    ck_assert_int_eq(process_wait(listener), 0);
    ck_assert(g_str_has_prefix(process_output(listener), "a <n"));
}
END_TEST

static const char *shipped(const char *name)
{
    g_autofree char *path = test_source_path(name);
    return test_read(path);
}

START_TEST(the_shipped_envelopes_work_on_the_shipped_topics)
{
    test_daemon *daemon = daemon_new();
    daemon_write(daemon, "topics/a-topicset.xml", shipped("conf/topics/example-topicset.xml"));
    test_peer *peer = peer_start();
    const char *subscribe = test_replace(shipped("conf/envelopes/subscribe.xml"),
                                         "http://127.0.0.1:9000/consumer", peer_url(peer));
    const char *subscription = xpath(request(daemon_run(daemon)->broker, subscribe),
                                     "//wsnt:SubscriptionReference/wsa:Address");
    assert_status(request(daemon->broker, shipped("conf/envelopes/notify.xml")), 202);
    assert_xpath(peer_request(peer, 0), "//@value", "93");
    assert_xpath(request(daemon->broker, shipped("conf/envelopes/get-current-message.xml")),
                 "//@value", "93");
    assert_status(request(subscription, shipped("conf/envelopes/unsubscribe.xml")), 200);
}
END_TEST

/* In a network of its own, because that configuration names addresses and the default ports. */
START_TEST(it_starts_on_the_configuration_of_petals)
{
    test_isolate_network();
    g_autofree char *conf = test_shared_path("field/petals/conf"), *data = test_folder();
    test_process *daemon = process_start(ARGS("wsnd", "--conf", conf, "--data", data));
    process_await(daemon, "wsnd is ready");
    assert_contains(process_output(daemon), "kernel.listen http://127.0.0.1:7600\n");
    assert_contains(process_output(daemon), "subscribers.cfg: subscriber0 joins kernel");
    assert_contains(process_errors(daemon), "loggercomponent will wait");
    assert_contains(process_errors(daemon), "resource-topics.xml: not loaded");
    process_signal(daemon, SIGTERM);
    ck_assert_int_eq(process_wait(daemon), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("commands");
    TCase *tc = test_case(suite, "wsnd and wsnctl");
    ADD_TABLE_TEST(tc, a_command_line_gets_its_status, lines);
    tcase_add_test(tc, check_tells_every_fault_at_once);
    ADD_TABLE_TEST(tc, a_port_in_use_names_its_setting, listeners);
    tcase_add_test(tc, the_service_manager_hears_of_start_and_stop);
    ADD_TABLE_TEST(tc, listen_prints_what_publish_sends_and_unsubscribes, ways);
    tcase_add_test(tc, publish_tells_bad_input_from_an_outage);
    tcase_add_test(tc, a_user_that_wsnctl_adds_can_sign_in);
    tcase_add_test(tc, the_shipped_envelopes_work_on_the_shipped_topics);
    if (!test_can_isolate_network())
        test_skip("Petals' configuration", "network namespaces cannot be made");
    else if (test_have_shared("Petals' configuration"))
        tcase_add_test(tc, it_starts_on_the_configuration_of_petals);
    return suite;
}
