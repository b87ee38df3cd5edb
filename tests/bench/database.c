/* wsnd on PostgreSQL: one node against SQLite, and three nodes against one. */
#include "bench/cases.h"

#ifdef WSN_WITH_POSTGRESQL
#include "support/postgresql.h"

enum {
    FANOUT = 10
};
static const char one_node[] = "PostgreSQL, fan-out 10";

static broker *start_nodes(bench *run, const test_postgresql *database, size_t count)
{
    broker *cluster = broker_new(run, "wsnd");
    cluster->database = database->pid;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *settings = g_strdup_printf("store=%s node.name=node%zu", database->uri, i);
        broker_add_wsnd(cluster, run, settings);
    }
    return cluster;
}

static void report_share(bench *run, const char *what, const char *who, double share)
{
    const char *name = report_text(run->results, "%s: %s", what, who);
    report_add_comparison(
        run->results, (comparison){ name, "% of CPU time", .measured = samples_of(100 * share) });
}

static const figures *measure_nodes(bench *run, const char *what, size_t count)
{
    g_autoptr(test_postgresql) database = test_postgresql_start(true);
    g_autoptr(broker) cluster = start_nodes(run, database, count);
    g_autoptr(trial) test = trial_start(run, cluster, workload_usual(FANOUT), "");

    double before[MAX_NODES], total = -broker_cpu_seconds(cluster), database_share = 1;
    for (size_t i = 0; i < count; i++)
        before[i] = process_cpu_seconds(cluster->pids[i]);
    const figures *measured = trial_measure_rate(test, what);
    total += broker_cpu_seconds(cluster);

    for (size_t i = 0; i < count; i++) {
        double share = (process_cpu_seconds(cluster->pids[i]) - before[i]) / total;
        report_share(run, what, report_text(run->results, "node %zu", i + 1), share);
        database_share -= share;
    }
    report_share(run, what, "the database", database_share);
    return measured;
}

static const figures *one_node_rate(bench *run)
{
    const figures *known = report_find_figures(run->results, one_node, "wsnd");
    return known ? known : measure_nodes(run, one_node, 1);
}

void case_postgresql(bench *run)
{
    const figures *sqlite = wsnd_usual_rate(run, FANOUT);
    compare_rates(run, one_node, one_node_rate(run), "SQLite", sqlite, 0.5);
}

void case_cluster(bench *run)
{
    static const char what[] = "Three nodes, fan-out 10";
    const figures *one = one_node_rate(run);
    compare_rates(run, what, measure_nodes(run, what, MAX_NODES), "one node", one, 0);
}
#endif
