/* mqtt:// and mqtts://, against a real Mosquitto. */
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/camera.h"
#include "support/dead_letters.h"
#include "support/harness.h"

#define QUICK "delivery.retry_min=10ms", "delivery.retry_max=50ms"

/* Mosquitto, with one listener for the broker and an open one for the test's own subscriber. */
typedef struct {
    int port, open_port;
    const char *folder;
    test_process *process;
    struct mosquitto *client;
    bool is_subscribed;
    GString *seen; /* "TOPIC=TEXT" of each message, with blanks */
    const char *last_id;
} server;

static void free_server(void *data)
{
    server *self = data;
    mosquitto_destroy(self->client);
    g_string_free(self->seen, TRUE);
    g_free(self);
}

static server *server_new(void)
{
    server *self = test_keep(g_new0(server, 1), free_server);
    self->port = test_port();
    self->open_port = test_port();
    self->folder = test_keep(test_folder(), g_free);
    self->seen = g_string_new(NULL);
    return self;
}

static const char *server_path(const server *self, const char *name)
{
    return test_text("%s/%s", self->folder, name);
}

static void on_subscribed(struct mosquitto *client G_GNUC_UNUSED, void *context,
                          int id G_GNUC_UNUSED, int count G_GNUC_UNUSED,
                          const int *granted G_GNUC_UNUSED)
{
    ((server *)context)->is_subscribed = true;
}

static void on_message(struct mosquitto *client G_GNUC_UNUSED, void *context,
                       const struct mosquitto_message *message,
                       const mosquitto_property *properties)
{
    server *self = context;
    char *name = NULL, *value = NULL;

    ck_assert_int_eq(message->qos, 1);
    g_string_append_printf(self->seen, "%s%s=%s", self->seen->len ? " " : "", message->topic,
                           xpath(wire_of(message->payload), "/*"));
    mosquitto_property_read_string_pair(properties, MQTT_PROP_USER_PROPERTY, &name, &value, false);
    self->last_id = test_text("%s: %s", name ? name : "", value ? value : "");
    free(name);
    free(value);
}

static bool has_turned(server *self, bool condition)
{
    mosquitto_loop(self->client, 0, 1);
    return condition;
}

/* `settings` are for the broker's listener. */
static server *server_run(server *self, const char *settings)
{
    const char *path = server_path(self, "mosquitto.conf");
    test_write(path,
               test_text("user %s\nper_listener_settings true\nlistener %d 127.0.0.1\n"
                         "allow_anonymous true\nlistener %d 127.0.0.1\n%s\n",
                         g_get_user_name(), self->open_port, self->port, settings),
               -1);
    self->process = process_start(ARGS("/usr/sbin/mosquitto", "-c", path));
    process_await(self->process, " running");

    mosquitto_destroy(self->client);
    self->client = mosquitto_new(NULL, true, self);
    self->is_subscribed = false;
    mosquitto_int_option(self->client, MOSQ_OPT_PROTOCOL_VERSION, MQTT_PROTOCOL_V5);
    mosquitto_subscribe_callback_set(self->client, on_subscribed);
    mosquitto_message_v5_callback_set(self->client, on_message);
    ck_assert_int_eq(mosquitto_connect(self->client, "127.0.0.1", self->open_port, 600), 0);
    mosquitto_subscribe(self->client, NULL, "#", 1);
    WAIT_UNTIL(has_turned(self, self->is_subscribed), "Mosquitto to take a subscription");
    return self;
}

#define OPEN "allow_anonymous true\n"

static void assert_seen(server *self, const char *expected)
{
    WAIT_UNTIL(has_turned(self, self->seen->len >= strlen(expected)),
               "MQTT messages after \"%.200s\"", self->seen->str);
    ck_assert_str_eq(self->seen->str, expected);
}

static const char *address(const server *self, const char *path)
{
    return test_text("mqtt://127.0.0.1:%d%s", self->port, path);
}

static const struct {
    const char *path, *topic, *seen;
} mappings[] = {
    { "", "t:boiler/temp", "boiler/temp=1" },
    { "/site/a%20b/", "t:boiler/wsnd:burner", "site/a b/boiler/burner=1" },
    { "/site", NULL, "site=1" },
    { "", NULL, "notification=1" },
};

