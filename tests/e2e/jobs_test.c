/* Jobs, as IVOA UWS 1.1 wants them. */
#include <errno.h>
#include <libxml/catalog.h>
#include <libxml/xmlschemas.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "e2e/access_setup.h"
#include "e2e/admin_calls.h"
#include "support/machine.h"

#define EXPORT "job=export&what=messages"
#define UWS(name) "//*[local-name() = '" name "']"

static test_daemon *wsnd;

static void start(void)
{
    wsnd = daemon_start();
    publish_numbers(wsnd, "news", 1, 2);
}

static const char *redirected(const char *method, const char *target, const char *form)
{
    const wire *reply = admin_call(wsnd, method, target, form);
    assert_status(reply, 303);
    return wire_header(reply, "Location");
}

static const char *create(const char *form)
{
    return redirected("POST", "/uws/jobs", form);
}

static const char *part_of(const char *job, const char *part)
{
    return test_text("%s/%s", job, part);
}

static const char *value_of(const char *job, const char *part)
{
    return admin_read(wsnd, part_of(job, part))->body;
}

static void change(const char *job, const char *part, const char *form)
{
    ck_assert_str_eq(redirected("POST", part_of(job, part), form), job);
}

static void await_phase(const char *job, const char *phase)
{
    WAIT_UNTIL(g_str_equal(value_of(job, "phase"), phase), "the phase %s", phase);
}

static const char *file_of(const char *job)
{
    return test_text("%s/jobs/%s/messages.jsonl", wsnd->data, id_in(job));
}

static void await_removal(const char *job)
{
    WAIT_UNTIL(admin_call(wsnd, "GET", job, NULL)->status == 404, "the job to go");
    WAIT_UNTIL(!g_file_test(file_of(job), G_FILE_TEST_EXISTS), "its file to go");
}

/* Its result is a pipe, so it stays EXECUTING until release(). */
static const char *run_slow_job(const char *form)
{
    const char *job = create(form);
    g_autofree char *folder = g_path_get_dirname(file_of(job));
    ck_assert_int_eq(g_mkdir_with_parents(folder, 0700), 0);
    ck_assert_int_eq(mkfifo(file_of(job), 0600), 0);
    change(job, "phase", "PHASE=RUN");
    await_phase(job, "EXECUTING");
    return job;
}

static void release(const char *job)
{
    test_read(file_of(job));
}

START_TEST(uw_1_a_job_has_its_parts)
{
    static const char *const parts[][2] = {
        { "phase", "text/plain" },        { "executionduration", "text/plain" },
        { "destruction", "text/plain" },  { "error", "text/plain" },
        { "quote", "text/plain" },        { "owner", "text/plain" },
        { "results", "application/xml" }, { "parameters", "application/xml" },
    };
    start();
    const char *job = create(EXPORT);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_contains(wire_header(admin_read(wsnd, part_of(job, parts[i][0])), "Content-Type"),
                        parts[i][1]);
    assert_xpath(admin_read(wsnd, part_of(job, "parameters")), UWS("parameter") "[@id = 'what']",
                 "messages");
}
END_TEST

