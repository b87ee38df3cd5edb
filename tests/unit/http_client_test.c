#include "http/client.h"
#include "support/certs.h"
#include "unit/http_rig.h"

typedef struct {
    wsn_loop *loop;
    wsn_http_client *client;
} sender;

/* A request, and what came of its last send. */
typedef struct {
    sender from;
    wsn_http_destination destination;
    wsn_http_request *request;
    wsn_http_send send;
    atomic_bool is_done;
    wsn_http_response response;
    wsn_error err;
    const char *challenge;
    bool repeats;
} errand;

#define sender_start(...) sender_start_with(&(wsn_http_client_options){ __VA_ARGS__ })
static sender sender_start_with(const wsn_http_client_options *options)
{
    const wsn_loops *loops = rig_loops(1);
    sender started = { .loop = loops->at[0] };
    ck_assert_int_eq(wsn_http_client_open(options, loops, &started.client, NULL), WSN_OK);
    test_keep_running(started.client, (GDestroyNotify)wsn_http_client_close);
    return started;
}

static void make_request(void *context)
{
    errand *job = context;
    job->request = wsn_http_request_new(job->from.client, job->from.loop, &job->destination);
}

static void free_request(void *context)
{
    errand *job = context;
    g_clear_pointer(&job->request, wsn_http_request_free);
}

static void errand_end(void *context)
{
    errand *job = context;
    wsn_loop_call(job->from.loop, free_request, job);
}

#define errand_to(from, ...) errand_with(from, (wsn_http_destination){ .url = __VA_ARGS__ })
static errand *errand_with(sender from, wsn_http_destination destination)
{
    errand *job = test_keep(g_new0(errand, 1), g_free);
    job->from = from;
    job->destination = destination;
    wsn_loop_call(from.loop, make_request, job);
    return test_keep_running(job, errand_end);
}

static void on_done(void *context, const wsn_http_response *response)
{
    errand *job = context;
    if (job->repeats) {
        wsn_http_request_send(job->request, &job->send, on_done, job);
        return;
    }
    job->response = *response;
    job->response.body = test_text("%s", response->body);
    job->err = response->err ? *response->err : (wsn_error){ 0 };
    job->challenge = test_keep(
        g_strdup(wsn_http_request_reply_header(job->request, "www-authenticate")), g_free);
    job->is_done = true;
}

static void send_request(void *context)
{
    errand *job = context;
    wsn_http_request_send(job->request, &job->send, on_done, job);
}

#define start(job, ...) start_with(job, (wsn_http_send){ __VA_ARGS__ })
static errand *start_with(errand *job, wsn_http_send send)
{
    job->send = send;
    job->is_done = false;
    wsn_loop_call(job->from.loop, send_request, job);
    return job;
}

static errand *await(errand *job)
{
    WAIT_UNTIL(job->is_done, "the outcome");
    return job;
}

static void assert_answer(errand *job, int status)
{
    await(job);
    ck_assert_msg(job->response.status == status, "%d %s", job->response.status, job->err.text);
}

static void assert_failure(errand *job, wsn_reason reason, const char *words)
{
    ck_assert_int_eq(await(job)->err.reason, reason);
    assert_contains(job->err.text, words);
}

static const size_t piece_sizes[] = { 0, 3, 5000, 700000 };

START_TEST(pieces_arrive_joined_even_over_a_stale_connection)
{
    test_peer *peer = peer_start(.unchecked = true);
    peer_next(peer);
    peer_next(peer, .act = PEER_CLOSE);
    errand *job = errand_to(sender_start(), peer_url(peer), .headers = ARGS("Content-Type", "a/b"));
    const char *middle = test_repeat("m", piece_sizes[_i]);
    wsn_http_piece pieces[] = { { "<", 1 }, { middle, strlen(middle) }, { ">", 1 } };
    assert_answer(
        start(job, .pieces = pieces, .piece_count = 3, .headers = ARGS("A", "1\r\nB: 2", "C", "")),
        202);
    assert_answer(start(job, .pieces = pieces, .piece_count = 3), 202);

    const wire *first = peer_request(peer, 0), *last = peer_request(peer, 2);
    ck_assert_str_eq(wire_header(first, "A"), "1  B: 2");
    ck_assert_str_eq(wire_header(first, "C"), "");
    ck_assert_ptr_null(wire_header(first, "Expect"));
    ck_assert_ptr_null(wire_header(last, "A"));
    ck_assert_str_eq(wire_header(last, "Content-Type"), "a/b");
    ck_assert(g_str_equal(first->body, test_text("<%s>", middle)));
    ck_assert(g_str_equal(last->body, first->body));
}
END_TEST

