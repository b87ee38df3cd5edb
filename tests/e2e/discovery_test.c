/* What a broker says by WS-Discovery, and what wsnctl makes of the answers of others. */
#include <sys/socket.h>

#include "e2e/discovery_link.h"

#define D11 "http://docs.oasis-open.org/ws-dd/ns/discovery/2009/01"
#define ANY(name) "//*[local-name()='" name "']"
#define ENDPOINT(host) "http://" host "/wsn/NotificationBroker"

static const char *datagram(const char *id, const char *headers, const char *name, const char *body)
{
    return test_text("<s:Envelope xmlns:s='http://www.w3.org/2003/05/soap-envelope' xmlns:d='" D11
                     "' xmlns:a='http://www.w3.org/2005/08/addressing' "
                     "xmlns:b='http://docs.oasis-open.org/wsn/brw-2'><s:Header><a:Action>" D11
                     "/%s</a:Action><a:MessageID>%s</a:MessageID>%s</s:Header>"
                     "<s:Body><d:%s>%s</d:%s></s:Body></s:Envelope>",
                     name, id, headers, name, body, name);
}

static const char *probe(const char *id)
{
    return datagram(id, "", "Probe", "");
}

static const char *resolve(const char *id, const char *endpoint)
{
    return datagram(
        id, "", "Resolve",
        test_text("<a:EndpointReference><a:Address>%s</a:Address></a:EndpointReference>",
                  endpoint));
}

static const wire *receive_valid(int socket, const char *name)
{
    const wire *message = udp_receive(socket);
    assert_xpath(message, "local-name(//s12:Body/*)", name);
    assert_xpath(message, "//wsa:Action", test_text(D11 "/%s", name));

    g_autofree char *schema = test_shared_path("standards/discovery.xsd");
    g_autofree char *catalog = test_shared_path("standards/catalog.xml");
    if (g_file_test(schema, G_FILE_TEST_EXISTS)) {
        run_result judged = run_command(
            ARGS("xmllint", "--nonet", "--noout", "--schema", schema, "-"), .input = message->body,
            .environment = ARGS(test_text("XML_CATALOG_FILES=%s", catalog)));
        ck_assert_msg(judged.status == 0, "%s", judged.text);
    }
    return message;
}

START_TEST(hello_and_bye_keep_one_id_across_restarts)
{
    test_link link = link_new();
    int group = udp_in_group(NEAR_IP);
    test_daemon *wsnd = far_run(link, far_broker(9001, "plant, lab"));
    const wire *hello = receive_valid(group, "Hello");
    const char *id = xpath(hello, "//wsa:Address");
    assert_xpath(hello, ANY("XAddrs"), ENDPOINT(FAR_IP ":9001"));
    assert_xpath(hello, ANY("Scopes"), "urn:wsnd:group:plant urn:wsnd:group:lab");

    daemon_stop(wsnd);
    const wire *last = udp_receive(group);
    while (xpath_count(last, ANY("Hello")) > 0) /* IPv6 has come up meanwhile */
        last = udp_receive(group);
    assert_xpath(last, ANY("Bye") "//wsa:Address", id);

    far_run(link, wsnd);
    assert_xpath(receive_valid(group, "Hello"), "//wsa:Address", id);
    daemon_stop(wsnd);
    receive_valid(group, "Bye");
}
END_TEST

START_TEST(probe_and_resolve_are_answered_by_multicast_and_unicast)
{
    test_link link = link_new();
    far_run(link, far_broker(9001, ""));
    int own = udp_at(NEAR_IP);
    const char *to = _i ? FAR_IP : GROUP_IP;
    udp_send(own, to, probe("urn:a&amp;b"));
    udp_send(own, to, probe("urn:a&amp;b"));
    const wire *match = receive_valid(own, "ProbeMatches");
    assert_xpath(match, "//wsa:RelatesTo", "urn:a&b");

    udp_send(own, to, resolve("urn:other", "urn:uuid:someone-else"));
    udp_send(own, to, resolve("urn:2", xpath(match, "//wsa:Address")));
    match = receive_valid(own, "ResolveMatches");
    assert_xpath(match, "//wsa:RelatesTo", "urn:2");
    assert_xpath(match, ANY("XAddrs"), ENDPOINT(FAR_IP ":9001"));
}
END_TEST

#define SCOPES(text) "<d:Scopes>" text "</d:Scopes>"
#define SCOPES_BY(rule, text) "<d:Scopes MatchBy='" D11 "/" rule "'>" text "</d:Scopes>"
#define REPLY_TO(address) "<a:ReplyTo><a:Address>" address "</a:Address></a:ReplyTo>"

