/* What libwsn promises, held against each of its forms. */
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "e2e/library_inbox.h"

static const enum form {
    EMBEDDED,
    FETCHING,
    PUSHED
} forms[] = { EMBEDDED, FETCHING, PUSHED };

#define PLANT "urn:example:plant"

static const char *new_location(enum form form, wsn_options *options)
{
    static const char *const settings[] = { "delivery.retry_min=10ms", "delivery.retry_max=50ms",
                                            "prefix.p=" PLANT, NULL };
    test_daemon *daemon = daemon_new(settings[0], settings[1]);
    g_autofree char *topics = test_source_path("conf/topics/example-topicset.xml");
    daemon_write(daemon, "topics/a-topicset.xml", test_read(topics));

    *options = (wsn_options){
        .data = test_keep(test_folder(), g_free),
        .settings = settings,
        .push_listen = form == PUSHED ? test_text("127.0.0.1:%d", test_port()) : NULL,
    };
    return form == EMBEDDED ? daemon->conf : daemon_run(daemon)->url;
}

static wsn_broker *open_form(enum form form)
{
    wsn_options options;
    const char *location = new_location(form, &options);
    return open_broker(location, &options);
}

START_TEST(a_message_arrives_with_its_topic_and_id)
{
    wsn_broker *broker = open_form(forms[_i]);
    test_inbox *boiler = inbox_new(), *all = inbox_new();
    take(broker, boiler, .topic = "p:boiler/alarm");
    take(broker, all);

    const char *xml = "\xef\xbb\xbf<?xml version='1.0'?>\r\n<n>é</n>\r\n<!-- end -->";
    wsn_message_id id;
    wsn_error err;
    put(broker, NULL, "1");
    put(broker, "news/sport", "2");
    assert_ok(wsn_publish(broker, "{" PLANT "}boiler/alarm", xml, strlen(xml), &id, &err));

    assert_inbox(boiler, "é");
    assert_inbox(all, "1 2 é");
    ck_assert_str_eq(inbox_topics(all), "- news/sport {" PLANT "}boiler/alarm");
    ck_assert_uint_eq(strlen(id.text), 36);
    ck_assert_str_eq(boiler->last_id, id.text);
    wsn_close(broker);
}
END_TEST

START_TEST(a_message_near_the_depth_limit_arrives)
{
    wsn_options options;
    const char *location = new_location(forms[_i], &options);
    wsn_broker *broker = open_broker(location, &options);
    test_inbox *inbox = inbox_new();
    take(broker, inbox);

    /* Sent bare, it gains an envelope only on its way out. */
    const char *xml = test_text("%s1%s", test_repeat("<n>", 255), test_repeat("</n>", 255));
    wsn_error err;
    if (forms[_i] == EMBEDDED)
        assert_ok(wsn_publish(broker, "a", xml, strlen(xml), NULL, &err));
    else
        assert_status(request(test_text("%s/wsn/topics/a", location), xml), 202);
    WAIT_UNTIL(inbox->calls == 1, "the message");
    wsn_close(broker);
}
END_TEST

START_TEST(a_web_page_is_no_acknowledgement)
{
    test_peer *site = peer_start();
    peer_always(site, .status = 200, .headers = "Content-Type: text/html\r\n",
                .body = "<p>Please log in");
    wsn_broker *broker = open_broker(peer_url(site), &(wsn_options){ 0 });
    wsn_error err;
    ck_assert_int_eq(wsn_publish(broker, "a", "<n/>", strlen("<n/>"), NULL, &err), WSN_UNAVAILABLE);
    assert_contains(err.text, "web page");
    wsn_close(broker);
}
END_TEST

static bool is_not_two(void *context G_GNUC_UNUSED, const wsn_delivery *delivery)
{
    return !strstr(delivery->xml, ">2<");
}