START_TEST(one_request_can_change_its_method)
{
    test_peer *peer = peer_start(.unchecked = true);
    errand *job = errand_to(sender_start(), peer_url(peer));
    static const char *const steps[][2] = { { "GET", "" },    { "PUT", "x" },   { "HEAD", "" },
                                            { "POST", "yz" }, { "DELETE", "" }, { "POST", "" } };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        wsn_http_piece body = { steps[i][1], strlen(steps[i][1]) };
        assert_answer(start(job, .method = steps[i][0], .pieces = &body, .piece_count = 1), 202);
        ck_assert_str_eq(peer_request(peer, i)->method, steps[i][0]);
        ck_assert_str_eq(peer_request(peer, i)->body, steps[i][1]);
    }
}
END_TEST

START_TEST(answers_are_reported_and_bounded)
{
    test_peer *peer = peer_start(), *other = peer_start();
    g_setenv("http_proxy", peer_url(other), TRUE);
    errand *job = errand_to(sender_start(), peer_url(peer), .max_reply_bytes = 10);
    peer_next(peer, .status = 503, .body = "later", .content_type = "text/plain",
              .headers = "Retry-After: 7\r\nWWW-Authenticate: Magic\r\n");
    assert_answer(start(job), 503);
    ck_assert_int_eq(job->response.retry_after_ms, 7000);
    ck_assert_str_eq(job->response.body, "later");
    ck_assert_str_eq(job->challenge, "Magic");

    peer_next(peer, .status = 307, .headers = test_text("Location: %s\r\n", peer_url(other)));
    assert_answer(start(job), 307);
    ck_assert_int_eq(job->response.retry_after_ms, 0);

    peer_next(peer, .status = 200, .body = test_repeat("0123456789", 100000));
    assert_answer(start(job), 200);
    ck_assert(job->response.is_truncated);
    ck_assert_str_eq(job->response.body, "0123456789");
    ck_assert_uint_eq(peer_connections(other), 0);
}
END_TEST

START_TEST(failures_name_their_cause)
{
    sender from = sender_start();
    test_peer *down = peer_start(.down = true), *hanging = peer_start();
    peer_always(hanging, .act = PEER_HANG);
    assert_failure(start(errand_to(from, peer_url(down))), WSN_PEER_UNAVAILABLE, "refused");
    assert_failure(start(errand_to(from, peer_url(hanging)), .timeout_ms = 50),
                   WSN_PEER_UNAVAILABLE, "timed out");
    assert_failure(start(errand_to(from, "file:///nonexistent")), WSN_PEER_UNAVAILABLE, "file");

    test_peer *silent = peer_start();
    peer_always(silent, .act = PEER_CLOSE);
    assert_failure(start(errand_to(from, peer_url(silent))), WSN_PEER_UNAVAILABLE, "https");
}
END_TEST

START_TEST(freeing_cancels_a_send)
{
    test_peer *peer = peer_start();
    peer_next(peer, .act = PEER_HANG);
    sender from = sender_start();
    errand *abandoned = start(errand_to(from, peer_url(peer)));
    peer_request(peer, 0);
    errand_end(abandoned);
    peer_release(peer);
    assert_answer(start(errand_to(from, peer_url(peer))), 202);
    ck_assert(!abandoned->is_done);
}
END_TEST

