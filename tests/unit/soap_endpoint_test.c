/* The endpoint as a host's own HTTP stack uses it, over a real realm in memory. */
#include "soap/endpoint.h"
#include "soap/fault.h"
#include "soap/target.h"
#include "support/suite.h"
#include "support/xml.h"

#define ID_A "0f8fad5b-d9cb-469f-a165-70867728950e"
#define ID_B "7c9e6679-7425-40de-944b-e07fc1f90ae7"
#define BROKER "/wsn/NotificationBroker"
#define BASE "http://broker.example"

#define CONSUMER "<wsnt:ConsumerReference><wsa:Address>x:y</wsa:Address></wsnt:ConsumerReference>"
#define SUBSCRIBE(rest) "<wsnt:Subscribe>" CONSUMER rest "</wsnt:Subscribe>"
#define MESSAGE(content)                                                                           \
    "<wsnt:NotificationMessage><wsnt:Topic>news</wsnt:Topic><wsnt:Message>" content                \
    "</wsnt:Message></wsnt:NotificationMessage>"
#define NOTIFY(content) "<wsnt:Notify>" MESSAGE(content) "</wsnt:Notify>"

enum {
    MAX_BODY_BYTES = 1024 * 1024
};

static struct {
    wsn_loop *loop;
    wsn_workers *workers;
    wsn_bindings *bindings;
    wsn_realm *realm;
    wsn_endpoint *endpoint;
} rig;

static void open_realm(void)
{
    wsn_error err;
    g_autoptr(wsn_topic_set) topics = wsn_topic_set_new(false);
    ck_assert_int_eq(wsn_topic_set_finish(topics, &err), WSN_OK);
    wsn_realm_parts parts = {
        .name = "business",
        .url = BASE "/wsn",
        .topics = topics,
        .settings = { .batch = 1,
                      .max_subscriptions = 10,
                      .max_pull_points = 10,
                      .max_registrations = 10,
                      .max_topics = 10,
                      .max_expression_bytes = 1000,
                      .filter_budget = 100000,
                      .pull_limit = { 1000, MAX_BODY_BYTES } },
        .loops = { &rig.loop, 1 },
        .workers = rig.workers,
        .bindings = rig.bindings,
    };
    const wsn_store_options store = { .location = "memory", .realm = parts.name };
    ck_assert_msg(wsn_store_open(&store, &parts.store, &err) == WSN_OK, "%s", err.text);
    ck_assert_msg(wsn_realm_open(&parts, &rig.realm, &err) == WSN_OK, "%s", err.text);
    wsn_realm_start(rig.realm, &rig.realm, 1);
}

static void open_rig(void)
{
    ck_assert_int_eq(wsn_loop_open(0, &rig.loop, NULL), WSN_OK);
    rig.workers = wsn_workers_new("test", 2);
    rig.bindings = wsn_bindings_new();
    open_realm();
    const wsn_mount mount = { rig.realm, "/wsn", (const char *const[]){ "/petals/x", NULL } };
    rig.endpoint = wsn_endpoint_new(&(wsn_endpoint_parts){ .mounts = &mount,
                                                           .mount_count = 1,
                                                           .workers = rig.workers,
                                                           .max_body_bytes = MAX_BODY_BYTES });
}

static void close_rig(void)
{
    wsn_realm_stop(rig.realm, 0);
    wsn_realm_close(rig.realm);
    wsn_workers_free(rig.workers);
    wsn_loop_close(rig.loop);
    wsn_endpoint_free(rig.endpoint);
    wsn_bindings_free(rig.bindings);
}

typedef struct {
    wsn_exchange exchange;
    wsn_waiter waiter;
    wsn_done done;
    int status;
    char *body, *ids;
} call;

static const char *no_header(const wsn_exchange *exchange, const char *name)
{
    (void)exchange;
    (void)name;
    return NULL;
}

static void keep_reply(wsn_exchange *exchange, const wsn_reply *reply)
{
    call *self = (call *)exchange;
    self->status = reply->status;
    self->body = g_strndup(reply->body ? reply->body : "", reply->body_bytes);
    self->ids = reply->status == 202 ? g_strdup(reply->headers[1]) : NULL;
    wsn_done_succeed(self->done, NULL);
}