START_TEST(the_topic_path_becomes_the_mqtt_topic)
{
    server *mqtt = server_run(server_new(), OPEN);
    test_daemon *wsnd = daemon_start();
    subscribe(wsnd, address(mqtt, mappings[_i].path), "");
    const char *id = publish(wsnd, mappings[_i].topic, "<t:n>1</t:n>");

    assert_seen(mqtt, mappings[_i].seen);
    ck_assert_str_eq(mqtt->last_id, test_text("Wsn-Message-Id: %s", id));
}
END_TEST

START_TEST(messages_wait_in_order_for_the_server)
{
    server *mqtt = server_new();
    test_daemon *wsnd = daemon_start(QUICK);
    const char *subscription = subscribe(wsnd, address(mqtt, ""), "");
    publish_numbers(wsnd, "n", 1, 3);
    daemon_await_log(wsnd, "Connection refused");

    /* Paused, so that the test's subscriber is there first. */
    call_ok(subscription, "<wsnt:PauseSubscription/>");
    server_run(mqtt, OPEN);
    call_ok(subscription, "<wsnt:ResumeSubscription/>");
    assert_seen(mqtt, "n=1 n=2 n=3");

    process_signal(mqtt->process, SIGTERM);
    process_wait(mqtt->process);
    server_run(mqtt, OPEN);
    publish(wsnd, "n", "<t:n>4</t:n>");
    assert_seen(mqtt, "n=1 n=2 n=3 n=4");
}
END_TEST

START_TEST(a_message_that_is_too_large_is_set_aside)
{
    server *mqtt = server_run(server_new(), OPEN "max_packet_size 4000");
    test_daemon *wsnd = daemon_start(QUICK);
    subscribe(wsnd, address(mqtt, ""), "");
    publish(wsnd, "n", test_text("<t:n a='%s'>1</t:n>", test_repeat("x", 5000)));
    publish(wsnd, "n", "<t:n>2</t:n>");

    assert_seen(mqtt, "n=2");
    ck_assert_str_eq(dead_payloads(wsnd), "1");
}
END_TEST

static test_daemon *with_entry(const char *url, const char *more)
{
    /* The tests hold their ports on 127.0.0.1 only. */
    test_daemon *wsnd = daemon_new(QUICK, "consumers.deny=::1");
    daemon_write(wsnd, "subscribers.cfg",
                 test_text("a.consumerReference = %s\na.topicName = n\n%s", url, more));
    return daemon_run(wsnd);
}

static const struct {
    const char *password, *grant, *outcome;
} logins[] = {
    { "right", "n", NULL },
    { "wrong", "n", "Not authorized" },
    { "right", "other", "Not authorized" },
};

START_TEST(a_refusal_of_the_login_or_the_topic_is_an_outage)
{
    server *mqtt = server_new();
    const char *users = server_path(mqtt, "users"), *rules = server_path(mqtt, "rules");
    run_command(ARGS("mosquitto_passwd", "-b", "-c", users, "ann", "right"));
    test_write(rules, test_text("user ann\ntopic write %s\n", logins[_i].grant), -1);
    server_run(mqtt, test_text("password_file %s\nacl_file %s", users, rules));

    test_daemon *wsnd = with_entry(
        address(mqtt, ""), test_text("a.user = ann\na.password = %s\n", logins[_i].password));
    publish(wsnd, "n", "<t:n>1</t:n>");
    if (logins[_i].outcome)
        daemon_await_log(wsnd, logins[_i].outcome);
    else
        assert_seen(mqtt, "n=1");
    ck_assert_str_eq(dead_payloads(wsnd), "");
}
END_TEST

/* Its own authority, with its key in the same file. */
static const char *make_certificate(const server *self, const char *name, const char *names)
{
    const char *path = server_path(self, name);
    run_result made = run_command(ARGS("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                       "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-", "-subj",
                                       test_text("/CN=%s", name), "-addext",
                                       test_text("subjectAltName=%s", names)));
    test_write(path, made.output, -1);
    return path;
}

