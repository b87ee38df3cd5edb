#include <pthread.h>
#include <sys/socket.h>

#define ZLIB_CONST
#include <zlib.h>

#include "unit/http_rig.h"

#define GET(path) "GET " path " HTTP/1.1\r\nHost: localhost\r\n\r\n"
#define POST "POST /p HTTP/1.1\r\nHost: localhost\r\n"

static void assert_reply(const wire *reply, int status, const char *words)
{
    assert_status(reply, status);
    assert_contains(reply->body, words);
}

static void await_no_connections(const rig *server)
{
    WAIT_UNTIL(wsn_listener_measure(server->listener).connections == 0, "connections to close");
    ck_assert_uint_eq(wsn_listener_measure(server->listener).bytes_in_flight, 0);
}

static const struct {
    const char *request;
    int status;
    const char *words;
} requests[] = {
    { GET("/a%20b?x=%20"), 200, "method=GET\npath=/a b\nquery=x=%20\n" },
    { POST "Content-Length: 2\r\n\r\nhi", 200, "body=hi\n" },
    { POST "Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n", 200, "body=hi\n" },
    { "POST /p HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi", 200, "base=http://127.0.0.1:" },
    { "POST /p HTTP/1.1\nHost: localhost\ncontent-length: 2\n\nhi", 200, "body=hi\n" },
    { POST "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\n"
           "Content-Length: 2\r\n\r\nhi",
      200, "body=hi\n" },
    { POST "Content-Encoding: identity\r\nContent-Length: 2\r\n\r\nhi", 200, "body=hi\n" },
    { "DELETE /p HTTP/1.1\r\nHost: localhost\r\n\r\n", 200, "method=DELETE" },
    { POST "\r\n", 200, "body=\n" },

    { "hello\r\n\r\n", 400, "not valid HTTP" },
    { POST "no colon\r\n\r\n", 400, "not valid HTTP" },
    { POST "Content-Length: -1\r\n\r\n", 400, "not valid HTTP" },
    /* Some builds of evhttp refuse these themselves, so the words vary. */
    { POST "Content-Length: 1\r\nContent-Length: 2\r\n\r\nhi", 400, "" },
    { POST "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400, "" },
    { POST "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400, "" },
    { "HEAD / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", 400, "" },
    { POST "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 413, "malformed chunk" },
    { GET("/a%00b"), 400, "path" },
    { GET("/a%ff"), 400, "path" },
    { "TRACE / HTTP/1.1\r\nHost: localhost\r\n\r\n", 501, "use POST" },
    { POST "Expect: miracles\r\nContent-Length: 2\r\n\r\n", 417, "100-continue" },
    { POST "Content-Encoding: br\r\nContent-Length: 2\r\n\r\nhi", 415, "gzip" },
    { POST "Content-Encoding: gzip\r\nContent-Length: 2\r\n\r\nhi", 400, "not compressed" },
    { POST "Content-Length: 1001\r\n\r\n", 413, "limits.body_bytes is 1000" },
    { POST "Content-Length: 99999999999\r\n\r\n", 413, "limits.body_bytes" },
    { POST "Expect: 100-continue\r\nContent-Length: 1001\r\n\r\n", 413, "limits.body_bytes" },
    { POST "Transfer-Encoding: chunked\r\n\r\n3e9\r\n", 413, "limits.body_bytes" },
};

START_TEST(requests_are_read_or_refused)
{
    rig *server = rig_start(.max_body_bytes = 1000);
    assert_reply(raw_exchange(server->port, requests[_i].request, -1), requests[_i].status,
                 requests[_i].words);
    await_no_connections(server);
}
END_TEST

START_TEST(a_chunk_size_cannot_go_on_for_ever)
{
    rig *server = rig_start(.max_body_bytes = 1000, .request_timeout_ms = 5000);
    const char *endless =
        test_text(POST "Transfer-Encoding: chunked\r\n\r\n%s", test_repeat("0", 1000000));
    assert_reply(raw_exchange(server->port, endless, -1), 413, "malformed chunk");
    await_no_connections(server);
}
END_TEST

START_TEST(a_connection_serves_many_requests_in_order)
{
    raw_connection *caller = raw_connect(rig_start()->port);
    raw_send(caller, POST "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n", -1);
    assert_status(raw_reply(caller), 100);
    raw_send(caller, "hi\r\n" GET("/2") GET("/3%0d%0aSet-Cookie:%20x"), -1);
    shutdown(raw_socket(caller), SHUT_WR);
    assert_reply(raw_reply(caller), 200, "body=hi");
    assert_reply(raw_reply(caller), 200, "path=/2");
    ck_assert_str_eq(wire_header(raw_reply(caller), "Path"), "/3  Set-Cookie: x");
}
END_TEST

START_TEST(head_gets_no_body)
{
    raw_connection *caller = raw_connect(rig_start()->port);
    raw_send(caller, "HEAD /big HTTP/1.0\r\n\r\n", -1);
    char bytes[1000] = "";
    recv(raw_socket(caller), bytes, sizeof bytes - 1, MSG_WAITALL);
    assert_contains(bytes, "Content-Length: 8388608\r\n");
    ck_assert(g_str_has_suffix(bytes, "\r\n\r\n"));
}
END_TEST

START_TEST(connections_are_spread_evenly)
{
    rig *server = rig_start();
    raw_connection *callers[20];
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
        callers[i] = raw_connect(server->port);
    int on_first = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        raw_send(callers[i], GET("/"), -1);
        on_first += strstr(raw_reply(callers[i])->body, "loop=0") != NULL;
    }
    ck_assert_int_eq(on_first, 10);
}
END_TEST

static const char *varied_text(size_t size)
{
    char *text = test_keep(g_malloc0(size + 1), g_free);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)('a' + (i * i / 7 + i / 4099) % 26);
    return text;
}

static const char *md5_line(const char *text)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
    return test_text("md5=%s", sum);
}

