/* Collecting from ONVIF cameras. Each scripted camera has one slot, so a leak shows. */
#include <signal.h>

#include "support/camera.h"
#include "support/harness.h"

#define QUICK "delivery.retry_min=10ms", "delivery.retry_max=50ms", "stop.grace=200ms"
#define MOTION "tns1:VideoSource/MotionAlarm"
#define PUSH "door.collect = push\n"
#define YEAR_S (365 * 86400LL)

#define start_camera(...) start_camera_with(&(camera_habits){ __VA_ARGS__ })
static scripted_camera *start_camera_with(const camera_habits *habits)
{
    return camera_add(test_keep(camera_yard_new(), (GDestroyNotify)camera_yard_free), habits);
}

static void configure(test_daemon *wsnd, const char *cameras, const char *more)
{
    daemon_write(wsnd, "consumer.cfg",
                 test_text("door.camera = %s\ndoor.user = " CAMERA_USER
                           "\ndoor.password = " CAMERA_PASSWORD "\n%s",
                           cameras, more));
}

/* Not started yet. All that it collects goes to `consumer`. */
static test_daemon *new_collector(scripted_camera *camera, test_peer *consumer, const char *more)
{
    test_daemon *wsnd = daemon_new(QUICK);
    configure(wsnd, camera_url(camera), more);
    daemon_write(
        wsnd, "subscribers.cfg",
        test_text("all.consumerReference = %s\nall.allTopics = true\n", peer_url(consumer)));
    return wsnd;
}

static void await_subscription(scripted_camera *camera)
{
    WAIT_UNTIL(camera_count(camera).is_subscribed, "a subscription at the camera");
}

static const char *message(const char *topic, const char *value)
{
    return test_keep(camera_message(topic, value), g_free);
}

static void emit(scripted_camera *camera, const char *value)
{
    await_subscription(camera);
    camera_emit(camera, message(MOTION, value));
}

static void assert_leaves_nothing(test_daemon *wsnd, scripted_camera *camera)
{
    daemon_write(wsnd, "consumer.cfg", "");
    daemon_signal(wsnd, SIGHUP);
    WAIT_UNTIL(!camera_count(camera).is_subscribed, "Unsubscribe");
    ck_assert_uint_eq(camera_count(camera).turned_away, 0);
    ck_assert_uint_eq(camera_count(camera).basic_logins, 0);
    assert_lacks(daemon_log(wsnd), CAMERA_PASSWORD);
}

static const struct {
    const char *why;
    camera_habits habits;
    const char *more;
} habits[] = {
    { "none", { 0 }, "" },
    { "a clock that a reboot sets back",
      { .skew_s = YEAR_S, .skew_after_reboot_s = -20 * YEAR_S },
      "" },
    { "HTTP Digest", { .login = CAMERA_WANTS_DIGEST }, "" },
    { "HTTP Digest, offered second",
      { .login = CAMERA_WANTS_DIGEST, .offers_basic_first = true },
      "" },
    { "HTTP Digest, as configured", { .login = CAMERA_WANTS_DIGEST }, "door.auth = digest" },
    { "an empty address", { .address = CAMERA_GIVES_EMPTY_ADDRESS }, "" },
    { "a relative address", { .address = CAMERA_GIVES_RELATIVE_ADDRESS }, "" },
    { "an address behind a NAT", { .address = CAMERA_GIVES_INNER_ADDRESS }, "" },
    { "another port", { .address = CAMERA_GIVES_OTHER_PORT }, "" },
    { "only GetServices", { .lacks_capabilities = true }, "" },
    { "answers at once", { .answers_at_once = true }, "" },
    { "closes connections", { .closes = true, .login = CAMERA_WANTS_DIGEST }, "" },
    { "cannot renew, and is vague", { .cannot_renew = true, .is_vague = true }, "" },
    { "renews anything, and is vague", { .renews_anything = true, .is_vague = true }, "" },
    { "pushes", { .skew_s = -YEAR_S }, PUSH },
    { "pushes, from another port", { .address = CAMERA_GIVES_OTHER_PORT }, PUSH },
};