START_TEST(uw_2_documents_are_valid)
{
    g_autofree char *catalog = test_shared_path("standards/catalog.xml");
    g_autofree char *path = test_shared_path("standards/ivoa/UWS-v1.1.xsd");
    xmlLoadCatalog(catalog);
    xmlSetExternalEntityLoader(xmlNoNetExternalEntityLoader);
    xmlSchemaParserCtxt *parser =
        test_keep(xmlSchemaNewParserCtxt(path), (GDestroyNotify)xmlSchemaFreeParserCtxt);
    xmlSchema *schema = test_keep(xmlSchemaParse(parser), (GDestroyNotify)xmlSchemaFree);
    ck_assert_ptr_nonnull(schema);
    xmlSchemaValidCtxt *validator =
        test_keep(xmlSchemaNewValidCtxt(schema), (GDestroyNotify)xmlSchemaFreeValidCtxt);

    start();
    const char *done = create(EXPORT "&PHASE=RUN&RUNID=%3C%26%01"),
               *failed = create("job=purge&PHASE=RUN");
    await_phase(done, "COMPLETED");
    await_phase(failed, "ERROR");
    const char *targets[] = {
        create(EXPORT), done, failed, part_of(done, "results"), part_of(done, "parameters"),
        "/uws/jobs"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        ck_assert_msg(xmlSchemaValidateDoc(validator, wire_doc(admin_read(wsnd, targets[i]))) == 0,
                      "%s", targets[i]);
    assert_xpath(admin_read(wsnd, done), "/*/@version", "1.1");
    assert_xpath(admin_read(wsnd, "/uws/jobs"), "/*/@version", "1.1");
    ck_assert(xpath_time_ms(admin_read(wsnd, done), UWS("endTime")) > 0);
}
END_TEST

START_TEST(uw_3_jobs_queue_for_a_bounded_pool)
{
    start();
    const char *first = run_slow_job(EXPORT), *second = run_slow_job(EXPORT);
    const char *third = create(EXPORT);
    ck_assert_str_eq(value_of(third, "phase"), "PENDING");
    change(third, "phase", "PHASE=RUN");
    ck_assert_str_eq(value_of(third, "phase"), "QUEUED");
    release(first);
    await_phase(third, "COMPLETED");
    release(second);
    assert_json(value_of(third, "results/summary"), "exported", "2");
    ck_assert_uint_eq(test_count(value_of(third, "results/messages.jsonl"), "\n"), 2);
}
END_TEST

START_TEST(uw_4_a_refusal_is_403)
{
    static const char *const forms[][2] = { { "", "replay, redeliver" },
                                            { "job=purge&resourse=a", "resourse" },
                                            { "job=purge&before=1h&resource=", "empty" } };
    start();
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const wire *reply = admin_call(wsnd, "POST", "/uws/jobs", forms[i][0]);
        assert_status(reply, 403);
        assert_contains(reply->body, forms[i][1]);
    }
    ck_assert_str_eq(ctl_ok(wsnd, "jobs"), "none\n");
}
END_TEST

START_TEST(uw_5_limits_and_parameters_change)
{
    start();
    const char *job = create(EXPORT),
               *soon = test_text("%s", wsn_time_format(wsn_wall_ms() + 3600000).text);
    change(job, "executionduration", "EXECUTIONDURATION=90");
    change(job, "destruction", test_text("DESTRUCTION=%s", soon));
    change(job, "parameters", "topic=other");
    ck_assert_str_eq(value_of(job, "executionduration"), "90");
    ck_assert_str_eq(value_of(job, "destruction"), soon);
    change(job, "destruction", "DESTRUCTION=2999-01-01T00:00:00Z");
    assert_lacks(value_of(job, "destruction"), "2999");
    change(job, "phase", "PHASE=RUN");
    assert_status(admin_call(wsnd, "POST", part_of(job, "parameters"), "topic=news"), 403);
    await_phase(job, "COMPLETED");
    assert_json(value_of(job, "results/summary"), "exported", "0");
}
END_TEST

START_TEST(uw_5_a_running_job_is_aborted)
{
    start();
    const char *job = run_slow_job(EXPORT);
    assert_json(ctl_ok(wsnd, "jobs", "--json"), "*.phase", "EXECUTING");
    ctl_ok(wsnd, "jobs", "abort", id_in(job));
    release(job);
    daemon_await_log(wsnd, "it was aborted");
    ck_assert_str_eq(value_of(job, "phase"), "ABORTED");
    ctl_ok(wsnd, "jobs", "delete", id_in(job));
    await_removal(job);
}
END_TEST

static const char *const deletions[][2] = { { "DELETE", NULL }, { "POST", "ACTION=DELETE" } };

START_TEST(uw_6_deleting_removes_the_results)
{
    start();
    const char *job = create(EXPORT "&PHASE=RUN");
    await_phase(job, "COMPLETED");
    ck_assert(g_file_test(file_of(job), G_FILE_TEST_EXISTS));
    ck_assert_str_eq(redirected(deletions[_i][0], job, deletions[_i][1]),
                     test_text("%s/uws/jobs", wsnd->admin_url));
    await_removal(job);
}
END_TEST