START_TEST(files_are_sent_whole)
{
    rig *server = rig_start();
    g_autofree char *folder = test_folder();
    const char *text = varied_text(_i ? 5000000 : 0);
    test_write(test_text("%s/a", folder), text, -1);
    const wire *reply = request(test_text("%s/file?%s/a", server->url, folder), NULL);
    assert_status(reply, 200);
    ck_assert(g_str_equal(reply->body, text));
    assert_status(request(test_text("%s/file?%s/b", server->url, folder), NULL), 404);
    assert_status(request(test_text("%s/file?%s", server->url, folder), NULL), 404);
}
END_TEST

static void append_gzip(GString *out, const char *text, size_t size)
{
    z_stream stream = { .next_in = (const Bytef *)text, .avail_in = (uInt)size };
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    size_t start = out->len;
    stream.avail_out = (uInt)deflateBound(&stream, size);
    stream.next_out = (Bytef *)g_string_set_size(out, start + stream.avail_out)->str + start;
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_string_truncate(out, start + stream.total_out);
    deflateEnd(&stream);
}

enum {
    LIMIT = 3000000,
};

static const struct {
    size_t size, gzip_members, cut;
    int status;
} bodies[] = {
    { LIMIT, 0, 0, 200 }, { LIMIT + 1, 0, 0, 413 }, { 4 * LIMIT, 0, 0, 413 }, { LIMIT, 1, 0, 200 },
    { LIMIT, 3, 0, 200 }, { 10, 1, 0, 200 },        { LIMIT + 1, 1, 0, 413 }, { LIMIT, 1, 5, 400 },
};

START_TEST(bodies_arrive_whole_up_to_the_limit)
{
    rig *server = rig_start(.max_body_bytes = LIMIT);
    size_t size = bodies[_i].size, members = bodies[_i].gzip_members;
    const char *text = varied_text(size);
    g_autoptr(GString) body = g_string_new(members ? NULL : text);
    for (size_t i = 0; i < members; i++)
        append_gzip(body, text + size / members * i, size / members);
    g_string_truncate(body, body->len - bodies[_i].cut);
    g_string_prepend(body, test_text(POST "%sContent-Length: %zu\r\n\r\n",
                                     members ? "Content-Encoding: gzip\r\n" : "", body->len));

    /* It sends everything before it reads, as simple clients do. */
    assert_reply(raw_exchange(server->port, body->str, (ssize_t)body->len), bodies[_i].status,
                 bodies[_i].status == 200 ? md5_line(text) : "body");
    await_no_connections(server);
}
END_TEST