static void hand_over(void *context)
{
    wsn_endpoint_handle(rig.endpoint, context);
}

static void begin_call(call *self, const char *method, const char *path, const char *body)
{
    const char *query = strchr(path, '?');
    *self = (call){ .exchange = {
                        .loop = rig.loop,
                        .method = method,
                        .path = test_text("%.*s", (int)strcspn(path, "?"), path),
                        .query = query ? query + 1 : NULL,
                        .body = body,
                        .body_bytes = strlen(body),
                        .caller.trust = WSN_TRUST_LOOPBACK,
                        .base_url = BASE,
                        .header = no_header,
                        .reply = keep_reply,
                    } };
    self->done = wsn_waiter_done(&self->waiter);
    wsn_loop_call(rig.loop, hand_over, self);
}

/* The `head` of the result is its Wsn-Message-Id. */
static wire end_call(call *self)
{
    wsn_wait(&self->waiter, NULL, NULL);
    g_autofree char *body = self->body, *ids = self->ids;
    const wire *message = wire_of(body);
    /* No standard has Petals' wrapper. */
    if (!self->exchange.query && !strstr(body, "<bw:"))
        assert_valid(message);
    return (wire){ .status = self->status,
                   .head = (char *)test_text("%s", ids ? ids : ""),
                   .body = message->body };
}

static wire send_bytes(const char *method, const char *path, const char *body)
{
    call self;
    begin_call(&self, method, path, body);
    return end_call(&self);
}

static const char *envelope(const char *soap, const char *header, const char *body)
{
    return test_text("<%s:Envelope %s><%s:Header>%s</%s:Header><%s:Body>%s</%s:Body></%s:Envelope>",
                     soap, xml_declarations(), soap, header, soap, soap, body, soap, soap);
}

static wire post(const char *path, const char *body)
{
    return send_bytes("POST", path, envelope("s11", "", body));
}

static const char *read_at(wire reply, const char *expression)
{
    return xpath(wire_of(reply.body), expression);
}

static const char *new_pull_point(void)
{
    return read_at(post(BROKER, "<wsnt:CreatePullPoint/>"), "//wsa:Address") + strlen(BASE);
}

static const char *notify_of(const char *message, size_t count)
{
    return test_text("<wsnt:Notify>%s</wsnt:Notify>", test_repeat(message, count));
}

static const struct {
    const char *url;
    wsn_target_place place;
} urls[] = {
    { "http://h/wsn/subscriptions/" ID_A, WSN_AT_RESOURCE },
    { "http://h/behind/proxy/pullpoints/" ID_A "/?a=b/c", WSN_AT_RESOURCE },
    { "/publish/" ID_A, WSN_AT_SECRET },
    { "http://h/publish/NotificationBroker", WSN_AT_BROKER },
    { "http://h/wsn/subscriptions/" ID_A "0", WSN_AT_BROKER },
    { ID_A, WSN_AT_BROKER },
    { "", WSN_AT_BROKER },
};

START_TEST(urls_name_resources)
{
    wsn_target target = wsn_target_from_url(urls[_i].url);
    ck_assert_int_eq(target.place, urls[_i].place);
    if (target.place != WSN_AT_BROKER)
        ck_assert_str_eq(wsn_id_format(&target.id).text, ID_A);
}
END_TEST

static const struct {
    const char *method, *path;
    int status;
} routes[] = {
    { "GET", BROKER "?wsdl", 200 },
    { "GET", BROKER "/?WSDL", 200 },
    { "GET", "/petals/x?wsdl", 200 },
    { "GET", BROKER, 405 },
    { "GET", "/wsn/topics/a?wsdl", 405 },
    { "POST", "/wsn/topics/a/b", 202 },
    { "POST", "/wsn/topics/p:a?xmlns:p=urn:p", 202 },
    { "POST", "/wsn/topics/a/*", 400 },
    { "POST", "/wsnx/NotificationBroker", 404 },
    { "POST", BROKER "s", 404 },
    { "POST", "/", 404 },
};

START_TEST(paths_are_routed)
{
    wire reply = send_bytes(routes[_i].method, routes[_i].path, "<a/>");
    ck_assert_msg(reply.status == routes[_i].status, "%d: %s", reply.status, reply.body);
}
END_TEST