START_TEST(subtopics_xpath_and_predicates_select)
{
    wsn_broker *broker = open_form(forms[_i]);
    test_inbox *exact = inbox_new(), *tree = inbox_new(), *high = inbox_new(), *odd = inbox_new();
    take(broker, exact, .topic = "a");
    take(broker, tree, .topic = "a", .subtopics = true);
    take(broker, high, .xpath = ". > 2 and not(p:x)");
    take(broker, odd, .topic = "a | b", .subtopics = true, .predicate = is_not_two);

    put(broker, "a", "1");
    put(broker, "a/b/c", "2");
    put(broker, "b", "3");
    put(broker, "a", "4");
    assert_inbox(exact, "1 4");
    assert_inbox(tree, "1 2 4");
    assert_inbox(high, "3 4");
    assert_inbox(odd, "1 3 4");
    wsn_close(broker);
}
END_TEST

START_TEST(a_failing_callback_is_retried_in_order_without_repeats)
{
    wsn_broker *broker = open_form(forms[_i]);
    test_inbox *inbox = inbox_new();
    inbox->refuses = "2";
    wsn_subscription *subscription = take(broker, inbox, .topic = "a");
    wsn_pause(subscription);
    for (const char *const *text = ARGS("1", "2", "3"); *text; text++)
        put(broker, "a", *text);
    ck_assert_int_eq(inbox->calls, 0);

    wsn_resume(subscription);
    WAIT_UNTIL(inbox->calls > 3, "retries");
    ck_assert_str_eq(inbox_texts(inbox), "1");
    inbox->refuses = NULL;
    assert_inbox(inbox, "1 2 3");
    wsn_close(broker);
}
END_TEST

static bool pass_on(void *broker, const wsn_delivery *delivery)
{
    return wsn_publish(broker, "b", delivery->xml, delivery->xml_bytes, NULL, NULL) == WSN_OK;
}

START_TEST(callbacks_that_block_or_publish_harm_nobody)
{
    wsn_broker *broker = open_form(forms[_i]);
    test_inbox *stuck = inbox_new(), *inbox = inbox_new();
    stuck->blocks = true;
    for (int i = 0; i < 12; i++)
        take(broker, stuck, .topic = "a");
    take_with(broker,
              &(wsn_subscribe_options){ .topic = "a", .callback = pass_on, .context = broker });
    take(broker, inbox, .topic = "b");

    put(broker, "a", "1");
    WAIT_UNTIL(stuck->calls == 12, "every callback to block");
    put(broker, "a", "2");
    assert_inbox(inbox, "1 2");
    stuck->blocks = false;
    wsn_close(broker);
}
END_TEST

static void *unblock_soon(void *inbox)
{
    test_sleep_ms(100);
    ((test_inbox *)inbox)->blocks = false;
    return NULL;
}

START_TEST(a_named_subscription_resumes_where_close_left_it)
{
    wsn_options options;
    const char *location = new_location(forms[_i], &options);
    wsn_broker *broker = open_broker(location, &options);
    test_inbox *inbox = inbox_new();
    wsn_subscription *subscription = take(broker, inbox, .topic = "a", .name = "my audit/1");
    wsn_pause(subscription);
    put(broker, "a", "1");
    put(broker, "a", "2");

    inbox->blocks = true;
    wsn_resume(subscription);
    WAIT_UNTIL(inbox->calls == 1, "the callback");
    wsn_pause(subscription);
    pthread_t helper = wsn_thread_start("unblock", unblock_soon, inbox);
    wsn_close(broker);
    ck_assert_str_eq(inbox_texts(inbox), "1");
    pthread_join(helper, NULL);

    broker = open_broker(location, &options);
    put(broker, "a", "3");
    subscription = take(broker, inbox, .topic = "a", .name = "my audit/1");
    assert_inbox(inbox, "1 2 3");

    wsn_error err;
    assert_ok(wsn_unsubscribe(subscription, &err));
    put(broker, "a", "4");
    take(broker, inbox, .topic = "a", .name = "my audit/1");
    put(broker, "a", "5");
    assert_inbox(inbox, "1 2 3 5");
    wsn_close(broker);
}
END_TEST

typedef struct {
    wsn_subscription *subscription;
    atomic_int ended;
} once;

static bool unsubscribe_self(void *context, const wsn_delivery *delivery G_GNUC_UNUSED)
{
    once *self = context;
    self->ended += wsn_unsubscribe(self->subscription, NULL) == WSN_OK ? 1 : 100;
    return true;
}