START_TEST(credentials_and_proxy_belong_to_one_destination)
{
    test_peer *peer = peer_start(), *proxy = peer_start();
    sender from = sender_start();
    const char *url = peer_url(peer);
    assert_answer(start(errand_to(from, url, .credentials = { "al", .password = "pw" })), 202);
    ck_assert_str_eq(wire_header(peer_request(peer, 0), "Authorization"), "Basic YWw6cHc=");

    peer_next(peer, .status = 401,
              .headers = "WWW-Authenticate: Digest realm=\"r\", nonce=\"n\"\r\n");
    assert_answer(start(errand_to(from, url, .credentials = { "al", "pw", .digest = true })), 202);
    ck_assert_ptr_null(wire_header(peer_request(peer, 1), "Authorization"));
    assert_contains(wire_header(peer_request(peer, 2), "Authorization"), "Digest username=\"al\"");

    test_peer *prying = peer_start();
    peer_always(prying, .status = 401, .headers = "WWW-Authenticate: Basic realm=\"r\"\r\n");
    assert_answer(
        start(errand_to(from, peer_url(prying), .credentials = { "al", "pw", .digest = true })),
        401);
    for (size_t i = 0; i < peer_count(prying); i++)
        ck_assert_ptr_null(wire_header(peer_request(prying, i), "Authorization"));

    assert_answer(start(errand_to(from, url, .credentials.proxy = peer_url(proxy))), 202);
    ck_assert_str_eq(peer_request(proxy, 0)->path, url);
}
END_TEST

START_TEST(the_policy_judges_new_and_shared_connections)
{
    wsn_address_policy *policy = NULL;
    wsn_address_policy_new(&(wsn_address_policy_options){ 0 }, &policy, NULL);
    test_keep(policy, (GDestroyNotify)wsn_address_policy_free);
    test_peer *peer = peer_start();
    sender from = sender_start(.policy = policy);
    const char *url = test_text("http://localhost:%d/", peer_port(peer));
    errand *remote = errand_to(from, url, .owner = &(wsn_principal){ .identity = "alice" });

    assert_failure(start(remote), WSN_ADDRESS_REFUSED, "consumers.allow");
    ck_assert_uint_eq(peer_connections(peer), 0);
    assert_answer(start(errand_to(from, peer_url(peer))), 202);
    errand *sharing = errand_to(from, peer_url(peer), .owner = &(wsn_principal){ 0 });
    assert_failure(start(sharing), WSN_ADDRESS_REFUSED, "consumers.allow");
    ck_assert_uint_eq(peer_count(peer), 1);
}
END_TEST

static const char *tls_peer_url(test_cert own)
{
    return peer_url(peer_start(.certificate = own.certificate, .key = own.key));
}

