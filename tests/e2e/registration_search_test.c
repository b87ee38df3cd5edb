/* Looking up publishers over SOAP. */
#include <string.h>

#include "e2e/access_setup.h"
#include "e2e/requests.h"

#define ATTRIBUTE(name, value) "<wsnd:Attribute name='" name "'>" value "</wsnd:Attribute>"
#define CALLED(name) ATTRIBUTE("called", name)
#define FIND(children) "<wsnd:FindRegistrations>" children "</wsnd:FindRegistrations>"
#define ON(topic) "<wsnd:Topic Dialect='" DIALECT("Full") "'>" topic "</wsnd:Topic>"
#define PROLONG(id, time)                                                                          \
    "<wsnd:RenewRegistration><wsnd:Id>" id "</wsnd:Id><wsnd:TerminationTime>" time                 \
    "</wsnd:TerminationTime></wsnd:RenewRegistration>"
#define UNTIL(time) "<br:InitialTerminationTime>" time "</br:InitialTerminationTime>"
#define NAMES "//wsnd:Attribute[@name = 'called']"
#define NOTICES TOPIC_IN(DIALECT("Full"), "wsnd:registration/*")

static const char *id_in(const char *address)
{
    return strrchr(address, '/') + 1;
}

static const struct {
    const char *query, *names;
} searches[] = {
    { FIND(""), "a b c" },
    { FIND(ATTRIBUTE("room", "302")), "a b" },
    { FIND(ATTRIBUTE("room", "302") CALLED("b")), "b" },
    { FIND(ATTRIBUTE("room", "30")), "" },
    { FIND(ATTRIBUTE("&lt;odd&quot;", "&amp;")), "c" },
    { FIND(ATTRIBUTE("place", "Ku&#x308;che")), "c" },
    { FIND(ON("t:heat/boiler")), "a c" },
    { FIND(ON("door") ATTRIBUTE("room", "302")), "b" },
    { FIND("<wsnd:Id>" NO_SUCH_ID "</wsnd:Id>"), "" },
};

START_TEST(registrations_are_found_by_topic_and_attribute)
{
    test_daemon *wsnd = daemon_start();
    register_publisher(wsnd,
                       REGISTER(REGISTERED("t:heat//.") CALLED("a") ATTRIBUTE("room", "302")));
    register_publisher(wsnd, REGISTER(REGISTERED("door") CALLED("b") ATTRIBUTE("room", "302")));
    register_publisher(wsnd, REGISTER(CALLED("c") ATTRIBUTE("place", "K&#xFC;che")
                                          ATTRIBUTE("&lt;odd&quot;", "&amp;")));
    for (size_t i = 0; i < G_N_ELEMENTS(searches); i++)
        ck_assert_str_eq(xpath_all(call(wsnd->broker, searches[i].query), NAMES),
                         searches[i].names);

    const wire *page = call(wsnd->broker, FIND("<wsnd:Limit>2</wsnd:Limit>"));
    ck_assert_str_eq(xpath_all(page, NAMES), "a b");
    page = call(wsnd->broker,
                test_text(FIND("<wsnd:After>%s</wsnd:After>"), xpath(page, "//wsnd:Next")));
    ck_assert_str_eq(xpath_all(page, NAMES " | //wsnd:Next"), "c");

    assert_fault(call(wsnd->broker, FIND("<wsnd:Id>7</wsnd:Id>")), NULL, "UUID");
    assert_fault(call(wsnd->broker, FIND("<wsnd:Atribute/>")), NULL, "Atribute");
    assert_fault(call(wsnd->broker, FIND("<wsnd:Attribute/>")), NULL, "no name");
    assert_fault(call(wsnd->broker, FIND("<wsnd:Limit>0</wsnd:Limit>")), NULL, "Limit");
}
END_TEST