START_TEST(a_callback_may_unsubscribe_itself)
{
    wsn_broker *broker = open_form(forms[_i]);
    once self = { 0 };
    wsn_subscribe_options options = { .callback = unsubscribe_self, .context = &self };
    wsn_error err;
    assert_ok(wsn_subscribe(broker, &options, &self.subscription, &err));
    put(broker, "a", "1");
    put(broker, "a", "2");
    WAIT_UNTIL(self.ended > 0, "the callback");
    wsn_close(broker);
    ck_assert_int_eq(self.ended, 1);
}
END_TEST

static void note_outcome(void *outcomes, const wsn_error *err, const char *id)
{
    g_string_append(outcomes, err ? "x" : strlen(id) == 36 ? "." : "?");
}

START_TEST(asynchronous_publishes_keep_their_order_and_fail_singly)
{
    wsn_broker *broker = open_form(forms[_i]);
    test_inbox *inbox = inbox_new();
    take(broker, inbox, .topic = "a");
    g_autoptr(GString) outcomes = g_string_new(NULL);
    for (int n = 1; n <= 150; n++) {
        const char *xml = test_text("<n>%d</n>", n);
        wsn_publish_async(broker, "a", xml, strlen(xml), note_outcome, outcomes);
        if (n % 50 == 0) {
            wsn_publish_async(broker, "p:boilr", xml, strlen(xml), note_outcome, outcomes);
            wsn_publish_async(broker, "a", "<n>", 3, note_outcome, outcomes);
        }
    }
    assert_inbox(inbox, numbers(1, 150));
    wsn_close(broker);
    ck_assert_str_eq(outcomes->str, test_repeat(test_text("%sxx", test_repeat(".", 50)), 3));
}
END_TEST

START_TEST(current_message_and_topics)
{
    wsn_broker *broker = open_form(forms[_i]);
    char *xml = NULL;
    wsn_error err;
    ck_assert_int_eq(wsn_current_message(broker, "p:gate", &xml, &err), WSN_INVALID);
    ck_assert_int_eq(err.reason, WSN_NO_CURRENT_MESSAGE);

    put(broker, "news/sport", "1");
    put(broker, "news/sport", "2");
    assert_ok(wsn_current_message(broker, "news/sport", &xml, &err));
    assert_contains(xml, ">2</n>");
    free(xml);

    g_autoptr(GString) topics = g_string_new(NULL);
    assert_ok(wsn_list_topics(broker, collect_line, topics, &err));
    ck_assert_str_eq(topics->str, "news/sport\n{" PLANT "}boiler\n{" PLANT "}boiler/alarm\n{" PLANT
                                  "}boiler/temperature\n{" PLANT "}gate\n");
    wsn_close(broker);
}
END_TEST

static const struct {
    const char *topic, *xml;
    wsn_reason reason;
} bad_publishes[] = {
    { "a", "", WSN_BAD_REQUEST },
    { "a", "<a><b></a>", WSN_BAD_REQUEST },
    { "a", "<a/><a/>", WSN_BAD_REQUEST },
    { "a", "<u:a/>", WSN_BAD_REQUEST },
    { "a", "<a>\xff</a>", WSN_BAD_REQUEST },
    { "a", "<!DOCTYPE a><a/>", WSN_BAD_REQUEST },
    { "\xff", "<a/>", WSN_BAD_REQUEST },
    { "p:boilr", "<a/>", WSN_TOPIC_NOT_SUPPORTED },
    { "a/*", "<a/>", WSN_MULTIPLE_TOPICS },
};

static const struct {
    wsn_subscribe_options options;
    wsn_reason reason;
} bad_subscribes[] = {
    { { .topic = "a" }, WSN_BAD_REQUEST },
    { { .callback = inbox_take, .name = "taken" }, WSN_BAD_REQUEST },
    { { .callback = inbox_take, .topic = "p:boilr" }, WSN_TOPIC_NOT_SUPPORTED },
    { { .callback = inbox_take, .topic = "a///" }, WSN_INVALID_TOPIC_EXPRESSION },
    { { .callback = inbox_take, .xpath = "a[" }, WSN_INVALID_CONTENT_EXPRESSION },
};

