#include "bench/trial.h"

/* The backlog that the generator allows: what the broker delivers in this time, or MIN_WINDOW. */
#define WINDOW_SECONDS 0.2
enum {
    MIN_WINDOW = 8,
    SILENCE_SECONDS = 20
};

trial *trial_new(bench *run, broker *target, workload work)
{
    trial *test = g_new(trial, 1);
    *test = (trial){ .run = run, .target = target, .work = work, .window = MIN_WINDOW };
    test->tally = sink_new(&test->work);
    test->subscribed = g_new0(char *, work.subscribers + 1);
    test->pool =
        client_new((client_setup){ run->poller, (size_t)run->options.connections, target->ports,
                                   target->nodes, target->publisher_tls, target->authorization });
    g_autofree char *notify = workload_notify(&work, 0);
    test->request = client_request(test->pool, BROKER_PATH, notify);
    return test;
}

void trial_free(trial *test)
{
    client_free(test->pool);
    sink_free(test->tally);
    g_string_free(test->request, true);
    g_strfreev(test->subscribed);
    g_free(test);
}

void trial_subscribe(trial *test, size_t subscriber, const char *address, char **reply)
{
    g_autofree char *body = workload_subscribe(&test->work, subscriber, address);
    client_start_call(test->pool, BROKER_PATH, body, reply);
}

static char *new_consumer(trial *test, size_t subscriber, const char *scheme_prefix)
{
    SSL_CTX *tls = test->target->consumer_tls;
    int port = sink_listen(test->tally, subscriber, test->run->poller, tls);
    return g_strdup_printf("%shttp%s://127.0.0.1:%d/", scheme_prefix, tls ? "s" : "", port);
}

trial *trial_start(bench *run, broker *target, workload work, const char *scheme_prefix)
{
    trial *test = trial_new(run, target, work);
    for (size_t i = 0; i < work.subscribers; i++) {
        g_autofree char *address = new_consumer(test, i, scheme_prefix);
        trial_subscribe(test, i, address, &test->subscribed[i]);
        client_finish(test->pool); /* the floor numbers its subscribers as they come */
    }
    return test;
}

void trial_add_bystanders(trial *test, size_t total)
{
    g_autofree char *address = new_consumer(test, test->work.subscribers, "");
    for (size_t i = test->work.subscribers; i < total; i++)
        trial_subscribe(test, i, address, NULL);
    client_finish(test->pool);
}

void trial_call_subscriptions(trial *test, const char *body)
{
    for (char **reply = test->subscribed; *reply; reply++) {
        g_autofree char *path = reference_path(*reply);
        client_start_call(test->pool, path, body, NULL);
    }
    client_finish(test->pool);
}

static void publish_one(trial *test)
{
    workload_stamp(&test->work, test->request->str, test->tally->published++);
    client_send(test->pool, test->request, NULL);
}

void trial_publish(trial *test, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        client_await_idle(test->pool);
        publish_one(test);
    }
    client_finish(test->pool);
}

static size_t missing(const trial *test)
{
    return test->tally->published * test->work.fanout - test->tally->received;
}

static size_t awaited(const trial *test)
{
    return missing(test) - MIN(test->given_up, missing(test));
}

void trial_drain(trial *test)
{
    client_finish(test->pool);
    double heard = now_seconds();
    while (awaited(test) > 0 && now_seconds() - heard < SILENCE_SECONDS) {
        size_t before = test->tally->received;
        poller_turn(test->run->poller, 1);
        if (test->tally->received > before)
            heard = now_seconds();
    }
    test->given_up = missing(test);
}

/* Returns the notifications received meanwhile. */
static size_t keep_window_full(trial *test, double until)
{
    size_t before = test->tally->received;
    while (now_seconds() < until) {
        while (client_can_send(test->pool) && awaited(test) < test->window * test->work.fanout)
            publish_one(test);
        poller_turn(test->run->poller, until - now_seconds());
    }
    return test->tally->received - before;
}

void trial_saturate(trial *test, double seconds)
{
    double end = now_seconds() + seconds;
    while (now_seconds() + WINDOW_SECONDS < end) {
        size_t received = keep_window_full(test, now_seconds() + WINDOW_SECONDS);
        test->window = MAX(MIN_WINDOW, received / test->work.fanout);
    }
    keep_window_full(test, end);
    trial_drain(test);
}

typedef struct {
    double start, rate;
    size_t first_number;
    GArray *latencies_ms;
} schedule;

static double due_time(const schedule *plan, size_t number)
{
    return plan->start + ((double)number - (double)plan->first_number) / plan->rate;
}

static void on_arrival(void *context, size_t number)
{
    schedule *plan = context;
    double latency_ms = (now_seconds() - due_time(plan, number)) * 1e3;
    g_array_append_val(plan->latencies_ms, latency_ms);
}

/* Returns the 99th percentile of latency, in milliseconds. */
static double publish_on_schedule(trial *test, double rate)
{
    sink *tally = test->tally;
    g_autoptr(GArray) latencies_ms = g_array_new(false, false, sizeof(double));
    schedule plan = { now_seconds(), rate, tally->published, latencies_ms };
    tally->arrived = on_arrival;
    tally->context = &plan;
    for (double due;
         (due = due_time(&plan, tally->published)) < plan.start + test->run->options.seconds;) {
        while (now_seconds() < due)
            poller_turn(test->run->poller, due - now_seconds());
        client_await_idle(test->pool);
        publish_one(test);
    }
    trial_drain(test);
    tally->arrived = NULL;
    tally->context = NULL;
    return quantile((double *)latencies_ms->data, latencies_ms->len, 0.99);
}

/* A rate of 0 saturates. */
static void run_once(trial *test, double rate, figures *into)
{
    size_t received = test->tally->received;
    double cpu_seconds = broker_cpu_seconds(test->target), start = now_seconds();
    if (rate > 0)
        samples_add(&into->p99_ms, publish_on_schedule(test, rate));
    else
        trial_saturate(test, test->run->options.seconds);
    figures_add(into, test->tally->received - received, now_seconds() - start,
                broker_cpu_seconds(test->target) - cpu_seconds);
}

const figures *trial_report(trial *test, const char *what, figures measured)
{
    measured.lost = missing(test);
    measured.duplicates = test->tally->duplicates;
    measured.wrong = test->tally->wrong;
    return report_add_figures(test->run->results, what, test->target->name, &measured);
}

static const figures *measure(trial *test, const char *what, double rate)
{
    figures warmup = { 0 }, measured = { 0 };
    run_once(test, rate, &warmup);
    pid_t profiler = broker_start_profile(test->target, test->run, what);
    for (int i = 0; i < test->run->options.repeats; i++)
        run_once(test, rate, &measured);
    broker_end_profile(profiler);
    return trial_report(test, what, measured);
}

const figures *trial_measure_rate(trial *test, const char *what)
{
    return measure(test, what, 0);
}

const figures *trial_measure_latency(trial *test, const char *what, double messages_per_second)
{
    return measure(test, what, messages_per_second);
}