START_TEST(a_camera_is_collected_from_across_its_reboots)
{
    scripted_camera *camera = start_camera_with(&habits[_i].habits);
    test_peer *consumer = peer_start();
    test_daemon *wsnd = new_collector(camera, consumer, habits[_i].more);
    daemon_set(wsnd, "upstream.check=%s", g_str_equal(habits[_i].more, PUSH) ? "200ms" : "1h");
    daemon_run(wsnd);

    for (int boot = 1; boot <= 3; boot++) {
        if (boot > 1)
            camera_reboot(camera);
        emit(camera, test_text("%d", boot));
        assert_payloads(consumer, numbers(1, boot));
        if (!habits[_i].habits.cannot_renew)
            WAIT_UNTIL(camera_count(camera).renewals >= (unsigned)boot, "Renew");
    }
    assert_xpath(peer_request(consumer, 0), "//wsnt:ProducerReference/wsa:Address",
                 camera_url(camera));
    ck_assert_msg(camera_count(camera).subscriptions == 3, "%s", habits[_i].why);
    assert_leaves_nothing(wsnd, camera);
}
END_TEST

/* These take seconds to show, so they run side by side. */
START_TEST(one_subscription_outlasts_short_leases_and_short_waits)
{
    scripted_camera *cameras[] = {
        start_camera(.grants_s = 4, .skew_s = 5 * YEAR_S),
        start_camera(.grants_s = 4, .writes_minute_61 = true),
        start_camera(.grants_s = 4, .cannot_renew = true),
        start_camera(.cuts_at_ms = 1200),
        start_camera(.max_wait_s = 1),
        start_camera(.answers_at_once = true),
    };
    g_autoptr(GString) addresses = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cameras); i++)
        g_string_append_printf(addresses, "%s%s", i ? ", " : "", camera_url(cameras[i]));
    test_peer *consumer = peer_start();
    test_daemon *wsnd = new_collector(cameras[0], consumer, "");
    configure(wsnd, addresses->str, "");
    int64_t start_ms = test_now_ms();
    daemon_run(wsnd);

    WAIT_UNTIL(camera_count(cameras[0]).renewals > 3, "the first lease to be long past");
    for (size_t i = 0; i < G_N_ELEMENTS(cameras); i++) {
        emit(cameras[i], test_text("%zu", i));
        assert_payloads(consumer, numbers(0, (int)i));
        camera_tally tally = camera_count(cameras[i]);
        ck_assert_msg(tally.subscriptions == 1, "camera %zu was subscribed to again", i);
        ck_assert_int_le(tally.pulls, (test_now_ms() - start_ms) / 400 + 3);
    }
    assert_lacks(daemon_log(wsnd), "keep trying");
}
END_TEST

static const struct {
    const char *subscribed, *greeting, *more;
} samples[] = {
    { "ex-onvif-hikvision/CreatePullPointSubscriptionResponse-1.xml",
      "ex-onvif-hikvision/PullMessagesResponse-1.xml", "" },
    { "agsh-onvif/CreatePullPointSubscriptionResponse-1.xml",
      "ex-onvif-hikvision/PullMessagesResponse-1.xml", "" },
    { "onvif-simple-server/SubscribeResponse-1.xml", "onvif-simple-server/Notify-1.xml", PUSH },
};

static const char *sample(const char *name)
{
    return test_read(test_keep(test_shared_path(test_text("field/messages/%s", name)), g_free));
}

/* The requests that `consumer` has got hold this many messages of `camera`. */
static int count_from(test_peer *consumer, scripted_camera *camera)
{
    int count = 0;
    for (size_t i = 0; i < peer_count(consumer); i++)
        count += xpath_count(peer_request(consumer, i),
                             test_text("//wsnt:ProducerReference[.='%s']", camera_url(camera)));
    return count;
}

