#include "bench/broker.h"

#include "bench/sockets.h"

#include <signal.h>

broker *broker_new(const bench *run, const char *name)
{
    broker *target = g_new0(broker, 1);
    target->name = name;
    target->folder = g_build_filename(run->folder, "logs", "XXXXXX", NULL);
    if (!g_mkdtemp(target->folder))
        die("cannot make %s: %m", target->folder);
    process_shell(target->folder, "mkdir conf");
    return target;
}

void broker_stop(broker *target)
{
    while (target->nodes > 0)
        process_end(target->pids[--target->nodes], SIGTERM);
}

void broker_free(broker *target)
{
    broker_stop(target);
    process_shell(target->folder, "rm -rf data*");
    g_free(target->folder);
    g_free(target);
}

static void add_words(GStrvBuilder *command, const char *flag, const char *words)
{
    g_auto(GStrv) split = g_strsplit(words, " ", -1);
    for (char **word = split; *word; word++) {
        if (**word && flag)
            g_strv_builder_add(command, flag);
        if (**word)
            g_strv_builder_add(command, *word);
    }
}

/* Completes `command` with `address_prefix` and a free port, and runs it. */
static void add_node(broker *target, GStrvBuilder *command, const char *address_prefix)
{
    size_t node = target->nodes++;
    target->ports[node] = socket_free_port();
    g_autofree char *address = g_strdup_printf("%s%d", address_prefix, target->ports[node]);
    g_strv_builder_add(command, address);

    g_auto(GStrv) argv = g_strv_builder_end(command);
    g_autofree char *log = g_strdup_printf("node%zu.log", node);
    target->pids[node] = process_start_server(target->folder, log, argv, "ready\n");
}

void broker_add_wsnd(broker *target, const bench *run, const char *settings)
{
    g_autofree char *program = g_build_filename(run->options.build, "wsnd", NULL);
    g_autofree char *data = g_strdup_printf("data%zu", target->nodes);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, program, "--conf", "conf", "--data", data, NULL);
    add_words(command, "--set", "kernel.listen=127.0.0.1:0 admin.listen=127.0.0.1:0");
    add_words(command, "--set", run->options.wsnd_settings);
    add_words(command, "--set", settings);
    g_strv_builder_add(command, "--listen");
    add_node(target, command, "127.0.0.1:");
}

broker *broker_start_wsnd(const bench *run, const char *settings)
{
    broker *target = broker_new(run, "wsnd");
    broker_add_wsnd(target, run, settings);
    return target;
}

broker *broker_start_cxf(const bench *run)
{
    broker *target = broker_new(run, "CXF");
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(command, "java");
    add_words(command, NULL, run->options.java_flags);
    g_strv_builder_add_many(command, "-cp", run->options.class_path, "CxfBroker", NULL);
    add_node(target, command, "");
    return target;
}

broker *broker_start_floor(const bench *run, size_t fanout)
{
    broker *target = broker_new(run, "floor");
    g_autofree char *fanout_text = g_strdup_printf("%zu", fanout);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "/proc/self/exe", "--floor", fanout_text, NULL);
    add_node(target, command, "");
    return target;
}

double broker_cpu_seconds(const broker *target)
{
    double total = target->database ? process_family_cpu_seconds(target->database) : 0;
    for (size_t i = 0; i < target->nodes; i++)
        total += process_cpu_seconds(target->pids[i]);
    return total;
}

pid_t broker_start_profile(const broker *target, const bench *run, const char *what)
{
    if (!run->options.perf || target == run->cxf)
        return 0;
    g_autofree char *pid = g_strdup_printf("%d", target->pids[0]);
    g_autofree char *file = g_strdup_printf("%s %s.perf", target->name, what);
    g_strcanon(file, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '-');
    char *argv[] = { "perf", "record", "-g", "-e", "cpu-clock", "-p", pid, "-o", file, NULL };
    return process_start(run->folder, "logs/perf.log", argv);
}

void broker_end_profile(pid_t profiler)
{
    if (profiler)
        process_end(profiler, SIGINT);
}
