/* What only one form of libwsn does. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/library_inbox.h"

#define QUICK "delivery.retry_min=10ms", "delivery.retry_max=50ms"
#define BASE "https://esb.example/events"

typedef struct {
    atomic_bool is_answered;
    int status;
    const char *body;
} answer;

static void note_answer(void *context, const wsn_host_response *response)
{
    answer *noted = context;
    noted->status = response->status;
    noted->body = test_text("%.*s", (int)response->body_bytes, response->body);
    noted->is_answered = true;
}

static answer *hand_over(wsn_broker *broker, wsn_host_request request, const char *body)
{
    answer *noted = test_keep(g_new0(answer, 1), g_free);
    request.method = "POST";
    request.target = request.target ? request.target : "/wsn/NotificationBroker";
    request.body = envelope(false, NULL, body);
    request.body_bytes = strlen(request.body);
    request.base_url = BASE "/";
    wsn_error err;
    assert_ok(wsn_handle_request(broker, &request, note_answer, noted, &err));
    return noted;
}

static const answer *ask(wsn_broker *broker, wsn_host_request request, const char *body)
{
    const answer *noted = hand_over(broker, request, body);
    WAIT_UNTIL(noted->is_answered, "a response");
    return noted;
}

static wsn_status deliver(void *inbox, const char *address, const wsn_delivery *delivery,
                          wsn_error *err G_GNUC_UNUSED)
{
    if (strcmp(address, "dsb://bus/a") != 0 || strstr(delivery->xml, "poison"))
        return WSN_INVALID;
    return inbox_take(inbox, delivery) ? WSN_OK : WSN_UNAVAILABLE;
}

static wsn_broker *open_host(const char *conf, test_inbox *inbox)
{
    return open_broker(
        conf, &(wsn_options){ .data = WSN_MEMORY,
                              .settings = ARGS(QUICK),
                              .bindings = &(wsn_host_binding){ "dsb", deliver, NULL, inbox },
                              .binding_count = 1 });
}

START_TEST(a_host_binding_has_order_retry_and_rejection)
{
    g_autofree char *conf = test_folder();
    test_write(test_text("%s/subscribers.cfg", conf),
               "s.consumerReference=dsb://bus/a\ns.topicName=a", -1);
    test_inbox *inbox = inbox_new();
    inbox->refuses = "2";
    wsn_broker *broker = open_host(conf, inbox);
    for (const char *const *text = ARGS("1", "2", "poison", "3"); *text; text++)
        put(broker, "a", *text);
    WAIT_UNTIL(inbox->calls > 3, "retries");
    inbox->refuses = NULL;
    assert_inbox(inbox, "1 2 3");
    wsn_close(broker);
}
END_TEST

static const struct {
    const char *peer, *header, *consumer;
    bool is_accepted;
} subscribers[] = {
    { "127.0.0.1", "Accept", "dsb://bus/a", true },
    { "127.0.0.1", "x-forwarded-for", "dsb://bus/a", false },
    { "192.0.2.1", "Accept", "dsb://bus/a", false },
    { NULL, "Accept", "dsb://bus/a", false },
    { "127.0.0.1", "Accept", "callback://audit", false },
};

START_TEST(the_hosts_http_stack_reaches_the_endpoints)
{
    test_inbox *inbox = inbox_new();
    wsn_broker *broker = open_host(NULL, inbox);
    ck_assert_ptr_null(wsn_listening_at(broker, "listen"));

    wsn_host_request request = { .peer_address = subscribers[_i].peer,
                                 .headers = ARGS(subscribers[_i].header, "192.0.2.9") };
    const answer *reply = ask(broker, request, subscribe_body(subscribers[_i].consumer, ""));
    if (subscribers[_i].is_accepted) {
        assert_contains(reply->body, BASE "/wsn/subscriptions/");
        ck_assert_int_eq(ask(broker, request, notify_body("a", "<t:n>1</t:n>"))->status, 202);
        assert_inbox(inbox, "1");
    } else {
        assert_contains(reply->body, "does not open it to this caller");
    }
    wsn_close(broker);
}
END_TEST

START_TEST(the_hosts_word_on_identity_meets_the_rules)
{
    g_autofree char *conf = test_folder();
    test_write(test_text("%s/users", conf), "", -1);
    test_write(test_text("%s/rules", conf), "alice publish a\n", -1);
    wsn_broker *broker = open_host(conf, inbox_new());
    const char *body = notify_body("a", "<t:n/>");
    ck_assert_int_eq(ask(broker, (wsn_host_request){ .identity = "alice" }, body)->status, 202);
    ck_assert_int_eq(ask(broker, (wsn_host_request){ .identity = "bob" }, body)->status, 403);
    ck_assert_int_eq(ask(broker, (wsn_host_request){ 0 }, body)->status, 401);
    wsn_close(broker);
}
END_TEST

START_TEST(close_answers_a_held_long_poll)
{
    wsn_broker *broker = open_host(NULL, inbox_new());
    const char *made = ask(broker, (wsn_host_request){ 0 }, "<wsnt:CreatePullPoint/>")->body;
    const char *path = strstr(made, "/wsn/pullpoints/");
    ck_assert_ptr_nonnull(path);
    const answer *held = hand_over(
        broker, (wsn_host_request){ .target = test_text("%.*s", (int)strcspn(path, "<"), path) },
        "<wsnt:GetMessages><w:Wait xmlns:w='urn:wsnd:1'>PT200S</w:Wait></wsnt:GetMessages>");
    wsn_close(broker);
    ck_assert(held->is_answered);
}
END_TEST

START_TEST(brokers_in_one_process_are_separate_and_leave_signals_alone)
{
    wsn_options options = {
        .data = WSN_MEMORY,
        .settings = ARGS("listen=127.0.0.1:0", "kernel.listen=off", "admin.listen=off"),
        .listen = true,
    };
    struct sigaction before, after;
    sigaction(SIGPIPE, NULL, &before);
    wsn_broker *first = open_broker(NULL, &options), *second = open_broker(NULL, &options);
    wsn_broker *remote = open_broker(wsn_listening_at(second, "listen"), NULL);
    test_inbox *inboxes[] = { inbox_new(), inbox_new() };
    take(first, inboxes[0]);
    take(second, inboxes[1]);

    put(first, "a", "1");
    put(remote, "a", "2");
    put(first, "a", "3");
    assert_inbox(inboxes[0], "1 3");
    assert_inbox(inboxes[1], "2");
    sigaction(SIGPIPE, NULL, &after);
    ck_assert(before.sa_handler == after.sa_handler);
    wsn_close(first);
    wsn_close(second);
    wsn_close(remote);
}
END_TEST

START_TEST(open_says_what_is_wrong)
{
    g_autofree char *data = test_folder();
    wsn_broker *holder = open_broker(NULL, &(wsn_options){ .data = data });
    const struct {
        const char *location;
        wsn_options options;
        const char *words;
    } cases[] = {
        { NULL, { 0 }, "needs `data`" },
        { NULL, { .data = data }, "in use" },
        { "/no/such/folder", { .data = WSN_MEMORY }, "no such conf folder" },
        { NULL, { .data = WSN_MEMORY, .realm = "lab" }, "no realm called lab" },
        { NULL, { .data = WSN_MEMORY, .settings = ARGS("thread=1") }, "did you mean threads" },
        { NULL,
          { .data = WSN_MEMORY,
            .bindings = &(wsn_host_binding){ .scheme = "http", .deliver = deliver },
            .binding_count = 1 },
          "already has a binding" },
        { "ftp://127.0.0.1/", { 0 }, "a broker's URL looks like" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        wsn_broker *broker;
        wsn_error err;
        ck_assert_int_ne(wsn_open(cases[i].location, &cases[i].options, &broker, &err), WSN_OK);
        assert_contains(err.text, cases[i].words);
    }
    wsn_close(holder);
}
END_TEST

START_TEST(after_a_crash_named_subscriptions_stay_and_others_go)
{
    g_autofree char *data = test_folder();
    wsn_options options = { .data = data, .settings = ARGS(QUICK, "limits.subscriptions=2") };
    test_inbox *inbox = inbox_new();
    pid_t child = fork();
    if (child == 0) {
        wsn_broker *broker = open_broker(NULL, &options);
        inbox->refuses = "1";
        take(broker, inbox, .name = "audit");
        take(broker, inbox);
        put(broker, "a", "1");
        raise(SIGKILL);
    }
    waitpid(child, NULL, 0);

    wsn_broker *broker = open_broker(NULL, &options);
    take(broker, inbox, .name = "audit");
    take(broker, inbox_new());
    assert_inbox(inbox, "1");
    wsn_close(broker);
}
END_TEST

static const char *const pushes[] = { NULL, "127.0.0.1:0" };

START_TEST(a_remote_subscription_is_renewed_and_made_again)
{
    test_daemon *daemon = daemon_start("store=memory");
    wsn_broker *broker = open_broker(
        daemon->url,
        &(wsn_options){ .settings = ARGS(QUICK, "upstream.lease=2s", "upstream.check=100ms"),
                        .push_listen = pushes[_i] });
    test_inbox *inbox = inbox_new();
    take(broker, inbox, .topic = "a");
    test_sleep_ms(2200);
    WAIT_UNTIL((put(broker, "a", "1"), inbox->calls > 0), "a message beyond the first lease");

    daemon_stop(daemon);
    wsn_error err;
    ck_assert_int_eq(wsn_publish(broker, "a", "<n/>", 4, NULL, &err), WSN_UNAVAILABLE);
    daemon_run(daemon);
    WAIT_UNTIL((put(broker, "a", "2"), strchr(inbox_texts(inbox), '2')), "a new subscription");
    wsn_close(broker);
}
END_TEST

START_TEST(a_remote_name_keeps_its_backlog_when_its_filter_changes)
{
    test_daemon *daemon = daemon_start();
    g_autofree char *data = test_folder();
    wsn_options options = { .data = data, .settings = ARGS(QUICK) };
    test_inbox *inbox = inbox_new();
    inbox->refuses = "1";
    wsn_broker *broker = open_broker(daemon->url, &options);
    take(broker, inbox, .topic = "a", .name = "audit");
    put(broker, "a", "1");
    WAIT_UNTIL(inbox->calls > 0, "the first attempt");
    wsn_close(broker);

    daemon_restart(daemon);
    inbox->refuses = NULL;
    broker = open_broker(daemon->url, &options);
    take(broker, inbox, .topic = "b", .name = "audit");
    put(broker, "a", "2");
    put(broker, "b", "3");
    assert_inbox(inbox, "1 3");
    wsn_close(broker);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("library hosts");
    TCase *tc = test_case(suite, "embedded");
    tcase_add_test(tc, a_host_binding_has_order_retry_and_rejection);
    ADD_TABLE_TEST(tc, the_hosts_http_stack_reaches_the_endpoints, subscribers);
    tcase_add_test(tc, the_hosts_word_on_identity_meets_the_rules);
    tcase_add_test(tc, close_answers_a_held_long_poll);
    tcase_add_test(tc, brokers_in_one_process_are_separate_and_leave_signals_alone);
    tcase_add_test(tc, open_says_what_is_wrong);
    tcase_add_test(tc, after_a_crash_named_subscriptions_stay_and_others_go);

    tc = test_case(suite, "remote");
    ADD_TABLE_TEST(tc, a_remote_subscription_is_renewed_and_made_again, pushes);
    tcase_add_test(tc, a_remote_name_keeps_its_backlog_when_its_filter_changes);
    return suite;
}