START_TEST(servers_are_verified)
{
    test_cert ca = cert_authority("ca");
    const char *good = tls_peer_url(cert_issue(ca, "peer", CERT_LOOPBACK));
    sender from = sender_start();
    assert_answer(start(errand_to(from, good, .credentials.ca = ca.certificate)), 202);

    const char *const refused[][2] = {
        { good, NULL },
        { good, cert_authority("other").certificate },
        { tls_peer_url(cert_issue(ca, "peer", "DNS:other.example")), ca.certificate },
        { tls_peer_url(cert_issue_expired(ca, "peer", CERT_LOOPBACK)), ca.certificate },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_failure(start(errand_to(from, refused[i][0], .credentials.ca = refused[i][1])),
                       WSN_PEER_UNAVAILABLE, "certificate");
}
END_TEST

START_TEST(our_certificate_is_not_lent_to_strangers)
{
    test_cert ca = cert_authority("ca"), theirs = cert_issue(ca, "peer", CERT_LOOPBACK);
    test_cert ours = cert_issue(ca, "broker", NULL);
    test_peer *peer = peer_start(.certificate = theirs.certificate, .key = theirs.key,
                                 .client_ca = ca.certificate);
    sender from = sender_start(.ca = ca.certificate, ours.certificate, ours.key);
    assert_answer(start(errand_to(from, peer_url(peer))), 202);
    assert_contains(peer_request(peer, 0)->subject, "broker");
    assert_failure(start(errand_to(from, peer_url(peer), .owner = &(wsn_principal){ 0 })),
                   WSN_PEER_UNAVAILABLE, "");
    ck_assert_uint_eq(peer_count(peer), 1);
}
END_TEST

START_TEST(connections_are_kept_and_shared_across_lanes)
{
    test_peer *peers[70];
    for (size_t i = 0; i < G_N_ELEMENTS(peers); i++)
        peers[i] = peer_start();
    sender from = sender_start();
    for (int round = 0; round < 3; round++)
        for (size_t i = 0; i < G_N_ELEMENTS(peers); i++)
            assert_answer(start(errand_to(from, test_text("%s/%d", peer_url(peers[i]), round))),
                          202);
    for (size_t i = 0; i < G_N_ELEMENTS(peers); i++)
        ck_assert_uint_eq(peer_connections(peers[i]), 1);
}
END_TEST

START_TEST(more_requests_than_sockets_all_get_their_turn)
{
    test_peer *peers[] = { peer_start(), peer_start(), peer_start() };
    sender from = sender_start(.max_sockets = 1);
    errand *jobs[150];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        jobs[i] = start(errand_to(from, peer_url(peers[i / 50])), .is_retry = i % 2,
                        .is_long_poll = true);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        assert_answer(jobs[i], 202);
}
END_TEST

START_TEST(busy_consumers_starve_neither_newcomers_nor_retries)
{
    test_peer *peer = peer_start(.forgets = true);
    sender from = sender_start(.max_sockets = 1);
    for (int i = 0; i < 40; i++) {
        errand *busy = errand_to(from, peer_url(peer));
        assert_answer(start(busy), 202);
        busy->repeats = true;
        start(busy);
    }
    assert_answer(start(errand_to(from, peer_url(peer)), .is_long_poll = true), 202);
    assert_answer(start(errand_to(from, peer_url(peer)), .is_retry = true), 202);
}
END_TEST

START_TEST(retries_share_a_capped_pool)
{
    test_peer *hanging = peer_start(), *healthy = peer_start();
    peer_always(hanging, .act = PEER_HANG);
    sender from = sender_start(.max_retry_sockets = 4, .timeout_ms = 600000);
    errand *last = NULL;
    for (int i = 0; i < 50; i++)
        last = start(errand_to(from, peer_url(hanging)), .is_retry = true);
    peer_request(hanging, 3);
    assert_answer(start(errand_to(from, peer_url(healthy))), 202);
    ck_assert_uint_eq(peer_connections(hanging), 4);

    peer_always(hanging);
    peer_release(hanging);
    assert_answer(last, 202);
}
END_TEST

START_TEST(hanging_consumers_give_way_but_long_polls_do_not)
{
    test_peer *hanging = peer_start(), *healthy = peer_start();
    peer_always(hanging, .act = PEER_HANG);
    sender from = sender_start(.max_sockets = 34, .timeout_ms = 600000);
    errand *poll = start(errand_to(from, peer_url(hanging)), .is_long_poll = true);
    errand *first = start(errand_to(from, peer_url(hanging)));
    for (int i = 0; i < 40; i++)
        start(errand_to(from, peer_url(hanging)));
    assert_answer(start(errand_to(from, peer_url(healthy))), 202);
    assert_failure(first, WSN_PEER_UNAVAILABLE, "delivery.sockets");
    ck_assert(!poll->is_done);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("http_client");
    TCase *tc = test_case(suite, "client");
    ADD_TABLE_TEST(tc, pieces_arrive_joined_even_over_a_stale_connection, piece_sizes);
    tcase_add_test(tc, one_request_can_change_its_method);
    tcase_add_test(tc, answers_are_reported_and_bounded);
    tcase_add_test(tc, failures_name_their_cause);
    tcase_add_test(tc, freeing_cancels_a_send);
    tcase_add_test(tc, credentials_and_proxy_belong_to_one_destination);
    tcase_add_test(tc, the_policy_judges_new_and_shared_connections);
    tcase_add_test(tc, servers_are_verified);
    tcase_add_test(tc, our_certificate_is_not_lent_to_strangers);
    tcase_add_test(tc, connections_are_kept_and_shared_across_lanes);
    tcase_add_test(tc, more_requests_than_sockets_all_get_their_turn);
    tcase_add_test(tc, busy_consumers_starve_neither_newcomers_nor_retries);
    tcase_add_test(tc, retries_share_a_capped_pool);
    tcase_add_test(tc, hanging_consumers_give_way_but_long_polls_do_not);
    return suite;
}
