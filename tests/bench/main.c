/* The benchmark's command line. `make bench` runs it; docs/performance.md has the method. */
#include "bench/cases.h"
#include "bench/conditions.h"
#include "bench/floor.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

typedef struct {
    const char *name;
    void (*run)(bench *run);
} bench_case;

static const bench_case cases[] = {
    { "fanout", case_fanout },
    { "filters", case_filters },
    { "floor", case_floor },
    { "latency", case_latency },
    { "payloads", case_payloads },
    { "footprint", case_footprint },
    { "subscriptions", case_subscriptions },
    { "literals", case_literals },
    { "dead", case_dead },
    { "addresses", case_addresses },
    { "backlog", case_backlog },
    { "operations", case_operations },
    { "tls", case_tls },
    { "webhook", case_webhook },
#ifdef WSN_WITH_MQTT
    { "mqtt", case_mqtt },
#endif
    { "embedded", case_embedded },
    { "cameras", case_cameras },
#ifdef WSN_WITH_POSTGRESQL
    { "postgresql", case_postgresql },
    { "cluster", case_cluster },
#endif
};

size_t bench_scaled(const bench *run, size_t size)
{
    return 100 * (size_t)ceil((double)size * run->options.scale / 100);
}

static const bench_case *find_case(const char *name)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (g_str_equal(cases[i].name, name))
            return &cases[i];
        g_string_append_printf(known, " %s", cases[i].name);
    }
    die("there is no case `%s`; choose among%s", name, known->str);
}

static options parse_options(int *argc, char ***argv)
{
    options chosen = { .seconds = 1.5,
                       .warmup_seconds = 480,
                       .scale = 1,
                       .repeats = 3,
                       .connections = 64,
                       .build = "build",
                       .class_path = "",
                       .java_flags = "",
                       .wsnd_settings = "" };
    const GOptionEntry entries[] = {
        { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &chosen.seconds, "Length of a run", "N" },
        { "repeats", 0, 0, G_OPTION_ARG_INT, &chosen.repeats, "Runs of each workload", "N" },
        { "warmup", 0, 0, G_OPTION_ARG_DOUBLE, &chosen.warmup_seconds, "Seconds for CXF", "N" },
        { "scale", 0, 0, G_OPTION_ARG_DOUBLE, &chosen.scale, "Factor on the large sizes", "N" },
        { "connections", 0, 0, G_OPTION_ARG_INT, &chosen.connections, "Publishers", "N" },
        { "without-cxf", 0, 0, G_OPTION_ARG_NONE, &chosen.without_cxf, "Leave CXF out", NULL },
        { "perf", 0, 0, G_OPTION_ARG_NONE, &chosen.perf, "Record profiles of wsnd", NULL },
        { "build", 0, 0, G_OPTION_ARG_FILENAME, &chosen.build, "Where wsnd is", "DIR" },
        { "class-path", 0, 0, G_OPTION_ARG_FILENAME, &chosen.class_path, "CXF's", "PATH" },
        { "java-flags", 0, 0, G_OPTION_ARG_FILENAME, &chosen.java_flags, "For CXF", "FLAGS" },
        { "set", 0, 0, G_OPTION_ARG_FILENAME, &chosen.wsnd_settings, "For wsnd",
          "'KEY=VALUE ...'" },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) parser = g_option_context_new("[CASE...]");
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(parser, entries, NULL);
    if (!g_option_context_parse(parser, argc, argv, &error))
        die("%s", error->message);
    if (chosen.seconds <= 0 || chosen.scale <= 0 || chosen.connections < 1 || chosen.repeats < 1 ||
        chosen.repeats > MAX_SAMPLES)
        die("seconds, scale and connections must be positive, and repeats 1 to %d", MAX_SAMPLES);
    chosen.build = g_canonicalize_filename(chosen.build, NULL);
    return chosen;
}

/* Thousands of consumers each need a listener and a connection. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* The report is written after each case, so that a failure does not cost the earlier ones. */
static void run_case(bench *run, const bench_case *chosen)
{
    double start = now_seconds();
    printf("%s\n", chosen->name);
    chosen->run(run);
    report_write(run->results, run->folder);
    printf("  (%.0f s)\n", now_seconds() - start);
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    if (argc == 4 && g_str_equal(argv[1], "--floor"))
        floor_serve(strtoul(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));

    bench run = { parse_options(&argc, &argv), .poller = poller_new(), .results = report_new() };
    for (int i = 1; i < argc; i++)
        find_case(argv[i]);
    allow_all_descriptors();
    run.folder = g_build_filename(run.options.build, "bench", NULL);
    g_mkdir_with_parents(run.folder, 0755);
    process_shell(run.folder, "rm -rf logs performance.* && mkdir logs");

    conditions_report(&run);
    size_t count = argc > 1 ? (size_t)argc - 1 : G_N_ELEMENTS(cases);
    for (size_t i = 0; i < count; i++)
        run_case(&run, argc > 1 ? find_case(argv[i + 1]) : &cases[i]);
    printf("The tables are in %s/performance.md\n", run.folder);

    g_clear_pointer(&run.cxf, broker_free);
    report_free(run.results);
    return EXIT_SUCCESS;
}
