/* wsnd against Apache CXF, and against bare sockets. */
#include "bench/cases.h"

#define UNSUBSCRIBE "<n:Unsubscribe/>"

static const size_t fanouts[] = { 1, 10, 100 };
static const figures left_out;

/* Reports the rate in stages, so that a reader can see whether it had levelled off. */
static void warm_up(bench *run, const char *what, filter_kind filters, double seconds)
{
    enum {
        STAGES = 5
    };
    g_autoptr(trial) test = trial_start(run, run->cxf, (workload){ 10, 1, 1200, filters }, "");
    g_autoptr(GString) rates = g_string_new(NULL);
    for (int i = 0; i < STAGES; i++) {
        size_t before = test->tally->received;
        double cpu_seconds = broker_cpu_seconds(run->cxf);
        trial_saturate(test, seconds / STAGES);
        cpu_seconds = broker_cpu_seconds(run->cxf) - cpu_seconds;
        g_string_append_printf(rates, "%.0f, ",
                               (double)(test->tally->received - before) / cpu_seconds);
    }
    trial_call_subscriptions(test, UNSUBSCRIBE);
    report_add_fact(run->results, what, "%sin deliveries per CPU-second", rates->str);
}

static broker *warm_cxf(bench *run)
{
    if (!run->cxf) {
        double seconds = run->options.warmup_seconds / 2;
        run->cxf = broker_start_cxf(run);
        warm_up(run, "CXF warming up with filters", PASSING_FILTERS, seconds);
        warm_up(run, "CXF warming up without", NO_FILTERS, seconds);
    }
    return run->cxf;
}

static const figures *cxf_rate(bench *run, const char *what, workload work)
{
    if (run->options.without_cxf)
        return &left_out;
    const figures *measured = report_find_figures(run->results, what, "CXF");
    if (measured)
        return measured;
    g_autoptr(trial) test = trial_start(run, warm_cxf(run), work, "");
    measured = trial_measure_rate(test, what);
    trial_call_subscriptions(test, UNSUBSCRIBE);
    return measured;
}

static void compare_with_cxf(bench *run, const char *what, workload work, double times)
{
    const figures *cxf = cxf_rate(run, what, work);
    const figures *wsnd = wsnd_rate(run, what, work, "");
    compare_rates(run, what, wsnd, "CXF", cxf, times);
}

void case_fanout(bench *run)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fanouts); i++)
        compare_with_cxf(run, fanout_name(run, fanouts[i]), workload_usual(fanouts[i]), 10);
}

void case_filters(bench *run)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fanouts); i++) {
        workload work = workload_usual(fanouts[i]);
        work.filters = PASSING_FILTERS;
        const char *what = report_text(run->results, "Fan-out %zu, a filter each", fanouts[i]);
        compare_with_cxf(run, what, work, 20);
    }
}

void case_payloads(bench *run)
{
    workload work = workload_usual(1);
    work.payload_bytes = 64000;
    compare_with_cxf(run, "64 KB payloads, fan-out 1", work, 5);
    work.payload_bytes = 1000000;
    compare_with_cxf(run, "1 MB payloads, fan-out 1", work, 5);
}

static const figures *floor_rate(bench *run, size_t fanout)
{
    g_autoptr(broker) bare = broker_start_floor(run, fanout);
    g_autoptr(trial) test = trial_start(run, bare, workload_usual(fanout), "");
    return trial_measure_rate(test, fanout_name(run, fanout));
}

void case_floor(bench *run)
{
    static const char batched[] = "Fan-out 100, `delivery.batch = 64`";
    const figures *bare = floor_rate(run, 1);
    compare_rates(run, fanout_name(run, 1), wsnd_usual_rate(run, 1), "floor", bare, 0);
    bare = floor_rate(run, 100);
    compare_rates(run, fanout_name(run, 100), wsnd_usual_rate(run, 100), "floor", bare, 1.0 / 3);
    const figures *wsnd = wsnd_rate(run, batched, workload_usual(100), "delivery.batch=64");
    compare_rates(run, batched, wsnd, "floor", bare, 5);
}

static samples p99_of(bench *run, broker *target, const char *what, size_t fanout, double rate)
{
    g_autoptr(trial) test = trial_start(run, target, workload_usual(fanout), "");
    samples p99_ms = trial_measure_latency(test, what, rate)->p99_ms;
    trial_call_subscriptions(test, UNSUBSCRIBE);
    return p99_ms;
}

static void compare_latency(bench *run, size_t fanout)
{
    const figures *best = cxf_rate(run, fanout_name(run, fanout), workload_usual(fanout));
    double deliveries = run->options.without_cxf ? 1000 : samples_median(&best->per_second) / 2;
    double rate = deliveries / (double)fanout;
    comparison row = { .what = report_text(run->results, "Fan-out %zu at %s messages a second",
                                           fanout, report_number(run->results, rate)),
                       .unit = "p99, ms",
                       .baseline_name = "CXF",
                       .goal.at_most = 0.2 };
    if (!run->options.without_cxf)
        row.baseline = p99_of(run, run->cxf, row.what, fanout, rate);
    g_autoptr(broker) wsnd = broker_start_wsnd(run, "");
    row.measured = p99_of(run, wsnd, row.what, fanout, rate);
    report_add_comparison(run->results, row);
}

void case_latency(bench *run)
{
    compare_latency(run, 1);
    compare_latency(run, 10);
}

typedef broker *(*starter)(const bench *run);

static broker *start_default_wsnd(const bench *run)
{
    return broker_start_wsnd(run, "");
}

static double ms_to_first_delivery(bench *run, broker *target, double started)
{
    g_autoptr(trial) test = trial_start(run, target, (workload){ 1, 1, 1200, NO_FILTERS }, "");
    trial_publish(test, 1);
    trial_drain(test);
    if (test->tally->received != 1)
        die("%s did not deliver its first message", target->name);
    double elapsed_ms = (now_seconds() - started) * 1e3;
    trial_call_subscriptions(test, UNSUBSCRIBE);
    return elapsed_ms;
}

static double resident_mb_under_load(bench *run, broker *target)
{
    g_autoptr(trial) test = trial_start(run, target, workload_usual(10), "");
    trial_saturate(test, run->options.seconds * run->options.repeats);
    return process_resident_mb(target->pids[0]);
}

/* On fresh processes: the warmed-up CXF has grown its heap for other cases. */
static void measure_footprint(bench *run, starter start, samples *start_ms, samples *resident_mb)
{
    for (int i = 0; i < run->options.repeats; i++) {
        double started = now_seconds();
        g_autoptr(broker) target = start(run);
        samples_add(start_ms, ms_to_first_delivery(run, target, started));
        if (i == 0)
            samples_add(resident_mb, resident_mb_under_load(run, target));
    }
}

void case_footprint(bench *run)
{
    comparison memory = { "Resident memory at fan-out 10", "MB", .baseline_name = "CXF",
                          .goal.at_most = 0.1 };
    comparison start = { "From start to first delivery", "ms", .baseline_name = "CXF",
                         .goal.at_most = 0.1 };
    if (!run->options.without_cxf)
        measure_footprint(run, broker_start_cxf, &start.baseline, &memory.baseline);
    measure_footprint(run, start_default_wsnd, &start.measured, &memory.measured);
    report_add_comparison(run->results, memory);
    report_add_comparison(run->results, start);
}