START_TEST(uw_7_overrunning_aborts_and_destruction_removes)
{
    start();
    const char *job = run_slow_job(EXPORT "&EXECUTIONDURATION=1");
    test_sleep_ms(1100);
    release(job);
    await_phase(job, "ABORTED");
    assert_json(value_of(job, "results/summary"), "exported", "2");
    change(job, "destruction",
           test_text("DESTRUCTION=%s", wsn_time_format(wsn_wall_ms() + 300).text));
    await_removal(job);
}
END_TEST

static raw_connection *begin_waiting(const char *job)
{
    raw_connection *connection = raw_connect(wsnd->admin_port);
    raw_send(connection,
             test_text("GET /uws/jobs/%s?WAIT=-1&PHASE=PENDING HTTP/1.1\r\nHost: localhost\r\n"
                       "Authorization: Bearer %s\r\n\r\n",
                       id_in(job), admin_token(wsnd)),
             -1);
    return connection;
}

START_TEST(uw_8_waiting_ends_with_the_phase)
{
    start();
    const char *job = create(EXPORT), *other = create(EXPORT);
    int64_t start_ms = test_now_ms();
    assert_xpath(admin_read(wsnd, test_text("%s?WAIT=1", job)), UWS("phase"), "PENDING");
    ck_assert_int_ge(test_now_ms() - start_ms, 990);
    admin_read(wsnd, test_text("%s?WAIT=-1&PHASE=QUEUED", job));

    /* More of them than there are threads, and some that the stop must end. */
    for (int i = 0; i < 8; i++)
        begin_waiting(other);
    raw_close(begin_waiting(job));
    raw_connection *waiter = begin_waiting(job);
    change(job, "phase", "PHASE=ABORT");
    assert_xpath(raw_reply(waiter), UWS("phase"), "ABORTED");
    admin_read(wsnd, test_text("%s?WAIT=-1", job));
    daemon_stop(wsnd);
}
END_TEST

static const char *listed(const char *query)
{
    return xpath_all(admin_read(wsnd, test_text("/uws/jobs?%s", query)), UWS("runId"));
}

START_TEST(uw_9_the_list_is_filtered)
{
    start();
    const char *first = create(EXPORT "&RUNID=a");
    test_sleep_ms(2);
    await_phase(create(EXPORT "&RUNID=b&PHASE=RUN"), "COMPLETED");
    test_sleep_ms(2);
    change(create(EXPORT "&RUNID=c"), "phase", "PHASE=ABORT");
    const char *after = test_text("AFTER=%s", xpath(admin_read(wsnd, first), UWS("creationTime")));
    ck_assert_str_eq(listed("LAST=2"), "c b");
    ck_assert_str_eq(listed("PHASE=PENDING&PHASE=ABORTED"), "c a");
    ck_assert_str_eq(listed(after), "c b");
    ck_assert_str_eq(listed(test_text("%s&PHASE=PENDING&PHASE=COMPLETED", after)), "b");
}
END_TEST

START_TEST(uw_10_failures_have_their_status)
{
    start();
    assert_status(admin_call(wsnd, "GET", "/uws/jobs/unknown", NULL), 404);
    const char *job = create("job=replay&resource=nobody&since=1h&PHASE=RUN");
    await_phase(job, "ERROR");
    assert_contains(xpath(admin_read(wsnd, job), UWS("errorSummary") "[@type = 'fatal']"),
                    "nobody");
    assert_contains(value_of(job, "error"), "nobody");
    assert_status(admin_call(wsnd, "POST", part_of(job, "phase"), "PHASE=RUN"), 403);
    assert_status(admin_call(wsnd, "GET", part_of(job, "results/..%2f..%2fadmin.token"), NULL),
                  404);
}
END_TEST

