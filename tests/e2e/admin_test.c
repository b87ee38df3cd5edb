/* The admin API: who may use it, what describes it, its pages and its refusals. */
#include <sys/stat.h>

#include "e2e/access_setup.h"
#include "e2e/admin_calls.h"

/* As "GET /api/resources/x". */
static GPtrArray *described_operations(const test_daemon *wsnd, bool only_guarded)
{
    GPtrArray *found = test_keep(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    json_t *document = json_loads(admin_get(wsnd, "/openapi.json"), JSON_REJECT_DUPLICATES, NULL);
    g_autoptr(GRegex) variable = g_regex_new("{\\w+}", 0, 0, NULL);
    const char *path, *method;
    json_t *methods, *operation;
    json_object_foreach(json_object_get(document, "paths"), path, methods)
    {
        g_autofree char *plain = g_regex_replace_literal(variable, path, -1, 0, "x", 0, NULL);
        json_object_foreach(methods, method, operation)
        {
            g_autofree char *upper = g_ascii_strup(method, -1);
            if (!only_guarded || !json_object_get(operation, "security"))
                g_ptr_array_add(found, (char *)test_text("%s %s", upper, plain));
        }
    }
    json_decref(document);
    ck_assert_uint_gt(found->len, 20);
    return found;
}

START_TEST(every_described_operation_exists_and_is_guarded)
{
    test_daemon *wsnd = daemon_start();
    const GPtrArray *all = described_operations(wsnd, false);
    GPtrArray *guarded = described_operations(wsnd, true);
    ck_assert_uint_eq(all->len - guarded->len, 4);
    for (guint i = 0; i < all->len; i++) {
        g_auto(GStrv) parts = g_strsplit(all->pdata[i], " ", 2);
        const char *url = test_text("%s%s", wsnd->admin_url, parts[1]);
        const char *body = g_str_equal(parts[0], "POST") ? "" : NULL;
        int expected =
            g_ptr_array_find_with_equal_func(guarded, all->pdata[i], g_str_equal, NULL) ? 401 : 200;
        assert_status(request(url, body, .method = parts[0]), expected);
        assert_status(
            request(url, body, .method = parts[0],
                    .headers = ARGS("Authorization: Bearer 00000000-0000-4000-8000-000000000000")),
            expected);
        assert_status(request(url, body, .method = parts[0], AS("olga")), expected);
    }
}
END_TEST

START_TEST(every_route_is_described)
{
    GPtrArray *described = described_operations(daemon_start(), true);
    g_autofree char *source = test_source_path("src/admin/routes.c");
    g_autoptr(GRegex) row = g_regex_new("GUARDED\\(\"(\\w+)\", \"([^\"]+)\"", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    ck_assert(g_regex_match(row, test_read(source), 0, &match));
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *route = g_match_info_expand_references(match, "\\1 \\2", NULL);
        const char *plain = test_replace(test_replace(route, "**", "x"), "*", "x");
        ck_assert_msg(g_ptr_array_find_with_equal_func(described, plain, g_str_equal, NULL), "%s",
                      route);
    }
}
END_TEST

START_TEST(the_token_is_private_and_lasts)
{
    test_daemon *wsnd = daemon_start("log.level=debug");
    const char *token = admin_token(wsnd);
    struct stat info;
    ck_assert_int_eq(stat(test_text("%s/admin.token", wsnd->data), &info), 0);
    ck_assert_int_eq(info.st_mode & 0777, 0600);
    daemon_restart(wsnd);
    ck_assert_str_eq(admin_token(wsnd), token);
    assert_json(admin_get(wsnd, "/api/status"), "realms.*.name", "business kernel");
    assert_lacks(daemon_log(wsnd), token);
    assert_status(admin_call(wsnd, "GET", daemon_url(wsnd, "/api/status"), NULL), 404);
}
END_TEST

static const char *const saved_tokens[] = { "a-token-of-my-own", "a-token-of-my-own \r\n",
                                            "\ufeffa-token-of-my-own\n" };

START_TEST(an_operator_may_choose_the_token)
{
    test_daemon *wsnd = daemon_new();
    test_write(test_text("%s/admin.token", wsnd->data), saved_tokens[_i], -1);
    daemon_run(wsnd);
    assert_status(request(test_text("%s/api/status", wsnd->admin_url), NULL,
                          .headers = ARGS("Authorization: Bearer a-token-of-my-own")),
                  200);
    ctl_ok(wsnd, "status");
}
END_TEST

START_TEST(operators_may_give_their_password)
{
    test_daemon *wsnd =
        daemon_run(with_users(daemon_new(), "olga all *\nalice all *\n[kernel]\nolga manage *\n"));
    const char *url = test_text("%s/api/subscriptions", wsnd->admin_url);
    assert_status(request(url, NULL, AS("olga")), 200);
    assert_status(request(url, NULL, AS("alice")), 403);
    assert_contains(request(url, NULL, AS("alice"))->body, "[kernel]");
    assert_status(request(url, NULL, .credentials = "olga:wrong"), 401);
    assert_status(request(url, NULL), 401);
    admin_read(wsnd, url);

    const char *const *command =
        ARGS("wsnctl", "status", "--admin", wsnd->admin_url, "--user", "olga");
    ck_assert_int_eq(
        run_command(command, .environment = ARGS("WSNCTL_PASSWORD=olga-secret")).status, 0);
    ck_assert_int_eq(run_command(command, .environment = ARGS("WSNCTL_PASSWORD=wrong")).status, 1);
}
END_TEST

static const struct {
    const char *list, *member, *count;
} lists[] = {
    { "subscriptions?", "items.*.id", "4" },
    { "subscriptions?state=active&", "items.*.id", "4" },
    { "subscriptions?realm=kernel&", "items.*.id", "1" },
    { "subscriptions?search=other&", "items.*.id", "2" },
    { "pullpoints?", "items.*.id", "2" },
    { "topics?", "items.*.topic", "8" },
    { "dead?", "items.*.id", "2" },
    { "messages?topic=news&", "items.*.id", "2" },
};

START_TEST(pages_add_up_to_the_whole_list)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    make_dead_letters(wsnd, consumer, TOPIC("news"), 2);
    for (int i = 0; i < 2; i++)
        subscribe(wsnd, create_pull_point(wsnd), TOPIC("other//."));
    subscribe_at(test_text("%s/wsn/NotificationBroker", wsnd->kernel_url), peer_url(consumer),
                 TOPIC("quiet//."));

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const char *whole = admin_get(wsnd, "/api/%slimit=100", lists[i].list);
        ck_assert_msg(g_str_equal(json_at(whole, "items.#"), lists[i].count), "%s %s",
                      lists[i].list, whole);
        for (int size = 1; size <= 3; size++) {
            g_autoptr(GString) joined = g_string_new(NULL);
            for (const char *next = ""; !g_str_equal(next, "null");) {
                g_autofree char *mark = g_uri_escape_string(next, NULL, FALSE);
                const char *page =
                    admin_get(wsnd, "/api/%slimit=%d&after=%s", lists[i].list, size, mark);
                ck_assert_int_le(g_ascii_strtoll(json_at(page, "items.#"), NULL, 10), size);
                g_string_append_printf(joined, "%s ", json_at(page, lists[i].member));
                next = json_at(page, "next");
            }
            ck_assert_str_eq(g_strstrip(joined->str), json_at(whole, lists[i].member));
        }
    }
}
END_TEST