START_TEST(what_real_cameras_send_is_collected)
{
    const char *greeting = sample(samples[_i].greeting);
    scripted_camera *camera =
        start_camera(.subscribed = sample(samples[_i].subscribed), .greeting = greeting);
    test_peer *consumer = peer_start();
    test_daemon *wsnd = new_collector(camera, consumer, samples[_i].more);
    daemon_set(wsnd, "upstream.check=200ms");
    daemon_run(wsnd);
    int count = xpath_count(wire_of(greeting), "//wsnt:NotificationMessage");

    const wire *first = peer_request(consumer, 0);
    ck_assert_str_eq(xpath_expanded(first, "//wsnt:Topic"),
                     "{http://www.onvif.org/ver10/topics}VideoSource/MotionAlarm");
    assert_same_payload(xpath_node(wire_of(greeting), "//wsnt:Message/*"),
                        xpath_node(first, "//wsnt:Message/*"));
    WAIT_UNTIL(count_from(consumer, camera) == count && camera_count(camera).renewals > 0,
               "%d messages", count);
    camera_reboot(camera);
    WAIT_UNTIL(count_from(consumer, camera) == 2 * count, "them again");
    assert_leaves_nothing(wsnd, camera);
}
END_TEST

START_TEST(a_subscriber_selects_by_camera)
{
    scripted_camera *door = start_camera(), *yard = start_camera();
    test_peer *all = peer_start(), *chooser = peer_start();
    test_daemon *wsnd = new_collector(door, all, "");
    configure(wsnd, test_text("%s, %s", camera_url(door), camera_url(yard)), _i ? PUSH : "");
    daemon_run(wsnd);
    subscribe(wsnd, peer_url(chooser),
              test_text(FILTER("<wsnd:Producer>%s</wsnd:Producer>"), camera_url(yard)));

    /* A camera cannot pass for another. */
    await_subscription(door);
    camera_emit(door, test_replace(message(MOTION, "1"), "<wsnt:Message>",
                                   test_text("<wsnt:ProducerReference><wsa:Address>%s</wsa:Address>"
                                             "</wsnt:ProducerReference><wsnt:Message>",
                                             camera_url(yard))));
    assert_payloads(all, "1");
    emit(yard, "2");
    assert_payloads(chooser, "2");
}
END_TEST

static const struct {
    const char *topic, *value, *more, *payloads, *logged;
} bad_messages[] = {
    { MOTION, "R&D", "", "1 3", "not well-formed" },
    { MOTION, "T\xfcr", "", "1 3", "not well-formed" },
    { MOTION, "<", "", "1 3", "not well-formed" },
    { "vendor:Undeclared", "2", "", "1 2 3", "" },
    { "", "2", "", "1 2 3", "without its topic" },
    { "tns1:Device/[", "2", PUSH, "1 2 3", "without its topic" },
    { "tns1:Device/Other", "2", "door.topicName = " MOTION, "1 3", "" },
    { "tns1:Device/Other", "2", PUSH "door.topicName = " MOTION, "1 3", "" },
};

START_TEST(a_bad_message_spares_its_neighbours)
{
    scripted_camera *camera = start_camera();
    test_peer *consumer = peer_start();
    test_daemon *wsnd = daemon_run(new_collector(camera, consumer, bad_messages[_i].more));

    await_subscription(camera);
    camera_emit(camera, test_text("%s%s%s", message(MOTION, "1"),
                                  message(bad_messages[_i].topic, bad_messages[_i].value),
                                  message(MOTION, "3")));
    assert_payloads(consumer, bad_messages[_i].payloads);
    daemon_await_log(wsnd, bad_messages[_i].logged);
}
END_TEST