START_TEST(uw_11_jobs_have_owners)
{
    wsnd = daemon_run(
        with_users(daemon_new(), "olga all *\nbob all *\n[kernel]\nolga all *\nbob all *\n"));
    const char *list = test_text("%s/uws/jobs", wsnd->admin_url);
    const char *job = wire_header(
        request(test_text("%s?" EXPORT "&RUNID=My%%20%%3Crun%%3E", list), "", AS("olga")),
        "Location");
    const wire *document = request(job, NULL, AS("olga"));
    assert_xpath(document, UWS("ownerId"), "olga");
    assert_xpath(document, UWS("runId"), "My <run>");
    assert_xpath(document, UWS("quote") "/@xsi:nil", "true");
    ck_assert_str_eq(value_of(job, "quote"), "");
    assert_status(request(job, NULL, AS("bob")), 403);
    assert_status(request(job, NULL, .method = "DELETE", AS("bob")), 403);
    ck_assert_int_eq(xpath_count(request(list, NULL, AS("bob")), UWS("jobref")), 0);
    ck_assert_int_eq(xpath_count(request(list, NULL, AS("olga")), UWS("jobref")), 1);
}
END_TEST

START_TEST(jobs_outlast_a_crash)
{
    start();
    const char *done = create(EXPORT "&PHASE=RUN"), *pending = create(EXPORT);
    await_phase(done, "COMPLETED");
    run_slow_job(EXPORT);
    const char *running = run_slow_job(EXPORT), *queued = create(EXPORT "&PHASE=RUN");
    daemon_crash_and_restart(wsnd);
    await_phase(queued, "COMPLETED");
    await_phase(running, "ERROR");
    assert_xpath(admin_read(wsnd, running), UWS("errorSummary") "/@type", "transient");
    ck_assert_str_eq(value_of(pending, "phase"), "PENDING");
    assert_contains(value_of(done, "results/messages.jsonl"), "\"topic\":\"news\"");
}
END_TEST

START_TEST(a_job_that_ends_while_the_store_fails_is_concluded_later)
{
    wsnd = daemon_new();
    test_machine *machine = machine_under(wsnd);
    daemon_run(wsnd);
    const char *job = run_slow_job(EXPORT);
    machine->controls->sync_error = EIO;
    release(job);
    WAIT_UNTIL(machine->controls->failure_count > 0, "a failed commit");
    machine_repair(machine);
    WAIT_UNTIL(!g_str_equal(value_of(job, "phase"), "EXECUTING"), "the job's end");
}
END_TEST

START_TEST(the_synchronous_form_leads_to_the_result)
{
    start();
    const char *result = redirected("GET", redirected("POST", "/uws/sync", EXPORT), NULL);
    ck_assert_uint_eq(test_count(admin_read(wsnd, result)->body, "\n"), 2);
    const wire *failure =
        admin_call(wsnd, "GET", redirected("POST", "/uws/sync", "job=purge"), NULL);
    assert_status(failure, 400);
    assert_contains(failure->body, "all=true");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("jobs");
    TCase *tc = test_case(suite, "jobs");
    tcase_add_test(tc, uw_1_a_job_has_its_parts);
    if (test_have_shared("UW-2"))
        tcase_add_test(tc, uw_2_documents_are_valid);
    tcase_add_test(tc, uw_3_jobs_queue_for_a_bounded_pool);
    tcase_add_test(tc, uw_4_a_refusal_is_403);
    tcase_add_test(tc, uw_5_limits_and_parameters_change);
    tcase_add_test(tc, uw_5_a_running_job_is_aborted);
    ADD_TABLE_TEST(tc, uw_6_deleting_removes_the_results, deletions);
    tcase_add_test(tc, uw_7_overrunning_aborts_and_destruction_removes);
    tcase_add_test(tc, uw_8_waiting_ends_with_the_phase);
    tcase_add_test(tc, uw_9_the_list_is_filtered);
    tcase_add_test(tc, uw_10_failures_have_their_status);
    tcase_add_test(tc, uw_11_jobs_have_owners);
    tcase_add_test(tc, jobs_outlast_a_crash);
    tcase_add_test(tc, a_job_that_ends_while_the_store_fails_is_concluded_later);
    tcase_add_test(tc, the_synchronous_form_leads_to_the_result);
    return suite;
}