START_TEST(the_wsdl_stands_alone)
{
    wire reply = send_bytes("GET", "/petals/x?wsdl", "");
    ck_assert_str_eq(read_at(reply, "count(//@schemaLocation)"), "0");
    ck_assert_str_eq(read_at(reply, "count(//wsdl:port/*[@location='" BASE "/petals/x'])"), "2");
}
END_TEST

static const struct {
    const char *path, *body, *fault, *words;
} refusals[] = {
    { BROKER, "", "BaseFault", "no element" },
    { BROKER, "<wsnt:Notifi/>", "BaseFault", "unknown operation" },
    { BROKER, "<t:Notify/>", "BaseFault", "urn:test" },
    { BROKER, NOTIFY("<a/>") NOTIFY("<a/>"), "BaseFault", "several" },
    { BROKER, "<wsnt:Notify/>", "BaseFault", "no NotificationMessage" },
    { BROKER, NOTIFY("<a/><b/>"), "BaseFault", "several elements" },
    { BROKER, NOTIFY("<a/>lost"), "BaseFault", "text" },
    { BROKER, "<wsnt:Notify>" MESSAGE("<a/>") "<wsnt:Mesage/></wsnt:Notify>", "BaseFault",
      "Mesage" },
    { BROKER, "<wsnt:Notify>" MESSAGE("<a/>") MESSAGE("") "</wsnt:Notify>", "BaseFault",
      "message 2" },
    { "/wsn/publish/x", NOTIFY("<a/>"), "ResourceUnknownFault", "registration" },
    { "/wsn/publish/00000000-0000-0000-0000-000000000000", NOTIFY("<a/>"), "ResourceUnknownFault",
      "registration" },
    { "/wsn/pullpoints/x", NOTIFY("<a/>"), "ResourceUnknownFault", "pull point" },
    { BROKER, SUBSCRIBE("<wsnt:Filtre/>"), "SubscribeCreationFailedFault", "Filtre" },
    { BROKER, SUBSCRIBE("<wsnt:Filter/><Filter/>"), "SubscribeCreationFailedFault",
      "more than one Filter" },
    { BROKER, SUBSCRIBE("<wsnt:Filter>news</wsnt:Filter>"), "InvalidFilterFault", "bare text" },
    { BROKER, SUBSCRIBE("<wsnt:Filter><t:a/><b/></wsnt:Filter>"), "InvalidFilterFault",
      "urn:test" },
    { BROKER, SUBSCRIBE("<wsnt:InitialTerminationTime>?</wsnt:InitialTerminationTime>"),
      "UnacceptableInitialTerminationTimeFault", "placeholder" },
    { BROKER,
      SUBSCRIBE("<wsnt:SubscriptionPolicy><wsnd:Batch>2</wsnd:Batch><wsnt:UseRaw/>"
                "</wsnt:SubscriptionPolicy>"),
      "UnsupportedPolicyRequestFault", "UseRaw" },
    { BROKER, "<wsnt:Unsubscribe/>", "ResourceUnknownFault", "names no" },
    { "/wsn/subscriptions/" ID_A,
      "<wsnt:Unsubscribe><petals:SubscriptionId>" ID_B
      "</petals:SubscriptionId></wsnt:Unsubscribe>",
      "BaseFault", "more than one subscription" },
    { BROKER, "<rp:GetResourceProperty>wsnt:TopicSet</rp:GetResourceProperty>",
      "InvalidResourcePropertyQNameFault", "wsn/t-1" },
    { BROKER, "<rp:GetResourceProperty><t:a/></rp:GetResourceProperty>",
      "InvalidResourcePropertyQNameFault", "as text" },
    { BROKER,
      "<rp:DeleteResourceProperties><rp:Delete ResourceProperty='wsnt:FixedTopicSet'/>"
      "</rp:DeleteResourceProperties>",
      "UnableToModifyResourcePropertyFault", "read-only" },
};