static const struct {
    const char *host, *names;
    bool trusts, shows_certificate;
    const char *failure;
} handshakes[] = {
    { "localhost", "DNS:localhost", true, true, NULL },
    { "127.0.0.1", "IP:127.0.0.1", true, true, NULL },
    { "localhost", "IP:127.0.0.1", true, true, "hostname mismatch" },
    { "127.0.0.1", "DNS:localhost", true, true, "IP address mismatch" },
    { "127.0.0.1", "IP:127.0.0.1", false, true, "self-signed" },
    { "127.0.0.1", "IP:127.0.0.1", true, false, "MQTT at" },
};

START_TEST(tls_verifies_both_ways)
{
    server *mqtt = server_new();
    const char *theirs = make_certificate(mqtt, "server", handshakes[_i].names);
    const char *ours = make_certificate(mqtt, "client", "DNS:client");
    server_run(mqtt, test_text(OPEN "certfile %s\nkeyfile %s\ncafile %s\nrequire_certificate true",
                               theirs, theirs, ours));

    test_daemon *wsnd = with_entry(
        test_text("mqtts://%s:%d", handshakes[_i].host, mqtt->port),
        test_text("%s%s", handshakes[_i].trusts ? test_text("a.ca = %s\n", theirs) : "",
                  handshakes[_i].shows_certificate ? test_text("a.certificate = %s\n", ours) : ""));
    publish(wsnd, "n", test_text("<t:n a='%s'>1</t:n>", test_repeat("x", 4000000)));
    publish(wsnd, "n", "<t:n>2</t:n>");
    if (handshakes[_i].failure)
        daemon_await_log(wsnd, handshakes[_i].failure);
    else
        assert_seen(mqtt, "n=1 n=2");
}
END_TEST

/* Reads the first packet of the next connection, and returns the socket. */
static int take_connect(int listener, int *protocol_level)
{
    unsigned char packet[256];
    int connection = accept(listener, NULL, NULL);
    ck_assert_int_gt(read(connection, packet, sizeof packet), 8);
    *protocol_level = packet[8];
    return connection;
}

START_TEST(an_old_server_is_spoken_to_in_its_version)
{
    int port = test_port(), listener = test_listen(port), level;
    publish(with_entry(test_text("mqtt://127.0.0.1:%d", port), ""), "n", "<t:n>1</t:n>");

    int first = take_connect(listener, &level);
    ck_assert_int_eq(level, 5);
    ck_assert_int_eq(write(first, "\x20\x02\x00\x01", 4), 4);
    close(take_connect(listener, &level));
    ck_assert_int_eq(level, 4);
    close(first);
    close(listener);
}
END_TEST

START_TEST(the_handshake_names_the_server)
{
    int port = test_port(), listener = test_listen(port);
    char hello[4096];
    publish(with_entry(test_text("mqtts://localhost:%d", port), ""), "n", "<t:n>1</t:n>");

    int connection = accept(listener, NULL, NULL);
    ssize_t size = read(connection, hello, sizeof hello);
    ck_assert(size > 0 && memmem(hello, (size_t)size, "localhost", strlen("localhost")));
    close(connection);
    close(listener);
}
END_TEST

START_TEST(a_silent_server_times_out_and_holds_up_nobody)
{
    int port = test_port(), listener = test_listen(port);
    test_daemon *wsnd = daemon_start("delivery.timeout=1s", "threads=1");
    test_peer *consumer = peer_start();
    subscribe(wsnd, test_text("%s://127.0.0.1:%d", _i ? "mqtts" : "mqtt", port), "");
    subscribe(wsnd, peer_url(consumer), "");

    publish(wsnd, "n", "<t:n>1</t:n>");
    assert_payloads(consumer, "1");
    daemon_await_log(wsnd, "no answer within delivery.timeout");
    close(listener);
}
END_TEST

static const struct {
    const char *setting, *path, *words;
} refusals[] = {
    { "consumers.deny=127.0.0.1", "", "consumers.deny" },
    { "threads=1", "/a/+", "PREFIX" },
    { "threads=1", "/a/#", "PREFIX" },
    { "threads=1", "/$SYS", "PREFIX" },
    { "threads=1", "/a?qos=0", "has the form" },
};