static const struct {
    const char *method, *path, *body;
    int status;
    const char *words;
} refusals[] = {
    { "GET", "/api/nothing", NULL, 404, "openapi.json" },
    { "GET", "/api/reload", NULL, 405, "POST" },
    { "GET", "/api/topics?realm=lab", NULL, 404, "business, kernel" },
    { "GET", "/api/topics?limit=-1", NULL, 400, "whole number" },
    { "GET", "/api/topics?after=7", NULL, 400, "page before" },
    { "GET", "/api/topics?search=%ff", NULL, 400, "UTF-8" },
    { "GET", "/api/subscriptions?state=sad", NULL, 400, "failing" },
    { "GET", "/api/resources/nobody", NULL, 404, "nobody" },
    { "DELETE", "/api/resources/x?discard=yes", NULL, 400, "true or false" },
    { "POST", "/api/resources/x/move", NULL, 400, "address" },
    { "GET", "/api/dead/0", NULL, 404, "no dead letter" },
    { "GET", "/api/messages?since=yesterday", NULL, 400, "15m" },
    { "GET", "/api/messages?since=99999999999999999999d", NULL, 400, "since" },
    { "GET", "/api/messages?topic=a//b", NULL, 400, "a//b" },
    { "GET", "/api/messages/7", NULL, 400, "UUID" },
    { "GET", "/api/messages/00000000-0000-4000-8000-000000000001", NULL, 404, "history" },
    { "POST", "/api/messages?topic=news", "<a>", 400, "line" },
    { "POST", "/api/explain", "<a/>", 400, "Notify" },
    { "POST", "/api/cluster/drain", NULL, 409, "postgresql" },
};

START_TEST(refusals_name_the_cause)
{
    test_daemon *wsnd = daemon_start();
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        const wire *reply =
            admin_call(wsnd, refusals[i].method, refusals[i].path, refusals[i].body);
        assert_status(reply, refusals[i].status);
        assert_contains(json_at(reply->body, "error"), refusals[i].words);
    }
}
END_TEST

START_TEST(a_test_message_is_delivered_and_traced)
{
    test_daemon *wsnd = daemon_start();
    test_peer *consumer = peer_start();
    subscribe(wsnd, peer_url(consumer), TOPIC("news"));
    const char *id =
        json_at(admin_call(wsnd, "POST", "/api/messages?topic=news", "<n>1</n>")->body, "id");
    assert_payloads(consumer, "1");
    await_json(admin_get(wsnd, "/api/messages/urn:uuid:%s", id), "recipients.*.fate", "delivered");

    const char *position = json_at(admin_get(wsnd, "/api/messages"), "items.0.position");
    const char *later = publish(wsnd, "news", "<t:n>2</t:n>");
    assert_contains(
        later, json_at(admin_get(wsnd, "/api/messages?newer_than=%s", position), "items.*.id"));
    assert_json(admin_get(wsnd, "/api/messages?until=1970-01-01T00:00:00Z"), "items.#", "0");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("admin");
    TCase *tc = test_case(suite, "admin");
    tcase_add_test(tc, every_described_operation_exists_and_is_guarded);
    tcase_add_test(tc, every_route_is_described);
    tcase_add_test(tc, the_token_is_private_and_lasts);
    ADD_TABLE_TEST(tc, an_operator_may_choose_the_token, saved_tokens);
    tcase_add_test(tc, operators_may_give_their_password);
    tcase_add_test(tc, pages_add_up_to_the_whole_list);
    tcase_add_test(tc, refusals_name_the_cause);
    tcase_add_test(tc, a_test_message_is_delivered_and_traced);
    return suite;
}
