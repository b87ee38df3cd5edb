/* wsnd against itself: costs that must not grow with what else the broker holds. */
#include "bench/cases.h"

#include <sys/socket.h>
#include <unistd.h>

static const char *counted(bench *run, size_t count, const char *things)
{
    return report_text(run->results, "%s %s", report_number(run->results, (double)count), things);
}

static void compare_cost(bench *run, const char *what, const figures *large,
                         const char *baseline_name, const figures *small, double times)
{
    report_add_comparison(run->results, (comparison){ what,
                                                      "CPU µs per delivery",
                                                      figures_cost_us(large),
                                                      baseline_name,
                                                      figures_cost_us(small),
                                                      { .at_most = times },
                                                      false });
}

void case_subscriptions(bench *run)
{
    size_t others = bench_scaled(run, 100000);
    const char *what = counted(run, others, "other subscriptions");
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    g_autoptr(trial) test = trial_start(run, wsnd, workload_usual(1), "");
    const figures *few = trial_measure_rate(test, "No other subscriptions");

    double before_mb = process_resident_mb(wsnd->pids[0]);
    trial_add_bystanders(test, test->work.subscribers + others);
    double each_kb = (process_resident_mb(wsnd->pids[0]) - before_mb) * 1e3 / (double)others;

    compare_cost(run, what, trial_measure_rate(test, what), "none", few, 1.3);
    report_add_comparison(run->results, (comparison){ what, "resident KB each", samples_of(each_kb),
                                                      .goal.at_most = 2 });
}

void case_literals(bench *run)
{
    size_t filters = bench_scaled(run, 10000);
    const char *what = counted(run, filters, "filters `key = 'literal'` on one topic");
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    g_autoptr(trial) test = trial_start(run, wsnd, (workload){ 10, 1, 1200, EQUALITY_FILTERS }, "");
    const figures *few = trial_measure_rate(test, "10 filters `key = 'literal'` on one topic");
    trial_add_bystanders(test, filters);
    compare_cost(run, what, trial_measure_rate(test, what), "10", few, 3);
}

/* Half of them refuse connections; the others let the kernel accept, and never answer. */
static void add_dead_consumers(trial *test, int *sockets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int port = 0;
        sockets[i] = socket_bind(&port);
        if (i < count / 2)
            listen(sockets[i], SOMAXCONN);
        g_autofree char *address = g_strdup_printf("http://127.0.0.1:%d/", port);
        trial_subscribe(test, i % test->work.subscribers, address, NULL);
    }
    client_finish(test->pool);
}

void case_dead(bench *run)
{
    enum {
        RATE = 1000
    };
    size_t dead = bench_scaled(run, 1000);
    g_autofree int *sockets = g_new(int, dead);
    const char *what = counted(run, dead, "dead or hanging consumers on the same topics");
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    g_autoptr(trial) test = trial_start(run, wsnd, workload_usual(1), "");

    const figures *alone = trial_measure_latency(test, "No dead consumers", RATE);
    add_dead_consumers(test, sockets, dead);
    const figures *beside = trial_measure_latency(test, what, RATE);
    report_add_comparison(
        run->results,
        (comparison){
            what, "p99, ms", beside->p99_ms, "none", alone->p99_ms, { .at_most = 2 }, false });

    /* Ends the hanging requests, which a clean stop would wait for, and keeps the ports ours. */
    for (size_t i = 0; i < dead; i++)
        shutdown(sockets[i], SHUT_RDWR);
    broker_stop(wsnd);
    for (size_t i = 0; i < dead; i++)
        close(sockets[i]);
}

void case_addresses(bench *run)
{
    workload work = workload_usual(10);
    work.subscribers = bench_scaled(run, 4000);
    const char *what = counted(run, work.subscribers, "consumer addresses, fan-out 10");
    const figures *few = wsnd_usual_rate(run, 10);
    compare_cost(run, what, wsnd_rate(run, what, work, ""), "100", few, 2);
}

typedef struct {
    const figures *drain;
    figures whole; /* queueing included */
    samples peak_mb;
} backlog_result;

static backlog_result queue_and_drain(bench *run, size_t messages)
{
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    g_autoptr(trial) test = trial_start(run, wsnd, workload_usual(1), "");
    trial_call_subscriptions(test, "<n:PauseSubscription/>");
    double cpu_at_start = broker_cpu_seconds(wsnd), start = now_seconds();
    trial_publish(test, messages);

    const char *what = report_text(run->results, "Draining %s", counted(run, messages, "messages"));
    pid_t profiler = broker_start_profile(wsnd, run, what);
    double cpu_at_resume = broker_cpu_seconds(wsnd), resumed = now_seconds();
    trial_call_subscriptions(test, "<n:ResumeSubscription/>");
    trial_drain(test);
    double cpu_at_end = broker_cpu_seconds(wsnd), end = now_seconds();
    broker_end_profile(profiler);

    figures drain = { 0 }, whole = { 0 };
    figures_add(&drain, test->tally->received, end - resumed, cpu_at_end - cpu_at_resume);
    figures_add(&whole, test->tally->received, end - start, cpu_at_end - cpu_at_start);
    return (backlog_result){ trial_report(test, what, drain), whole,
                             samples_of(process_peak_resident_mb(wsnd->pids[0])) };
}

void case_backlog(bench *run)
{
    report *results = run->results;
    size_t many = bench_scaled(run, 1000000), few = many / 10;
    const char *backlog = counted(run, many, "messages");
    const figures *live = wsnd_usual_rate(run, 1);
    backlog_result small = queue_and_drain(run, few), large = queue_and_drain(run, many);

    compare_cost(run, report_text(results, "Draining %s", backlog), large.drain, "live", live, 1.5);
    compare_cost(run, report_text(results, "Queueing and draining %s", backlog), &large.whole,
                 "live", live, 0);
    comparison memory = { report_text(results, "Backlog of %s", backlog), "peak resident MB",
                          large.peak_mb, .goal.at_most = 100 };
    report_add_comparison(results, memory);
    memory.baseline_name = report_number(results, (double)few);
    memory.baseline = small.peak_mb;
    memory.goal.at_most = 1.5;
    report_add_comparison(results, memory);
}