START_TEST(bad_input_gets_its_reason)
{
    wsn_broker *broker = open_form(forms[_i]);
    take(broker, inbox_new(), .name = "taken");

    for (size_t i = 0; i < G_N_ELEMENTS(bad_publishes); i++) {
        const char *xml = bad_publishes[i].xml;
        wsn_error err = { 0 };
        wsn_publish(broker, bad_publishes[i].topic, xml, strlen(xml), NULL, &err);
        ck_assert_msg(err.reason == bad_publishes[i].reason, "publish %zu: %s", i, err.text);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad_subscribes); i++) {
        wsn_error err = { 0 };
        wsn_subscribe(broker, &bad_subscribes[i].options, NULL, &err);
        ck_assert_msg(err.reason == bad_subscribes[i].reason, "subscribe %zu: %s", i, err.text);
    }
    wsn_close(broker);
}
END_TEST

static void note_publisher(void *inbox, const wsn_publisher *publisher)
{
    const char *sign = publisher->has_lapsed ? "-" : "";
    const char *xml = test_text("<n>%s%s</n>", sign, publisher->attributes[1]);
    inbox_take(inbox, &(wsn_delivery){ .xml = xml, .xml_bytes = strlen(xml) });
}

static const char *look_up(wsn_broker *broker, wsn_query query)
{
    test_inbox *found = inbox_new();
    wsn_error err;
    assert_ok(wsn_look_up(broker, &query, note_publisher, found, &err));
    return inbox_texts(found);
}

static wsn_registration enrol(wsn_broker *broker, const char *name, const char *room,
                              const char *topic, int64_t lease_ms)
{
    wsn_register_options options = { .topics = ARGS(topic),
                                     .attributes = ARGS("name", name, "room", room),
                                     .address = "http://sensor.example/",
                                     .lease_ms = lease_ms };
    wsn_registration made;
    wsn_error err;
    assert_ok(wsn_register(broker, &options, &made, &err));
    return made;
}

START_TEST(publishers_are_found_by_id_topic_and_attribute)
{
    wsn_broker *broker = open_form(forms[_i]);
    wsn_registration a = enrol(broker, "a", "302", "p:boiler//.", 0);
    enrol(broker, "b", " <é&'\"> ", "news", 0);
    enrol(broker, "c", "302", NULL, 0);

    ck_assert_str_eq(look_up(broker, (wsn_query){ .id = a.id }), "a");
    ck_assert_str_eq(look_up(broker, (wsn_query){ .topic = "p:boiler/alarm" }), "a c");
    ck_assert_str_eq(look_up(broker, (wsn_query){ .attributes = ARGS("room", "<é&'\">") }), "b");
    ck_assert_str_eq(
        look_up(broker, (wsn_query){ .topic = "news", .attributes = ARGS("room", "302") }), "c");

    for (int i = 1; i <= 101; i++)
        enrol(broker, test_text("%d", i), "hall", "news", 0);
    ck_assert_str_eq(look_up(broker, (wsn_query){ .attributes = ARGS("room", "hall") }),
                     numbers(1, 101));
    wsn_close(broker);
}
END_TEST

static void copy_publisher(void *copy, const wsn_publisher *publisher)
{
    ck_assert_str_eq(publisher->address, "http://sensor.example/");
    ck_assert_str_eq(publisher->topics[0], "{" PLANT "}boiler//.");
    *(wsn_publisher *)copy =
        (wsn_publisher){ .id = test_text("%s", publisher->id), .ends_ms = publisher->ends_ms };
}

START_TEST(a_searcher_may_renew_but_not_end)
{
    wsn_broker *broker = open_form(forms[_i]);
    wsn_registration own = enrol(broker, "a", "302", "p:boiler//.", 600000);
    wsn_publisher before, after;
    wsn_error err;
    assert_ok(wsn_look_up(broker, NULL, copy_publisher, &before, &err));
    assert_ok(wsn_renew(broker, before.id, 7200000, &err));
    assert_ok(wsn_look_up(broker, NULL, copy_publisher, &after, &err));
    ck_assert_int_gt(after.ends_ms - before.ends_ms, 3600000);
    assert_ok(wsn_renew(broker, own.id, 0, &err));
    assert_ok(wsn_look_up(broker, NULL, copy_publisher, &after, &err));
    ck_assert_int_eq(after.ends_ms, 0);

    ck_assert_int_eq(wsn_unregister(broker, before.id, &err), WSN_INVALID);
    ck_assert_int_eq(err.reason, WSN_RESOURCE_UNKNOWN);
    assert_ok(wsn_unregister(broker, own.id, &err));
    ck_assert_int_eq(wsn_renew(broker, before.id, 1000, &err), WSN_INVALID);
    ck_assert_int_eq(err.reason, WSN_RESOURCE_UNKNOWN);
    wsn_close(broker);
}
END_TEST