static const struct {
    const char *headers, *body;
    bool is_answered;
} probes[] = {
    { "", "<d:Types>\r\n b:NotificationBroker </d:Types>", true },
    { "", "<d:Types>a:NotificationBroker</d:Types>", false },
    { "", "<d:Types>b:NotificationBroker b:Printer</d:Types>", false },
    { "", "<d:Types/><d:Scopes/>", true },
    { "", SCOPES("urn:wsnd:group:lab urn:wsnd:group:plant"), true },
    { "", SCOPES("URN:wsnd:group:%6cab/"), true },
    { "", SCOPES("urn:wsnd:group:la"), false },
    { "", SCOPES("urn:wsnd:group:lab urn:wsnd:group:shop"), false },
    { "", SCOPES_BY("strcmp0", "urn:wsnd:group:lab"), true },
    { "", SCOPES_BY("strcmp0", "URN:wsnd:group:lab"), false },
    { "", SCOPES_BY("ldap", "urn:wsnd:group:lab"), false },
    { "", SCOPES_BY("none", ""), false },
    { "", "<unclosed>", false },
    { REPLY_TO("http://www.w3.org/2005/08/addressing/anonymous"), "", true },
    { REPLY_TO("soap.udp://" NEAR_IP ":9"), "", false },
};

START_TEST(only_matching_probes_are_answered)
{
    test_link link = link_new();
    far_run(link, far_broker(9001, "plant, lab"));
    int own = udp_at(NEAR_IP);
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        const char *id = test_text("urn:row-%zu", i);
        udp_send(own, FAR_IP, datagram(id, probes[i].headers, "Probe", probes[i].body));
        if (probes[i].is_answered)
            assert_xpath(udp_receive(own), "//wsa:RelatesTo", id);
    }
    udp_send(own, FAR_IP, probe("urn:last"));
    assert_xpath(udp_receive(own), "//wsa:RelatesTo", "urn:last");
}
END_TEST

static size_t count_waiting(int socket)
{
    size_t count = 0;
    for (char byte; recv(socket, &byte, 1, MSG_DONTWAIT) > 0;)
        count++;
    return count;
}

START_TEST(strangers_get_nothing_and_a_flood_gets_little)
{
    test_link link = link_new();
    test_daemon *wsnd = far_run(link, far_broker(9001, ""));
    link_configure("address add 192.0.2.3/24 dev near");
    int stranger = udp_at(STRANGER_IP), flooder = udp_at(NEAR_IP), other = udp_at("192.0.2.3");
    int64_t start_ms = test_now_ms();
    udp_send(stranger, FAR_IP, probe("urn:stranger"));
    for (int i = 0; i < 90; i++)
        udp_send(flooder, FAR_IP, probe(test_text("urn:%d", i)));
    udp_send(other, FAR_IP, probe("urn:other"));

    assert_xpath(udp_receive(other), "//wsa:RelatesTo", "urn:other");
    ck_assert_uint_eq(count_waiting(stranger), 0);
    ck_assert_uint_le(count_waiting(flooder), 20 * (size_t)((test_now_ms() - start_ms) / 1000 + 2));
    assert_contains(daemon_log(wsnd), "asked too often");
}
END_TEST

START_TEST(wsnctl_lists_only_addresses_that_can_be_used)
{
    static const char *const settings[] = { "listen=0.0.0.0:9000", "listen=" FAR_IP ":9001",
                                            "public_url=https://events.example/in",
                                            "listen=127.0.0.1:9003", "discovery=false" };
    test_link link = link_new();
    test_daemon *brokers[G_N_ELEMENTS(settings)];
    for (int i = 0; i < (int)G_N_ELEMENTS(settings); i++) {
        brokers[i] = far_broker(9000 + i, i ? "plant" : "lab");
        daemon_set(brokers[i], "%s", settings[i]);
        far_run(link, brokers[i]);
    }
    const char *listed = run_command(ARGS("wsnctl", "discover", "--wait", "1.5")).output;
    assert_contains(listed, ENDPOINT(FAR_IP ":9000"));
    assert_contains(listed, ENDPOINT(FAR_IP ":9001"));
    assert_contains(listed, "https://events.example/in/wsn/NotificationBroker");
    ck_assert_uint_eq(test_count(listed, "urn:uuid:"), 3);
    assert_contains(daemon_log(brokers[3]), "answers this machine only");

    link_enter(link.far);
    listed = run_command(ARGS("wsnctl", "discover", "plant", "shop", "--wait", "1.5")).output;
    assert_contains(listed, ENDPOINT("127.0.0.1:9003"));
    ck_assert_uint_eq(test_count(listed, "urn:uuid:"), 3);
    assert_lacks(listed, ":9000");
}
END_TEST