START_TEST(topics_are_asked_for_in_the_camera_s_dialect_or_chosen_here)
{
    scripted_camera *camera = start_camera(.refuses_filters = _i);
    test_peer *consumer = peer_start();
    daemon_run(new_collector(camera, consumer, "door.topicName = tns1:VideoSource//."));

    await_subscription(camera);
    camera_tally tally = camera_count(camera);
    ck_assert_str_eq(tally.topics, _i ? " "
                                      : "http://www.onvif.org/ver10/tev/topicExpression/"
                                        "ConcreteSet tns1:VideoSource//.");
    camera_emit(camera, message("tns1:Device/Other", "1"));
    emit(camera, "2");
    assert_payloads(consumer, "2");
}
END_TEST

START_TEST(a_content_filter_is_sent_as_an_item_filter)
{
    scripted_camera *camera = start_camera();
    daemon_run(new_collector(camera, peer_start(),
                             "door.content = boolean(//tt:SimpleItem[@Name='State'])\n"
                             "door.prefix.tt = http://www.onvif.org/ver10/schema"));
    await_subscription(camera);
    camera_tally tally = camera_count(camera);
    assert_contains(tally.topics, "/messageContentFilter/ItemFilter");
}
END_TEST

START_TEST(a_crash_loses_nothing_that_was_pulled_before_the_next_pull)
{
    scripted_camera *camera = start_camera(.skew_s = YEAR_S);
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd = daemon_run(new_collector(camera, consumer, ""));
    WAIT_UNTIL(camera_count(camera).is_polled, "a pull");

    emit(camera, "1");
    WAIT_UNTIL(camera_count(camera).is_polled, "the next pull");
    daemon_kill(wsnd);
    WAIT_UNTIL(!camera_count(camera).is_polled, "the camera to notice");
    emit(camera, "2");
    peer_up(consumer);
    daemon_run(wsnd);

    assert_payloads(consumer, "1 2");
    ck_assert_uint_eq(camera_count(camera).subscriptions, 1);
    assert_leaves_nothing(wsnd, camera);
}
END_TEST

START_TEST(a_stop_waits_for_the_pull_that_the_camera_holds)
{
    scripted_camera *camera = start_camera(.misses_hang_up = true);
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd = new_collector(camera, consumer, "");
    daemon_set(wsnd, "stop.grace=1m");
    daemon_run(wsnd);
    WAIT_UNTIL(camera_count(camera).is_polled, "a pull");

    wsnd->should_run = false;
    daemon_signal(wsnd, SIGTERM);
    test_sleep_ms(300);
    emit(camera, "1");
    ck_assert_int_eq(process_wait(wsnd->process), 0);

    peer_up(consumer);
    daemon_set(wsnd, "stop.grace=200ms");
    daemon_run(wsnd);
    assert_payloads(consumer, "1");
}
END_TEST

START_TEST(nothing_is_pulled_while_the_broker_cannot_take_it)
{
    scripted_camera *camera = start_camera();
    test_peer *consumer = peer_start(.down = true);
    test_daemon *wsnd = new_collector(camera, consumer, "");
    daemon_set(wsnd, "backlog.max_bytes=1");
    daemon_run(wsnd);

    int sent = 0;
    WAIT_UNTIL((emit(camera, test_text("%d", ++sent)), strstr(daemon_log(wsnd), "holding back")),
               "the backlog to fill");
    unsigned pulls = camera_count(camera).pulls;
    emit(camera, test_text("%d", ++sent));
    test_sleep_ms(300);
    ck_assert_uint_eq(camera_count(camera).pulls, pulls);

    peer_up(consumer);
    assert_payloads(consumer, numbers(1, sent));
}
END_TEST

static const struct {
    camera_login login;
    const char *password;
} refused_logins[] = {
    { CAMERA_WANTS_TOKEN, "wrong" },
    { CAMERA_WANTS_DIGEST, "wrong" },
    { CAMERA_WANTS_BASIC, CAMERA_PASSWORD },
};