static test_inbox *watch(wsn_broker *broker, wsn_query query)
{
    test_inbox *told = inbox_new();
    wsn_error err;
    assert_ok(wsn_watch(broker, &query, note_publisher, told, NULL, &err));
    return told;
}

START_TEST(a_watch_tells_of_matches_that_appear_and_lapse)
{
    wsn_broker *broker = open_form(forms[_i]);
    test_inbox *by_room = watch(broker, (wsn_query){ .attributes = ARGS("room", "302") });
    test_inbox *by_topic = watch(broker, (wsn_query){ .topic = "p:boiler/*" });
    wsn_registration a = enrol(broker, "a", "302", "news", 0);
    test_inbox *by_id = watch(broker, (wsn_query){ .id = a.id });
    enrol(broker, "b", "101", "p:boiler/alarm", 1000);
    assert_inbox(by_topic, "b -b");

    wsn_error err;
    assert_ok(wsn_unregister(broker, a.id, &err));
    assert_inbox(by_room, "a -a");
    assert_inbox(by_id, "-a");
    wsn_close(broker);
}
END_TEST

START_TEST(a_bad_registration_gets_its_reason)
{
    const struct {
        wsn_register_options options;
        wsn_reason reason;
    } cases[] = {
        { { .attributes = ARGS("room") }, WSN_BAD_REQUEST },
        { { .attributes = ARGS(" ", "302") }, WSN_BAD_REQUEST },
        { { .attributes = ARGS("room", "3\00102") }, WSN_BAD_REQUEST },
        { { .attributes = ARGS("room", "\xff") }, WSN_BAD_REQUEST },
        { { .topics = ARGS("a b") }, WSN_INVALID_TOPIC_EXPRESSION },
        { { .lease_ms = -1 }, WSN_UNACCEPTABLE_LEASE },
        { { .lease_ms = INT64_MAX }, WSN_UNACCEPTABLE_LEASE },
    };
    wsn_broker *broker = open_form(forms[_i]);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        wsn_registration made;
        wsn_error err = { 0 };
        wsn_register(broker, &cases[i].options, &made, &err);
        ck_assert_msg(err.reason == cases[i].reason, "registration %zu: %s", i, err.text);
    }
    wsn_close(broker);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("library contract");
    TCase *tc = test_case(suite, "each form");
    ADD_TABLE_TEST(tc, a_message_arrives_with_its_topic_and_id, forms);
    ADD_TABLE_TEST(tc, a_message_near_the_depth_limit_arrives, forms);
    tcase_add_test(tc, a_web_page_is_no_acknowledgement);
    ADD_TABLE_TEST(tc, subtopics_xpath_and_predicates_select, forms);
    ADD_TABLE_TEST(tc, a_failing_callback_is_retried_in_order_without_repeats, forms);
    ADD_TABLE_TEST(tc, callbacks_that_block_or_publish_harm_nobody, forms);
    ADD_TABLE_TEST(tc, a_named_subscription_resumes_where_close_left_it, forms);
    ADD_TABLE_TEST(tc, a_callback_may_unsubscribe_itself, forms);
    ADD_TABLE_TEST(tc, asynchronous_publishes_keep_their_order_and_fail_singly, forms);
    ADD_TABLE_TEST(tc, current_message_and_topics, forms);
    ADD_TABLE_TEST(tc, bad_input_gets_its_reason, forms);
    ADD_TABLE_TEST(tc, publishers_are_found_by_id_topic_and_attribute, forms);
    ADD_TABLE_TEST(tc, a_searcher_may_renew_but_not_end, forms);
    ADD_TABLE_TEST(tc, a_watch_tells_of_matches_that_appear_and_lapse, forms);
    ADD_TABLE_TEST(tc, a_bad_registration_gets_its_reason, forms);
    return suite;
}
