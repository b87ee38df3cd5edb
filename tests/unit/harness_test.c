#include "support/harness.h"

static const char *const valid[] = { "valid-subscribe-soap11", "valid-notify-soap12",
                                     "valid-fault-soap11", "valid-fault-soap12" };
static const char *const invalid[] = { "invalid-misspelt-body-soap12", "invalid-lease-soap11",
                                       "invalid-fault-no-timestamp-soap11",
                                       "invalid-no-consumer-soap12" };

static void send_example(const char *name)
{
    g_autofree char *path = test_shared_path(test_text("standards/examples/%s.xml", name));
    assert_status(request(peer_url(peer_start()), test_read(path)), 202);
}

START_TEST(a_peer_passes_valid_messages)
{
    send_example(valid[_i]);
}
END_TEST

/* The failures that the tests below expect would fill the output. */
static void silence(void)
{
    ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
}

START_TEST(an_invalid_message_fails_the_test)
{
    silence();
    send_example(invalid[_i]);
}
END_TEST

static const char *const changed_payloads[] = {
    "<e xmlns:q='urn:q'><p a='q:x'>1</p></e>",
    "<e><p a='q:x'><!--c-->1</p></e>",
    "<e xmlns:q='urn:other'><p a='q:x'><!--c-->1</p></e>",
};

START_TEST(a_changed_payload_fails_the_test)
{
    silence();
    assert_same_payload(
        xpath_node(wire_of("<e xmlns:q='urn:q'><p a='q:x'><!--c-->1</p></e>"), "//p"),
        xpath_node(wire_of(changed_payloads[_i]), "//p"));
}
END_TEST

START_TEST(a_sanitizer_report_fails_the_test)
{
    silence();
    run_command(ARGS("echo", "ERROR: AddressSanitizer"));
}
END_TEST

START_TEST(a_peer_follows_its_script)
{
    test_peer *peer = peer_start(.down = true);
    const char *url = peer_url(peer);
    assert_status(call(url, notify_body("a", "<t:n>1</t:n>"), .may_fail = true), 0);
    peer_up(peer);
    peer_next(peer, .act = PEER_CLOSE);
    peer_next(peer, .status = 500, .body = fault_envelope(true, "wsse:FailedCheck", "no", NULL));
    assert_status(call(url, notify_body("a", "<t:n>2</t:n>"), .may_fail = true), 0);
    assert_fault(call(url, notify_body("a", "<t:n>3</t:n>")), NULL, "no");
    publish_at(url, "a", "<t:n>4</t:n>");
    peer_down(peer);
    peer_up(peer);
    call(url, "<t:raw>5</t:raw>");
    assert_payloads(peer, "4 5");
    ck_assert_uint_eq(peer_count(peer), 4);
    assert_status(raw_exchange(peer_port(peer), "GET / HTTP/1.1\r\n\r\n", -1), 202);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("harness");
    TCase *tc = test_case(suite, "harness");
    tcase_add_test(tc, a_peer_follows_its_script);
    tcase_add_exit_test(tc, a_sanitizer_report_fails_the_test, 1);
    tcase_add_loop_exit_test(tc, a_changed_payload_fails_the_test, 1, 0,
                             G_N_ELEMENTS(changed_payloads));
    if (test_have_shared("validation of every reply, fault and delivery")) {
        ADD_TABLE_TEST(tc, a_peer_passes_valid_messages, valid);
        tcase_add_loop_exit_test(tc, an_invalid_message_fails_the_test, 1, 0,
                                 G_N_ELEMENTS(invalid));
    }
    return suite;
}