START_TEST(a_refused_login_is_reported_and_shows_no_password)
{
    scripted_camera *camera = start_camera(.login = refused_logins[_i].login);
    test_daemon *wsnd = daemon_new(QUICK);
    daemon_write(wsnd, "consumer.cfg",
                 test_text("door.camera = %s\ndoor.user = admin\ndoor.password = %s\n",
                           camera_url(camera), refused_logins[_i].password));
    daemon_run(wsnd);

    daemon_await_log(wsnd, test_text("will keep trying %s: HTTP 40", camera_url(camera)));
    ck_assert_uint_eq(camera_count(camera).basic_logins, 0);
    ck_assert_uint_eq(camera_count(camera).subscriptions, 0);
}
END_TEST

START_TEST(changing_to_push_frees_the_slot_first)
{
    scripted_camera *camera = start_camera(.login = CAMERA_WANTS_NOTHING);
    test_peer *consumer = peer_start();
    test_daemon *wsnd = daemon_run(new_collector(camera, consumer, ""));
    await_subscription(camera);

    daemon_write(wsnd, "consumer.cfg", test_text("door.camera = %s\n" PUSH, camera_url(camera)));
    daemon_signal(wsnd, SIGHUP);
    WAIT_UNTIL(camera_count(camera).subscriptions == 2, "the second subscription");
    emit(camera, "1");
    assert_payloads(consumer, "1");
    assert_leaves_nothing(wsnd, camera);
}
END_TEST

static const struct {
    const char *entry, *words;
} mistakes[] = {
    { "a.camera = camera.invalid", "such as http://" },
    { "a.camera = rtsp://camera.invalid/stream", "such as http://" },
    { "a.camera = http://c.invalid, http://c.invalid", "same address twice" },
    { "a.camera = http://c.invalid\na.collect = poll", "pull" },
    { "a.camera = http://c.invalid\na.password = x", "need a `user`" },
    { "a.camera = http://c.invalid\na.producerReference = http://d.invalid", "cannot go with" },
    { "a.camera = http://c.invalid\na.producer = http://c.invalid", "subscribers.cfg" },
    { "a.producerReference = http://c.invalid\na.allTopics = true\na.collect = pull",
      "only for cameras" },
};

START_TEST(a_mistaken_entry_is_explained)
{
    test_daemon *wsnd = daemon_new();
    daemon_write(wsnd, "consumer.cfg", mistakes[_i].entry);
    run_result result = daemon_try(wsnd, "--check");
    ck_assert_int_ne(result.status, 0);
    assert_contains(result.text, mistakes[_i].words);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("camera");
    TCase *tc = test_case(suite, "camera");
    ADD_TABLE_TEST(tc, a_camera_is_collected_from_across_its_reboots, habits);
    tcase_add_test(tc, one_subscription_outlasts_short_leases_and_short_waits);
    if (test_have_shared("real cameras' messages"))
        ADD_TABLE_TEST(tc, what_real_cameras_send_is_collected, samples);
    tcase_add_loop_test(tc, a_subscriber_selects_by_camera, 0, 2);
    ADD_TABLE_TEST(tc, a_bad_message_spares_its_neighbours, bad_messages);
    tcase_add_loop_test(tc, topics_are_asked_for_in_the_camera_s_dialect_or_chosen_here, 0, 2);
    tcase_add_test(tc, a_content_filter_is_sent_as_an_item_filter);
    tcase_add_test(tc, a_crash_loses_nothing_that_was_pulled_before_the_next_pull);
    tcase_add_test(tc, a_stop_waits_for_the_pull_that_the_camera_holds);
    tcase_add_test(tc, nothing_is_pulled_while_the_broker_cannot_take_it);
    ADD_TABLE_TEST(tc, a_refused_login_is_reported_and_shows_no_password, refused_logins);
    tcase_add_test(tc, changing_to_push_frees_the_slot_first);
    ADD_TABLE_TEST(tc, a_mistaken_entry_is_explained, mistakes);
    return suite;
}