START_TEST(a_link_with_only_ipv6_will_do)
{
    test_link link = link_new();
    link_configure("-4 address flush dev near");
    link_configure("address add 2001:db8::1/64 dev near nodad");
    link_enter(link.far);
    link_configure("address add " FAR_IP6 "/64 dev far nodad");
    test_daemon *wsnd = far_broker(9001, "");
    daemon_set(wsnd, "listen=[::]:9001");
    far_run(link, wsnd);
    WAIT_UNTIL(strstr(run_command(ARGS("wsnctl", "discover", "--wait", "1")).output,
                      ENDPOINT("[" FAR_IP6 "]:9001")),
               "an answer over IPv6");
}
END_TEST

static const char *camera_answer(const wire *asked, const char *name, const char *rest)
{
    return test_text(
        "<e:Envelope xmlns:e='http://www.w3.org/2003/05/soap-envelope' "
        "xmlns:w='http://schemas.xmlsoap.org/ws/2004/08/addressing' "
        "xmlns:d='http://schemas.xmlsoap.org/ws/2005/04/discovery'><e:Header>"
        "<w:RelatesTo>%s</w:RelatesTo></e:Header><e:Body><d:%sMatches><d:%sMatch>"
        "<w:EndpointReference><w:Address>uuid:cam</w:Address></w:EndpointReference>"
        "<d:Types>undeclared:Thing</d:Types>%s</d:%sMatch></d:%sMatches></e:Body></e:Envelope>",
        xpath(asked, ANY("MessageID")), name, name, rest, name, name);
}

START_TEST(a_camera_is_listed_and_its_text_stays_text)
{
    const char *details =
        SCOPES("onvif://www.onvif.org/name/Gate%201%1b[2J%0a%ff "
               "onvif://www.onvif.org/hardware/C-7") "<d:XAddrs>http://" FAR_IP
                                                     "/onvif/device_service</d:XAddrs>";
    test_link link = link_new();
    link_enter(link.far);
    int camera = udp_in_group(FAR_IP);
    link_enter(link.near);
    test_process *wsnctl = process_start(_i ? ARGS("wsnctl", "discover", "--json", "--host", FAR_IP)
                                            : ARGS("wsnctl", "discover"));

    receive_valid(camera, "Probe");
    const wire *asked = udp_receive(camera);
    assert_xpath(asked, ANY("Types"), "dn:NetworkVideoTransmitter");
    udp_reply(camera, camera_answer(asked, "Probe", _i ? details : ""));
    udp_reply(camera, camera_answer(asked, "Probe", _i ? details : ""));
    while (!_i && xpath_count(asked, ANY("Resolve")) == 0)
        asked = udp_receive(camera);
    udp_reply(camera, camera_answer(asked, "Resolve", details));
    udp_reply(camera,
              test_replace(camera_answer(wire_of("<MessageID>urn:x</MessageID>"), "Probe", details),
                           "uuid:cam", "uuid:cam-unasked"));

    const char *listed = process_finish(wsnctl).output;
    ck_assert_uint_eq(test_count(listed, "uuid:cam"), 1);
    assert_contains(listed, "Gate 1");
    assert_contains(listed, "http://" FAR_IP "/onvif/device_service");
    assert_lacks(listed, "\033");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("discovery");
    if (!link_is_possible())
        return suite;
    test_have_shared("validation of discovery messages");
    TCase *tc = test_case(suite, "on a link");
    tcase_add_test(tc, hello_and_bye_keep_one_id_across_restarts);
    tcase_add_loop_test(tc, probe_and_resolve_are_answered_by_multicast_and_unicast, 0, 2);
    tcase_add_test(tc, only_matching_probes_are_answered);
    tcase_add_test(tc, strangers_get_nothing_and_a_flood_gets_little);
    tcase_add_test(tc, wsnctl_lists_only_addresses_that_can_be_used);
    tcase_add_test(tc, a_link_with_only_ipv6_will_do);
    tcase_add_loop_test(tc, a_camera_is_listed_and_its_text_stays_text, 0, 2);
    return suite;
}