START_TEST(large_headers_are_refused)
{
    rig *server = rig_start(.max_header_bytes = 1000);
    const char *lines[] = { test_repeat("x", 1001), test_repeat("A: b\r\n", 300) };
    assert_reply(raw_exchange(server->port, test_text(POST "%s", lines[_i]), -1), 431,
                 "limits.header_bytes is 1000");
}
END_TEST

START_TEST(a_trickle_does_not_extend_the_deadline)
{
    rig *server = rig_start(.request_timeout_ms = 300);
    raw_connection *caller = raw_connect(server->port);
    raw_send(caller, POST "Content-Length: 1000000\r\n\r\n", -1);
    WAIT_UNTIL(raw_send(caller, "x", 1) && wsn_listener_measure(server->listener).refusals == 1,
               "the refusal");
    assert_reply(raw_reply(caller), 408, "limits.request_time");
}
END_TEST

START_TEST(silent_and_idle_callers_are_dropped)
{
    assert_status(raw_reply(raw_connect(rig_start(.request_timeout_ms = 50)->port)), 0);

    raw_connection *caller = raw_connect(rig_start(.idle_timeout_ms = 200)->port);
    raw_send(caller, GET("/"), -1);
    assert_status(raw_reply(caller), 200);
    assert_status(raw_reply(caller), 0);
}
END_TEST

START_TEST(a_caller_that_never_reads_is_dropped)
{
    rig *server = rig_start(.idle_timeout_ms = 200);
    raw_connection *caller = raw_connect(server->port);
    raw_send(caller, GET("/big"), -1);
    ck_assert_int_eq(recv(raw_socket(caller), &(char){ 0 }, 1, 0), 1);
    await_no_connections(server);
}
END_TEST

START_TEST(connections_beyond_the_limit_are_told_to_retry)
{
    rig *server = rig_start(.max_connections = 2);
    raw_connection *first = raw_connect(server->port);
    raw_connect(server->port);
    const wire *refused = raw_exchange(server->port, GET("/"), -1);
    assert_reply(refused, 503, "limits.connections");
    ck_assert_str_eq(wire_header(refused, "Retry-After"), "1");

    raw_close(first);
    WAIT_UNTIL(wsn_listener_measure(server->listener).connections == 1, "room");
    assert_status(raw_exchange(server->port, GET("/"), -1), 200);
}
END_TEST

START_TEST(bytes_in_flight_are_shared_by_all_loops)
{
    rig *server = rig_start(.max_bytes_in_flight = 100000);
    const char *tail =
        test_text(" HTTP/1.1\r\nContent-Length: 150000\r\n\r\n%s", varied_text(150000));
    raw_connection *first = raw_connect(server->port);
    raw_send(first, test_text("POST /late%s", tail), -1);
    WAIT_UNTIL(server->late, "a lone request to be let in");

    const char *second = test_text("POST /%s", tail);
    assert_reply(raw_exchange(server->port, second, -1), 503, "limits.bytes_in_flight");
    assert_status(raw_exchange(server->port, GET("/"), -1), 200);
    rig_release(server);
    assert_status(raw_reply(first), 200);
    raw_close(first);
    await_no_connections(server);
    assert_status(raw_exchange(server->port, second, -1), 200);
}
END_TEST

static const struct {
    const char *sent_while_held;
    bool resets;
} departures[] = { { "", false }, { "", true }, { GET("/"), false } };

START_TEST(a_held_request_learns_that_its_caller_left)
{
    rig *server = rig_start();
    raw_connection *caller = raw_connect(server->port);
    raw_send(caller, GET("/hold"), -1);
    WAIT_UNTIL(server->held == 1, "the request");
    raw_send(caller, departures[_i].sent_while_held, -1);
    assert_status(raw_exchange(server->port, GET("/"), -1), 200);
    ck_assert_int_eq(server->gone, 0);

    setsockopt(raw_socket(caller), SOL_SOCKET, SO_LINGER,
               &(struct linger){ departures[_i].resets, 0 }, sizeof(struct linger));
    raw_close(caller);
    await_no_connections(server);
    ck_assert_int_eq(server->gone, 1);
}
END_TEST