START_TEST(a_searcher_can_prolong_and_nothing_else)
{
    test_daemon *wsnd = daemon_start();
    const wire *made =
        call_ok(wsnd->broker,
                REGISTER("<br:PublisherReference><wsa:Address>http://u:hush@gate.invalid/"
                         "</wsa:Address></br:PublisherReference>" UNTIL("2900-01-01T00:00:00Z")));
    const char *own = xpath(made, "//br:PublisherRegistrationReference/wsa:Address");
    const wire *found = call(wsnd->broker, test_text(FIND("<wsnd:Id>%s</wsnd:Id>"), id_in(own)));
    const char *id = xpath(found, "//wsnd:Id");
    assert_contains(xpath(found, "//wsnd:Publisher"), "gate.invalid");
    assert_lacks(found->body, "hush");
    assert_lacks(found->body, id_in(own));
    assert_lacks(found->body, id_in(xpath(made, "//br:ConsumerReference/wsa:Address")));
    assert_xpath(call(wsnd->broker, test_text(FIND("<wsnd:Id>%s</wsnd:Id>"), id)), "//wsnd:Id", id);
    assert_fault(call(test_replace(own, id_in(own), id), "<br:DestroyRegistration/>"),
                 "r:ResourceUnknownFault", NULL);

    assert_xpath(call(wsnd->broker, test_text(PROLONG("%s", "PT1S"), id)), "//wsnd:TerminationTime",
                 "2900-01-01T00:00:00Z");
    assert_status(call(wsnd->broker, test_text(PROLONG("%s", "2950-01-01T00:00:00Z"), id)), 200);
    assert_xpath(call_ok(own, GET_PROPERTY("rl:TerminationTime")), "//rl:TerminationTime",
                 "2950-01-01T00:00:00Z");
    assert_fault(call(wsnd->broker, test_text(PROLONG("%s", "-PT1S"), id)),
                 "wsnt:UnacceptableTerminationTimeFault", NULL);
    assert_fault(call(wsnd->broker, PROLONG(NO_SUCH_ID, "PT1S")), "r:ResourceUnknownFault", NULL);
}
END_TEST

START_TEST(rules_limit_what_is_found_renewed_and_told)
{
    test_daemon *wsnd =
        daemon_run(with_users(daemon_new(), "alice publish *\n"
                                            "bob subscribe open\n"
                                            "bob subscribe {urn:wsnd:1}registration//.\n"
                                            "cam publish open | shut\n"));
    test_peer *watcher = peer_start();
    subscribe_as(wsnd->broker, peer_url(watcher), FILTER(NOTICES), AS("bob"));
    call_ok(wsnd->broker, REGISTER(CALLED("any")), AS("alice"));
    call_ok(wsnd->broker, REGISTER(REGISTERED("shut") CALLED("shut")), AS("alice"));
    const wire *made = call_ok(
        wsnd->broker, REGISTER(REGISTERED("open") REGISTERED("shut") CALLED("both")), AS("alice"));

    const wire *found = call(wsnd->broker, FIND(""), AS("bob"));
    ck_assert_str_eq(xpath_all(found, "//wsnd:Topic | " NAMES), "open both");
    ck_assert_str_eq(xpath_all(peer_request(watcher, 0), "//wsnd:Topic | " NAMES), "open both");
    ck_assert_str_eq(xpath_all(call(wsnd->broker, FIND(ON("shut")), AS("bob")), NAMES), "");
    ck_assert_str_eq(xpath_all(call(wsnd->broker, FIND(""), AS("alice")), NAMES), "any shut both");

    const char *renewal = test_text(PROLONG("%s", "PT1H"), xpath(found, "//wsnd:Id"));
    assert_status(call(wsnd->broker, renewal, AS("bob")), 403);
    assert_status(call(wsnd->broker, renewal, AS("cam")), 200);
    const char *own = xpath(made, "//br:PublisherRegistrationReference/wsa:Address");
    assert_status(call(wsnd->broker, test_text(PROLONG("%s", "PT1H"), id_in(own)), AS("bob")), 200);
}
END_TEST

START_TEST(only_those_who_ask_hear_of_matches_that_appear_and_lapse)
{
    test_daemon *wsnd = daemon_start();
    test_peer *watcher = peer_start(), *bystander = peer_start();
    subscribe(wsnd, peer_url(bystander), NULL);
    subscribe(wsnd, peer_url(watcher),
              FILTER(NOTICES CONTENT("//wsnd:Attribute[@name = 'room'] = '302'")));
    daemon_restart(wsnd);
    register_publisher(wsnd, REGISTER(CALLED("a") ATTRIBUTE("room", "301")));
    register_publisher(wsnd, test_text(REGISTER(UNTIL("%sZ") CALLED("b") ATTRIBUTE("room", "302")),
                                       zoneless_time(wall_ms() + 2000)));
    static const char *const topics[] = { "{urn:wsnd:1}registration/appeared",
                                          "{urn:wsnd:1}registration/lapsed" };
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        ck_assert_str_eq(xpath_expanded(peer_request(watcher, i), "//wsnt:Topic"), topics[i]);
        assert_xpath(peer_request(watcher, i), NAMES, "b");
    }
    publish_numbers(wsnd, "a", 1, 1);
    assert_payloads(bystander, "1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("registration_search");
    TCase *tc = test_case(suite, "lookup");
    tcase_add_test(tc, registrations_are_found_by_topic_and_attribute);
    tcase_add_test(tc, a_searcher_can_prolong_and_nothing_else);
    tcase_add_test(tc, rules_limit_what_is_found_renewed_and_told);
    tcase_add_test(tc, only_those_who_ask_hear_of_matches_that_appear_and_lapse);
    return suite;
}
