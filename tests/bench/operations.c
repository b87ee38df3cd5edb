/* The time of single operations and of a restart, on a small broker and on a large one. */
#include "bench/cases.h"

enum {
    CALLS = 40,
    SMALL = 300,
    LARGE = 70000,
    PULLED = 5
};
enum {
    SUBSCRIBE,
    RENEW,
    UNSUBSCRIBE,
    GET_CURRENT,
    GET_MESSAGES,
    RESTART,
    OPERATIONS
};

static const char *const names[OPERATIONS] = {
    "Subscribe", "Renew", "Unsubscribe", "GetCurrentMessage", "GetMessages", "Restart",
};

/* Returns the reply, which must contain `expected`. */
static char *timed_call(trial *test, const char *path, const char *body, const char *expected,
                        samples *times_ms)
{
    double start = now_seconds();
    char *reply = client_call(test->pool, path, body);
    samples_add(times_ms, (now_seconds() - start) * 1e3);
    if (!strstr(reply, expected))
        die("%s is missing from this reply: %s", expected, reply);
    return reply;
}

static void time_subscription(trial *test, size_t subscriber, const char *address, samples *times)
{
    g_autofree char *body = workload_subscribe(&test->work, subscriber, address);
    g_autofree char *reply =
        timed_call(test, BROKER_PATH, body, "SubscribeResponse", &times[SUBSCRIBE]);
    g_autofree char *path = reference_path(reply);
    g_free(timed_call(test, path, "<n:Renew><n:TerminationTime>PT1H</n:TerminationTime></n:Renew>",
                      "RenewResponse", &times[RENEW]));
    g_free(timed_call(test, path, "<n:Unsubscribe/>", "UnsubscribeResponse", &times[UNSUBSCRIBE]));
}

static void time_reads(trial *test, size_t group, const char *pull_point, samples *times)
{
    g_autofree char *topic = workload_topic(&test->work, group);
    g_autofree char *current =
        g_strdup_printf("<n:GetCurrentMessage><n:Topic>%s</n:Topic></n:GetCurrentMessage>", topic);
    g_autofree char *pull = g_strdup_printf(
        "<n:GetMessages><n:MaximumNumber>%d</n:MaximumNumber></n:GetMessages>", PULLED);
    g_free(timed_call(test, BROKER_PATH, current, "</order>", &times[GET_CURRENT]));
    g_free(timed_call(test, pull_point, pull, "</order>", &times[GET_MESSAGES]));
}

/* `size` topics, each with a current message and a subscription that feeds one pull point. */
static void time_calls(bench *run, broker *wsnd, size_t size, samples *times)
{
    g_autoptr(trial) test = trial_new(run, wsnd, (workload){ size, 1, 1200, NO_FILTERS });
    g_autofree char *created = client_call(test->pool, BROKER_PATH, "<n:CreatePullPoint/>");
    g_autofree char *pull_point = reference_path(created);
    g_autofree char *address = g_strdup_printf("http://127.0.0.1:%d%s", wsnd->ports[0], pull_point);
    for (size_t i = 0; i < size; i++)
        trial_subscribe(test, i, address, NULL);
    client_finish(test->pool);
    trial_publish(test, size);

    for (size_t i = 0; i < CALLS; i++) {
        time_subscription(test, size + i, address, times);
        time_reads(test, i * size / CALLS, pull_point, times);
    }
}

static void time_operations(bench *run, size_t size, samples *times)
{
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    time_calls(run, wsnd, size, times);
    for (int i = 0; i < run->options.repeats; i++) {
        double start = now_seconds();
        broker_stop(wsnd);
        broker_add_wsnd(wsnd, run, "");
        samples_add(&times[RESTART], (now_seconds() - start) * 1e3);
    }
}

void case_operations(bench *run)
{
    report *results = run->results;
    size_t size = MAX(bench_scaled(run, LARGE), SMALL);
    samples small[OPERATIONS] = { 0 }, large[OPERATIONS] = { 0 };
    time_operations(run, SMALL, small);
    time_operations(run, size, large);
    for (size_t i = 0; i < OPERATIONS; i++) {
        const char *what = report_text(results, "%s with %s subscriptions and messages", names[i],
                                       report_number(results, (double)size));
        report_add_comparison(results,
                              (comparison){ what, "ms", large[i], report_number(results, SMALL),
                                            .baseline = small[i] });
    }
}