/* Each row runs in both versions of SOAP, and on the loop as well as on a worker. */
START_TEST(faults_name_their_cause)
{
    for (int variant = 0; variant < 4; variant++) {
        bool is_soap12 = variant & 1;
        const char *padding = test_text("%*s", variant & 2 ? 200000 : 0, "");
        wire reply = send_bytes("POST", refusals[_i].path,
                                envelope(is_soap12 ? "s12" : "s11", padding, refusals[_i].body));
        ck_assert_int_eq(reply.status, is_soap12 ? 400 : 500);
        const char *detail = is_soap12 ? "//s12:Detail/*" : "//s11:Fault/detail/*";
        ck_assert_str_eq(read_at(reply, test_text("local-name(%s)", detail)), refusals[_i].fault);
        ck_assert_msg(strstr(read_at(reply, "//bf:Description"), refusals[_i].words), "%s",
                      reply.body);
        ck_assert_int_ne(wsn_fault_reason(xpath_node(wire_of(reply.body), detail)), 0);

        /* The thread's reader is used again, whatever state the refusal left it in. */
        ck_assert_int_eq(post(BROKER, test_text("%s" NOTIFY("<a/>"), padding)).status, 202);
    }
}
END_TEST

static const struct {
    const char *soap, *header;
    int status;
} headers[] = {
    { "s11", "<t:a s11:mustUnderstand='1'/>", 500 },
    { "s12", "<t:a s12:mustUnderstand='true'/>", 500 },
    { "s11", "<t:a s11:mustUnderstand='0'/>", 202 },
    { "s11", "<t:a s11:mustUnderstand='1' s11:actor='urn:other'/>", 202 },
    { "s12", "<wsa:To s12:mustUnderstand='1'>urn:a</wsa:To><wsse:Security s12:mustUnderstand='1'/>",
      202 },
};

START_TEST(only_unknown_mandatory_headers_fault)
{
    wire reply =
        send_bytes("POST", BROKER, envelope(headers[_i].soap, headers[_i].header, NOTIFY("<a/>")));
    ck_assert_int_eq(reply.status, headers[_i].status);
    ck_assert((strstr(reply.body, ":MustUnderstand") != NULL) == (reply.status == 500));
}
END_TEST

START_TEST(a_reply_follows_the_addressing_of_its_request)
{
    const char *header =
        "<wsa:Action>http://docs.oasis-open.org/wsn/bw-2/CreatePullPoint/CreatePullPointRequest"
        "</wsa:Action><wsa:MessageID> a&lt;b </wsa:MessageID><wsa:ReplyTo><wsa:Address/>"
        "<wsa:ReferenceParameters><t:back>7</t:back></wsa:ReferenceParameters></wsa:ReplyTo>";
    wire reply = send_bytes("POST", BROKER, envelope("s12", header, "<wsnt:CreatePullPoint/>"));
    ck_assert_str_eq(read_at(reply, "//wsa:Action"),
                     "http://docs.oasis-open.org/wsn/bw-2/CreatePullPoint/CreatePullPointResponse");
    ck_assert_str_eq(read_at(reply, "//wsa:RelatesTo"), "a<b");
    ck_assert_str_eq(read_at(reply, "//s12:Header/t:back"), "7");
}
END_TEST

START_TEST(a_huge_notify_is_kept_whole_and_reports_its_first_ids)
{
    const char *pull_point = new_pull_point();
    wire reply = post(pull_point, notify_of(MESSAGE("<a/>"), 800));
    ck_assert_msg(reply.status == 202, "%s", reply.body);
    ck_assert_uint_eq(strlen(reply.head), 64 * strlen(ID_A ", ") - 2);

    wire page = post(pull_point, "<wsnt:GetMessages/>");
    ck_assert_str_eq(read_at(page, "count(//wsnt:Message/a)"), "800");
    ck_assert(g_str_has_prefix(reply.head, read_at(page, "//wsnd:Message/@id")));
}
END_TEST

START_TEST(copied_bindings_count_toward_the_size_limit)
{
    const char *pull_point = new_pull_point();
    const char *rest = notify_of(MESSAGE("<a/>"), 200) + strlen("<wsnt:Notify");
    wire reply = post(pull_point, test_text("<wsnt:Notify xmlns:big='urn:%010000d'%s", 0, rest));
    ck_assert_int_eq(reply.status, 413);
    ck_assert_str_eq(read_at(post(pull_point, "<wsnt:GetMessages/>"), "count(//a)"), "0");
}
END_TEST

static void leave(void *context)
{
    wsn_exchange *exchange = context;
    exchange->on_gone(exchange->on_gone_context);
}