static void *stop(void *listener)
{
    wsn_listener_stop(listener);
    return NULL;
}

START_TEST(stopping_finishes_what_is_in_flight)
{
    rig *server = rig_start();
    raw_connection *idle = raw_connect(server->port), *held = raw_connect(server->port);
    raw_connection *late = raw_connect(server->port);
    raw_send(held, GET("/hold"), -1);
    raw_send(late, GET("/late"), -1);
    WAIT_UNTIL(server->held == 1 && server->late, "the requests");

    pthread_t stopper;
    pthread_create(&stopper, NULL, stop, server->listener);
    assert_status(raw_reply(held), 200);
    assert_status(raw_reply(idle), 0);
    rig_release(server);
    assert_status(raw_reply(late), 200);
    pthread_join(stopper, NULL);
    ck_assert_uint_eq(wsn_listener_measure(server->listener).connections, 0);
}
END_TEST

static const struct {
    wsn_listener_options options;
    const char *words;
} bad_options[] = {
    { { .address = "8084" }, "HOST:PORT" },
    { { .address = ":8084" }, "HOST:PORT" },
    { { .address = "127.0.0.1:65536" }, "HOST:PORT" },
    { { .address = "0.0.0.0:0" }, "anonymous = true" },
    { { .address = "[::]:0" }, "anonymous = true" },
    { { .address = "localhost:0", .public_url = "broker.example" }, "public_url" },
    { { .address = "localhost:0", .public_url = "https://u:p@broker.example" }, "public_url" },
    { { .address = "localhost:0", .origins = "*" }, "origins.allow" },
    { { .address = "localhost:0", .hosts = "http://a" }, "hosts.allow" },
    { { .address = "localhost:0", .trusted_proxies = "nginx" }, "proxy.trusted" },
    { { .address = "localhost:0", .identity_header = "X-User" }, "needs proxy.trusted" },
};

START_TEST(bad_options_name_the_setting)
{
    wsn_listener_options options = bad_options[_i].options;
    options.setting = "listen";
    wsn_error err;
    ck_assert_int_eq(wsn_listener_check(&options, &err), WSN_INVALID);
    assert_contains(err.text, bad_options[_i].words);
}
END_TEST

START_TEST(a_port_in_use_is_named)
{
    wsn_listener_options options = { .setting = "admin.listen",
                                     .address = test_text("127.0.0.1:%d", rig_start()->port) };
    wsn_listener *second = NULL;
    wsn_error err;
    ck_assert_int_eq(wsn_listener_open(&options, &second, &err), WSN_INVALID);
    assert_contains(err.text, test_text("admin.listen: cannot listen on %s", options.address));
    assert_contains(err.text, "in use");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("http_listener");
    TCase *tc = test_case(suite, "listener");
    ADD_TABLE_TEST(tc, requests_are_read_or_refused, requests);
    tcase_add_test(tc, a_chunk_size_cannot_go_on_for_ever);
    tcase_add_test(tc, a_connection_serves_many_requests_in_order);
    tcase_add_test(tc, head_gets_no_body);
    tcase_add_loop_test(tc, files_are_sent_whole, 0, 2);
    tcase_add_test(tc, connections_are_spread_evenly);
    ADD_TABLE_TEST(tc, bodies_arrive_whole_up_to_the_limit, bodies);
    tcase_add_loop_test(tc, large_headers_are_refused, 0, 2);
    tcase_add_test(tc, a_trickle_does_not_extend_the_deadline);
    tcase_add_test(tc, silent_and_idle_callers_are_dropped);
    tcase_add_test(tc, a_caller_that_never_reads_is_dropped);
    tcase_add_test(tc, connections_beyond_the_limit_are_told_to_retry);
    tcase_add_test(tc, bytes_in_flight_are_shared_by_all_loops);
    ADD_TABLE_TEST(tc, a_held_request_learns_that_its_caller_left, departures);
    tcase_add_test(tc, stopping_finishes_what_is_in_flight);
    ADD_TABLE_TEST(tc, bad_options_name_the_setting, bad_options);
    tcase_add_test(tc, a_port_in_use_is_named);
    return suite;
}