START_TEST(a_bad_address_is_refused_at_once)
{
    test_daemon *wsnd = daemon_start(refusals[_i].setting);
    assert_fault(call(wsnd->broker, subscribe_body(address(server_new(), refusals[_i].path), "")),
                 NULL, refusals[_i].words);
}
END_TEST

START_TEST(the_policy_is_asked_again_at_each_connect)
{
    server *mqtt = server_run(server_new(), OPEN);
    test_daemon *wsnd = daemon_start();
    subscribe(wsnd, address(mqtt, ""), "");
    daemon_set(wsnd, "consumers.deny=127.0.0.1");
    daemon_restart(wsnd);

    publish(wsnd, "n", "<t:n>1</t:n>");
    daemon_await_log(wsnd, "consumers.deny lists it");
    ck_assert_uint_eq(test_count(process_text(mqtt->process), "New connection"), 1);
}
END_TEST

/* The recipe's properties block with that index, with the addresses of this test. */
static const char *recipe_file(int index, const server *mqtt, scripted_camera *const cameras[2])
{
    const char *page = test_read(test_keep(test_source_path("docs/cameras.md"), g_free));
    g_auto(GStrv) parts = g_strsplit(page, "```", -1);
    const char *text = parts[1 + 2 * index] + strlen("properties");

    text = test_replace(text, "http://192.0.2.10", camera_url(cameras[0]));
    text = test_replace(text, "http://192.0.2.11:8000", camera_url(cameras[1]));
    if (index == 1)
        text = test_replace(text, "mqtt://localhost", address(mqtt, ""));
    ck_assert_uint_eq(test_count(text, "://"), test_count(text, "://127.0.0.1:"));
    return text;
}

START_TEST(the_recipe_leads_from_cameras_to_mqtt)
{
    server *mqtt = server_run(server_new(), OPEN);
    camera_yard *yard = test_keep(camera_yard_new(), (GDestroyNotify)camera_yard_free);
    scripted_camera *cameras[] = {
        camera_add(yard, &(camera_habits){ .login = CAMERA_WANTS_TOKEN }),
        camera_add(yard, &(camera_habits){ .login = CAMERA_WANTS_DIGEST }),
    };
    test_daemon *wsnd = daemon_new("stop.grace=200ms");
    daemon_write(wsnd, "consumer.cfg", recipe_file(0, mqtt, cameras));
    daemon_write(wsnd, "subscribers.cfg", recipe_file(1, mqtt, cameras));
    daemon_run(wsnd);
    for (int i = 0; i < 2; i++)
        daemon_await_log(wsnd, test_text("subscribed at %s", camera_url(cameras[i])));

    const char *motion = test_keep(camera_message("tns1:VideoSource/MotionAlarm", "true"), g_free);
    camera_emit(cameras[0], motion);
    assert_seen(mqtt, "cameras/door/VideoSource/MotionAlarm=true");
    g_string_truncate(mqtt->seen, 0);
    camera_emit(cameras[1], test_keep(camera_message("tns1:Device/Trigger", "true"), g_free));
    camera_emit(cameras[1], motion);
    assert_seen(mqtt, "cameras/yard/VideoSource/MotionAlarm=true");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mqtt");
    TCase *tc = test_case(suite, "mqtt");
    mosquitto_lib_init();
    ADD_TABLE_TEST(tc, the_topic_path_becomes_the_mqtt_topic, mappings);
    tcase_add_test(tc, messages_wait_in_order_for_the_server);
    tcase_add_test(tc, a_message_that_is_too_large_is_set_aside);
    ADD_TABLE_TEST(tc, a_refusal_of_the_login_or_the_topic_is_an_outage, logins);
    ADD_TABLE_TEST(tc, tls_verifies_both_ways, handshakes);
    tcase_add_test(tc, the_handshake_names_the_server);
    tcase_add_test(tc, an_old_server_is_spoken_to_in_its_version);
    tcase_add_loop_test(tc, a_silent_server_times_out_and_holds_up_nobody, 0, 2);
    ADD_TABLE_TEST(tc, a_bad_address_is_refused_at_once, refusals);
    tcase_add_test(tc, the_policy_is_asked_again_at_each_connect);
    tcase_add_test(tc, the_recipe_leads_from_cameras_to_mqtt);
    return suite;
}