START_TEST(a_long_poll_ends_with_a_message_or_its_caller)
{
    const char *pull_point = new_pull_point();
    const char *poll =
        envelope("s11", "", "<wsnt:GetMessages><wsnd:Wait>PT5M</wsnd:Wait></wsnt:GetMessages>");
    call held;
    begin_call(&held, "POST", pull_point, poll);
    wsn_loop_call(rig.loop, leave, &held);
    ck_assert_str_eq(read_at(end_call(&held), "count(//wsnt:GetMessagesResponse[not(*)])"), "1");

    begin_call(&held, "POST", pull_point, poll);
    post(pull_point, NOTIFY("<a>1</a>"));
    ck_assert_str_eq(read_at(end_call(&held), "//a"), "1");
}
END_TEST

START_TEST(a_wrapped_subscribe_and_a_petals_unsubscribe_work)
{
    wire made = post(
        "/petals/x",
        test_text("<bw:Subscribe xmlns:bw='http://docs.oasis-open.org/wsn/bw-2'><wsnt:Subscribe>"
                  "<t:extension/><wsnt:InitialTerminationTime xsi:nil='1'/><wsnt:ConsumerReference>"
                  "<wsa:Address>" BASE "%s</wsa:Address></wsnt:ConsumerReference>"
                  "</wsnt:Subscribe></bw:Subscribe>",
                  new_pull_point()));
    ck_assert_str_eq(read_at(made, "//s11:Body/*/*/wsnt:TerminationTime/@xsi:nil"), "true");

    const char *unsubscribe = test_text(
        "<wsnt:Unsubscribe><petals:SubscriptionId>%s</petals:SubscriptionId></wsnt:Unsubscribe>",
        read_at(made, "//petals:SubscriptionId"));
    ck_assert_int_eq(post("/petals/x", unsubscribe).status, 200);
    ck_assert_int_eq(post("/petals/x", unsubscribe).status, 500);
}
END_TEST

static wsn_status note_payload(void *seen, const wsn_notification *notification, wsn_error *err)
{
    (void)err;
    g_string_append_printf(seen, "%s=%s ", notification->topic->text,
                           xpath(wire_of(notification->payload), "/a"));
    return WSN_OK;
}

static wsn_status read_notify(const char *document, GString *seen)
{
    wsn_error err;
    return wsn_endpoint_read_notify(document, strlen(document), note_payload, seen, &err);
}

START_TEST(a_notify_is_read_without_a_realm)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    const char *bare =
        test_text("<wsnt:Notify %s>" MESSAGE("<a>1</a>") MESSAGE("<a>2</a>") "</wsnt:Notify>",
                  xml_declarations());
    ck_assert_int_eq(read_notify(bare, seen), WSN_OK);
    ck_assert_int_eq(read_notify(envelope("s12", "", NOTIFY("<a>3</a>")), seen), WSN_OK);
    ck_assert_int_eq(read_notify(envelope("s11", "", SUBSCRIBE("")), seen), WSN_INVALID);
    ck_assert_str_eq(seen->str, "news=1 news=2 news=3 ");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("soap endpoint");
    TCase *reading = test_case(suite, "reading");
    ADD_TABLE_TEST(reading, urls_name_resources, urls);
    tcase_add_test(reading, a_notify_is_read_without_a_realm);

    TCase *tc = test_case(suite, "requests");
    tcase_add_checked_fixture(tc, open_rig, close_rig);
    ADD_TABLE_TEST(tc, paths_are_routed, routes);
    ADD_TABLE_TEST(tc, faults_name_their_cause, refusals);
    ADD_TABLE_TEST(tc, only_unknown_mandatory_headers_fault, headers);
    tcase_add_test(tc, the_wsdl_stands_alone);
    tcase_add_test(tc, a_reply_follows_the_addressing_of_its_request);
    tcase_add_test(tc, a_huge_notify_is_kept_whole_and_reports_its_first_ids);
    tcase_add_test(tc, copied_bindings_count_toward_the_size_limit);
    tcase_add_test(tc, a_long_poll_ends_with_a_message_or_its_caller);
    tcase_add_test(tc, a_wrapped_subscribe_and_a_petals_unsubscribe_work);
    return suite;
}
